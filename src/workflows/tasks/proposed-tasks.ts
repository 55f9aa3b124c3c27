import { type Backlog, readBacklog } from "../../backlog/backlog.ts";
import { type Proposal, scoreOf, selectProposals } from "../../backlog/proposals.ts";
import type { NewTask, Task } from "../../backlog/task.ts";
import type { Question } from "../../store/approvals.ts";
import type { Track } from "../../store/track.ts";
import { writeAtomic } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { slugOf } from "../../system/slug.ts";
import { oneLine } from "../../system/text.ts";
import type { Verdict } from "../../verify/verdict.ts";
import { backlogOf, importBacklog, usersBacklog } from "./backlog-file.ts";

/** The follow-up tasks of a verdict that are worth having, and were not proposed before. */
export function proposalsIn(
  track: Track,
  backlog: Backlog,
  verdict: Verdict | undefined,
): Proposal[] {
  const proposed = (verdict?.tasks ?? []).map((task) =>
    typeof task === "string" ? { title: task } : task,
  );
  return selectProposals(proposed, knownTasks(track, backlog));
}

/** The backlog's tasks, and all that were ever proposed, whatever the answer. */
export function knownTasks({ meta }: Track, { tasks }: Backlog): Pick<Task, "title">[] {
  return [...tasks, ...(meta.approvals ?? []).flatMap(({ proposal }) => proposal ?? [])];
}

/** A proposed task waits for a person's approval, while the run goes on. */
export function asQuestion(proposal: Proposal, by: string): Question {
  const line = (text: string): string => oneLine(text, 2000);
  const [title, description, criteria] = [
    line(proposal.title),
    line(proposal.description ?? "") || undefined,
    proposal.criteria?.map(line).filter(Boolean),
  ];
  return {
    kind: "proposal",
    question: `${by} proposes a task: ${title}. Add it to the backlog?`,
    evidence: [
      description ?? "",
      ...(criteria ?? []),
      ...(proposal.coach_checks ?? []),
      `score ${scoreOf(proposal).toFixed(2)}`,
    ],
    hash: hashOf(["proposal", slugOf(title)]),
    proposal: {
      title,
      description,
      criteria,
      coach_checks: proposal.coach_checks?.map(line).filter(Boolean),
    },
  };
}

/**
 * A task that is there already is not added again. Under --worktree, trackloop's own tasks go on the
 * track's branch, and the user's go in their file.
 */
export function appendTask(track: Track, task: NewTask, owner?: "for the user"): void {
  importBacklog(track);
  const read = backlogOf(track);
  if (read.tasks.some(({ title }) => title === task.title)) return;
  const isUsers = owner && track.paths.checkoutRecord?.worktree;
  const { file, bytes } = (isUsers ? readBacklog(usersBacklog(track)) : read).withTask(task);
  writeAtomic(file, bytes);
}

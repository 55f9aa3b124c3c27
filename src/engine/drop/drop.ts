// `./loop drop` and `./loop redo`. The caller holds the track's lock.

import { basename, parse } from "node:path";
import type { Run } from "../../attempt/run.ts";
import { copyTaskFile } from "../../attempt/task-files.ts";
import { readMeta, type Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { InputError } from "../../system/errors.ts";
import { tryGit } from "../../system/git.ts";
import { redact } from "../../system/redact.ts";
import { clip, fenced, KIB, paragraphs, shortList } from "../../system/text.ts";
import { runPostCommitHook } from "../../verify/commit-hooks.ts";
import { contextBeforeAttempts } from "../../workflows/committing/baseline.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { backlogOf, usersBacklog } from "../../workflows/tasks/backlog-file.ts";
import { positionOf } from "../../workspace/branch.ts";
import { landCommit } from "../../workspace/landing/landing.ts";
import { tipOf } from "../../workspace/landing/obstacles.ts";
import { branchWithWork } from "../history/commits.ts";
import { taskDiff } from "../history/task-diff.ts";
import { taskHistories } from "../history/task-history.ts";
import type { TaskCommit, TaskHistory } from "../history/types.ts";
import { checkedRevert, type NotReverted } from "./revert.ts";
import { prepareUnticking, tickedFiles, untickedInGit } from "./task-files.ts";

export type Dropped =
  | { type: "dropped"; commit: string; tasks: string[] }
  /** `inTheWay` are the later tasks that seem to build on it. */
  | { type: "refused"; cause: string; output: string | undefined; inTheWay: string[] }
  /** Something of the user's keeps the commit from landing. */
  | { type: "obstructed"; cause: string; remedy: string };

const EARLIER_ATTEMPT_LIMIT = 24 * KIB;

/** Takes a landed task back with one new commit, and skips it. If that is refused, nothing changes. */
export async function dropTask(
  track: Track,
  task: TaskHistory,
  run: Pick<Run, "emit" | "signal">,
): Promise<Dropped> {
  const { paths } = track;
  const { commit: landed, droppedBy } = task;
  if (!landed || (droppedBy && task.state !== "done")) throw notDroppable(task);
  const repository = repositoryOf(track);
  const branch = branchWithWork(track) ?? (await positionOf(repository))?.branch;
  const untickInFolder = prepareUnticking(track, landed.tasks);
  const skippedBefore = readMeta(paths).value.skipped;
  const skipped = [
    ...(skippedBefore ?? []).filter((each) => !landed.tasks.includes(each.task)),
    ...landed.tasks.map((id) => ({ task: id, reason: "dropped" })),
  ];

  // A crash may have come between the landing and the rest.
  let commit = droppedBy;
  while (!commit) {
    const tip = (await tipOf(repository, branch)) ?? "";
    const { committed, staged } = await untickedInGit(
      repository,
      tickedFiles(track, landed.tasks),
      tip,
    );
    const made = await checkedRevert(
      track,
      { title: task.title, landed, branch, tip, taskFiles: committed },
      run,
    );
    if (typeof made !== "string") {
      return {
        type: "refused",
        cause: made.cause,
        output: made.output,
        inTheWay: await tasksInTheWay(track, task.id, landed, made),
      };
    }
    // Skipped first, so that no crash leaves the task open for the next run to do again.
    updateMeta(paths, { skipped });
    const outcome = await landCommit(repository, {
      branch,
      base: tip,
      commit: made,
      present: Object.keys(committed),
      staged,
    });
    if (outcome === "landed") commit = made;
    else updateMeta(paths, { skipped: skippedBefore });
    if (typeof outcome !== "string") return { type: "obstructed", ...outcome };
  }

  if (paths.checkoutRecord?.base) await copyTaskFile(paths, usersBacklog(track), commit);
  untickInFolder();
  updateMeta(paths, { skipped });
  await runPostCommitHook(repository, commit, contextBeforeAttempts(track, run));
  return { type: "dropped", commit, tasks: landed.tasks };
}

function notDroppable({ id, group, droppedBy }: TaskHistory): InputError {
  if (droppedBy)
    return new InputError(
      `task ${id} was dropped already, in ${droppedBy.slice(0, 7)}`,
      `\`./loop redo ${id}\` opens it again.`,
    );
  return group === "landed" || group === "done"
    ? new InputError(
        `task ${id} has no commit of its own on this branch`,
        "Switch to the branch that it landed on. After a squash, use `git revert`.",
      )
    : new InputError(`task ${id} has not landed`, `\`./loop skip ${id}\` sets it aside.`);
}

/** The later tasks that change the same files, depend on it, or are named by the failure. Failing those, all. */
async function tasksInTheWay(
  track: Track,
  id: string,
  landed: TaskCommit,
  { conflicts, output = "" }: NotReverted,
): Promise<string[]> {
  const range = `${landed.sha}..${branchWithWork(track) ?? "HEAD"}`;
  const { stdout: since } = await tryGit(["rev-list", range, "--"], {
    cwd: repositoryOf(track).top,
  });
  const later = (await taskHistories(track)).filter(
    ({ group, commit }) => group === "landed" && commit && since.includes(commit.sha),
  );
  const dependants = backlogOf(track).tasks.filter((each) => each.depends_on.includes(id));
  const isSuspect = ({ id: other, commit }: TaskHistory): boolean =>
    commit?.paths.some(
      (path) =>
        (conflicts ?? landed.paths).includes(path) ||
        output.includes(basename(path)) ||
        output.includes(`${parse(path).name}.`),
    ) ||
    (!conflicts && dependants.some((each) => each.id === other));
  const suspects = later.filter(isSuspect);
  return (suspects.length > 0 || conflicts ? suspects : later).map((each) => each.id);
}

export function refusalInWords(
  id: string,
  { cause, output, inTheWay }: Extract<Dropped, { type: "refused" }>,
): string {
  const advice =
    inTheWay.length > 0
      ? `These later tasks are in the way: ${shortList(inTheWay)}. Drop them first, the latest first.`
      : "No later task is in the way, so look at your own commits.";
  return paragraphs(
    `${id} cannot be dropped: ${cause}. Nothing was changed.\n${advice}`,
    output && clip(output, 2 * KIB),
  );
}

/** What the Player is told when a task is done again. */
export async function redoNote(
  track: Track,
  task: TaskHistory,
  advice: string | undefined,
): Promise<string> {
  const diff = await taskDiff(track, task);
  const fate =
    task.reason && task.state === "parked"
      ? `It was parked: ${task.reason}`
      : "The user took it back.";
  return redact(
    paragraphs(
      (task.commit || task.attempts.length > 0) && `This task was tried before. ${fate}`,
      advice && `The user's advice, which comes before any earlier attempt: ${advice}`,
      diff &&
        `The earlier attempt is not in the working tree. It was:\n${fenced(clip(diff, EARLIER_ATTEMPT_LIMIT), "diff")}`,
    ),
  );
}

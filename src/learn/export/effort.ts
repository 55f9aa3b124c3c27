// Keeps what `export` needs, as a run goes. The diff is taken now and not when exporting, because
// only the run knows which values in its environment are secrets.

import type { Attempt } from "../../attempt/attempt.ts";
import type { Request } from "../../attempt/call.ts";
import type { Findings } from "../../attempt/findings.ts";
import type { CountedResult, Refusal } from "../../attempt/workflow.ts";
import { latestDraft } from "../../store/history.ts";
import type { Journal } from "../../store/journal.ts";
import type { HeldReply, Progress } from "../../store/progress.ts";
import { readGoal } from "../../store/track.ts";
import type { Judgement, Trajectory } from "../../store/trajectory.ts";
import { errorMessage } from "../../system/errors.ts";
import { redact, secretsIn } from "../../system/redact.ts";
import { MIB, oneLine, readTail, sizeOf } from "../../system/text.ts";
import { evidenceOf } from "../../verify/checks.ts";
import { pathsOf } from "../../workspace/change.ts";
import { workIn } from "../../workspace/check-outputs.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { classOfFault, isInfrastructure } from "../failure-kind.ts";

const LARGEST_WORK = MIB;

/** These are no ruling on a reply and its work, or the work must not be copied. */
const NOT_KEPT: Refusal["category"][] = ["timeout", "unverified", "plan_refused", "secret"];

/** After an editing role's call, once the workspace has been observed. */
export function noteEffort(
  { track, journal, progress, start, now }: Attempt,
  { role, prompt }: Pick<Request, "role" | "prompt">,
  { message, agent, model }: HeldReply,
): void {
  const { workflow } = track.settings;
  const isBuild = workflow === "build";
  if (isBuild && role !== "implementer") return;

  const task = workflow === "tasks" ? journal.entry.task : undefined;
  const earlier = progress.effort?.task === task ? progress.effort : undefined;
  progress.effort = {
    workflow,
    task,
    role,
    // No prompt of a build asks for all of its change: each is about one step.
    prompt: earlier?.prompt ?? redact(isBuild ? readGoal(track) : prompt),
    message: redact(message),
    agent,
    model,
    from: start,
    to: now,
  };
}

interface Ending {
  journal: Journal;
  result: CountedResult;
  findings: Findings;
  progress: Progress;
}

/** The trajectory, if this iteration ruled on the work. Acceptance ends the effort. */
export async function concludeEffort(
  ending: Ending,
  workspace: Workspace,
  now: string,
): Promise<Trajectory | undefined> {
  const { journal, findings, progress } = ending;
  const { effort, accepted: earlier } = progress;
  const judgement = judgementOf(ending);
  if (!effort || !judgement) return undefined;

  // Accepted work is taken as the checks left it. Refused work may have been undone by now.
  const { from, to, ...exchange } = effort;
  const isAccepted = "acceptedBy" in judgement;
  const range = isAccepted ? { from: progress.start ?? from, to: now } : { from, to };
  if (isAccepted) Object.assign(progress, { effort: undefined, accepted: { ...range } });
  // A track that was reopened keeps its start, but what was accepted is not the new work.
  if (earlier?.from === range.from) range.from = earlier.to;

  try {
    const { id: attempt, taskType, iteration } = journal.entry;
    const checks = evidenceOf(findings.checks)?.checks ?? {};
    const work = await readWork(ending, workspace, range);
    return { ...exchange, attempt, taskType, iteration, judgement, checks, ...work };
  } catch (error) {
    // The record matters more than the training data.
    const body = `\`export\` will leave this work out: ${oneLine(errorMessage(error))}.`;
    findings.sections.push({ title: "Not for export", body });
    return undefined;
  }
}

function judgementOf({ result, findings }: Ending): Judgement | undefined {
  const { acceptedBy, refusal, question } = result;
  if (!refusal) return acceptedBy ? { acceptedBy } : undefined;

  const { category, reason } = refusal;
  const failure_class = classOfFault(refusal, findings);
  if (question || NOT_KEPT.includes(category) || isInfrastructure(failure_class)) return undefined;
  return { refusedFor: { category, failure_class, reason: oneLine(reason, 500) } };
}

async function readWork(
  { journal, progress }: Ending,
  workspace: Workspace,
  { from, to }: { from: string; to: string },
): Promise<Pick<Trajectory, "diff" | "draft">> {
  const paths = pathsOf(
    workIn(workspace.project, await workspace.changes(from, to), progress.checkOutputs),
  );
  const whole = await workspace.diff({ from, to, paths, limit: 2 * LARGEST_WORK });
  const draftFile = latestDraft(journal.paths, journal.entry.iteration);
  if (Buffer.byteLength(whole) + (draftFile ? sizeOf(draftFile) : 0) > LARGEST_WORK) {
    throw new Error("it is larger than 1 MiB");
  }

  const diff = redact(whole);
  // A diff's first column hides a secret of several lines from redaction.
  if (secretsIn(diff.replace(/^[-+ ]/gm, "")).size > 0) throw new Error("it holds a secret");
  return { diff, draft: draftFile ? redact(readTail(draftFile, LARGEST_WORK)) : "" };
}

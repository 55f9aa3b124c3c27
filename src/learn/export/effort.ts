// Records prompts, replies and diffs for `export` during a run. The diff is taken now, because only
// the run knows which values in its environment are secrets. An "effort" is all the work on one
// task or goal, from the first prompt until the work is accepted.
// An example is the first prompt with all the work since, so that refused and accepted work answer
// the same question.

import type { Findings } from "../../attempt/findings.ts";
import type { Work } from "../../attempt/work.ts";
import type { CountedResult, Refusal } from "../../attempt/workflow.ts";
import { latestDraft } from "../../store/history.ts";
import type { Journal } from "../../store/journal.ts";
import type { EffortState, HeldReply, WorkState } from "../../store/progress.ts";
import type { Role } from "../../store/settings/schema.ts";
import { readGoal, type Track } from "../../store/track.ts";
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

/**
 * Refusals that are not exported: they say nothing about the work's quality, or it holds a secret.
 */
const NOT_EXPORTED: Refusal["category"][] = [
  "timeout",
  "too_large",
  "unverified",
  "plan_refused",
  "secret",
];

/** Call this after an editing role's call, once its changes have been snapshotted. */
export function noteEffort(
  progress: EffortState,
  track: Track,
  { start, now }: Pick<Work, "start" | "now">,
  call: HeldReply & { role: Role; prompt: string; task?: string },
): void {
  const { role, prompt, message, agent, model } = call;
  const { workflow } = track.settings;
  const isBuild = workflow === "build";
  if (isBuild && role !== "implementer") return;

  const task = workflow === "tasks" ? call.task : undefined;
  const earlier = progress.effort?.task === task ? progress.effort : undefined;
  progress.effort = {
    workflow,
    task,
    role,
    // Each prompt of a build covers only one step, so the goal serves as the prompt.
    prompt: earlier?.prompt ?? redact(isBuild ? readGoal(track) : prompt),
    message: redact(message),
    agent,
    model,
    from: start,
    to: now,
  };
}

/** A parent track that lands a job's work takes over the job's effort. */
export function adoptEffort(progress: EffortState, job: EffortState): void {
  progress.effort = job.effort;
}

interface Ending {
  journal: Journal;
  result: CountedResult;
  findings: Findings;
  progress: EffortState & Readonly<WorkState>;
}

/**
 * Returns a trajectory if this iteration accepted or refused the work. Acceptance ends the effort.
 */
export async function concludeEffort(
  ending: Ending,
  workspace: Workspace,
  now: string,
): Promise<Trajectory | undefined> {
  const { journal, findings, progress } = ending;
  const { effort, accepted: earlier } = progress;
  const judgement = judgementOf(ending);
  if (!effort || !judgement) return undefined;

  // Accepted work is diffed as it is now. Refused work may have been undone, so its snapshots are
  // used.
  const { from, to, ...exchange } = effort;
  const isAccepted = "acceptedBy" in judgement;
  const range = isAccepted ? { from: progress.start ?? from, to: now } : { from, to };
  if (isAccepted) Object.assign(progress, { effort: undefined, accepted: { ...range } });
  // A reopened track keeps its starting point, so leave out the work that was accepted earlier.
  if (earlier?.from === range.from) range.from = earlier.to;

  try {
    const { id: attempt, taskType, iteration } = journal.entry;
    const checks = evidenceOf(findings.checks)?.checks ?? {};
    const work = await readWork(ending, workspace, range);
    return { ...exchange, attempt, taskType, iteration, judgement, checks, ...work };
  } catch (error) {
    // A failure to collect training data must not fail the iteration.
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
  if (question || NOT_EXPORTED.includes(category) || isInfrastructure(failure_class))
    return undefined;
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
  // A diff's +/- column can hide a multi-line secret from redaction.
  if (secretsIn(diff.replace(/^[-+ ]/gm, "")).size > 0) throw new Error("it holds a secret");
  return { diff, draft: draftFile ? redact(readTail(draftFile, LARGEST_WORK)) : "" };
}

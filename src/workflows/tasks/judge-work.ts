import type { Answer } from "../../attempt/ask.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Reply } from "../../attempt/call.ts";
import type { Freshness } from "../../attempt/check.ts";
import { judgeClaim, type Ruling, tamperingIn } from "../../attempt/claim.ts";
import { runGates } from "../../attempt/gates.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { fenced } from "../../system/text.ts";
import { withEditedAsWork } from "../../workspace/check-outputs.ts";
import { redChecks, toleratedChecks, worsened } from "../committing/baseline.ts";
import { type CommitDraft, checkCandidate } from "../committing/candidate.ts";
import {
  dependenceOnLeftOut,
  inWords,
  stopForUntracked,
  wasSoBefore,
} from "../committing/left-out.ts";
import { newlyIgnored } from "../committing/users-files.ts";
import { draftFor, freshnessFor, type Turn } from "./endings.ts";
import { gatesInWords, gatesOf } from "./gates.ts";
import { coachFor } from "./prompts.ts";

/** Makes a candidate of the Player's work, and takes it through the gates, the cheap ones first. */
export async function judgeWork(turn: Turn, claim: Reply): Promise<Answer<Ruling>> {
  const { attempt, backlog, task } = turn;
  const { track, run, progress, findings } = attempt;
  const tolerated = toleratedChecks(track);
  const [draft, freshness] = [draftFor(turn, claim.message), freshnessFor(turn)];

  const unfit = await runGates(attempt, [
    () => checkCandidate(attempt, draft, freshness),
    () => needsOnlyItsOwnFiles(attempt, draft, freshness),
  ]);
  const answer = await judgeClaim(attempt, claim, await coachFor(attempt, backlog, task), {
    tolerated,
    hiddenFiles: await newlyIgnored(track, run.workspace, progress.checkOutputs),
    gates: [() => unfit, () => worsened(track, findings.checks)],
  });
  if (!answer.ok) return answer;

  const { verdict } = answer.reply;
  const isEmpty = (await attempt.work()).length === 0 && !verdict?.already_done;
  const empty: Refusal = {
    category: "no_output",
    reason: "Nothing was changed, and the Coach did not find the task already done.",
  };
  const ruling = { verdict, refusal: answer.reply.refusal ?? (isEmpty ? empty : undefined) };

  const gates = gatesOf({
    ...ruling,
    checks: findings.checks,
    tolerated,
    attempt: (progress.task?.attempts ?? 0) + 1,
    maxAttempts: track.settings.max_attempts,
  });
  attempt.addSection("Gates", fenced(gatesInWords(gates)));
  attempt.publish({
    type: "evidence.write",
    status: ruling.refusal ? "error" : "accepted",
    gates: Object.fromEntries(gates.map(({ name, passed }) => [name, passed ?? null])),
  });
  return { ok: true, reply: ruling };
}

/** In place, a file that is not in the commit could have made the checks pass. */
async function needsOnlyItsOwnFiles(
  attempt: Attempt,
  draft: CommitDraft,
  freshness: Freshness,
): Promise<Refusal | undefined> {
  const { progress, findings } = attempt;
  if (redChecks(attempt) || tamperingIn(attempt)) return undefined;
  const dependence = await dependenceOnLeftOut(attempt, findings.checks);
  if (!dependence) return undefined;

  if (progress.checkOutputs.edited) {
    progress.checkOutputs = withEditedAsWork(progress.checkOutputs);
    const unfit = await checkCandidate(attempt, draft, freshness);
    return unfit ?? needsOnlyItsOwnFiles(attempt, draft, freshness);
  }
  if (!(await wasSoBefore(attempt, dependence))) throw stopForUntracked(dependence);
  attempt.warn(`${inWords(dependence)} So did the commit before it, and the task goes on.`);
  return undefined;
}

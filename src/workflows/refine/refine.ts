import { type AgentStatus, readSection, readStatus } from "../../agents/message.ts";
import { type Answer, ask } from "../../attempt/ask.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Reply } from "../../attempt/call.ts";
import { checkWork } from "../../attempt/check.ts";
import { judgeClaim, tamperingIn } from "../../attempt/claim.ts";
import { draftToJudge } from "../../attempt/environment.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { CountedResult, IterationResult, Refusal, Workflow } from "../../attempt/workflow.ts";
import { noteEffort } from "../../learn/export/effort.ts";
import {
  curate,
  curatorOf,
  findingOf,
  learnsMemory,
  noteFinding,
} from "../../learn/memory/curator.ts";
import { answerFor } from "../../store/approvals.ts";
import { hasText } from "../../store/history.ts";
import { seenBefore } from "../../store/progress.ts";
import { readGoal } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { hashFile, hashOf } from "../../system/hash.ts";
import { clip, counted, fenced, KIB, oneLine } from "../../system/text.ts";
import { failures, resultsForPrompt } from "../../verify/checks.ts";
import { afterAgent, workIn } from "../../workspace/check-outputs.ts";
import { versionOf } from "../../workspace/file-copies.ts";
import { decide, isUsable, STUCK_AFTER } from "./decide.ts";
import { openIteration, verifierFor } from "./prompts.ts";

const DEFAULT_CAP = 5;

/** One agent improves one piece of work, until its claim of done is verified. */
export const refine: Workflow = {
  defaultCap: DEFAULT_CAP,
  commits: false,
  roles: (track) => [
    "refiner",
    ...(track.settings.verifier ? (["verifier"] as const) : []),
    ...curatorOf(track),
  ],
  open: openIteration,
  iterate,
};

async function iterate(attempt: Attempt): Promise<IterationResult> {
  const { track, iteration, progress } = attempt;
  const answer = await getWork(attempt);
  if (!answer.ok) return { counts: false, stop: answer.stop };
  const { reply } = answer;
  const status = readStatus(reply.message);
  noteEffort(attempt, attempt.opening, reply);

  await checkWork(attempt, status.said === "done" ? "afresh" : "cached if unchanged");
  const fingerprint = await fingerprintOf(attempt);
  let refusal = tamperingIn(attempt);
  if (status.said === "done") {
    const ruling = await judgeClaim(
      attempt,
      reply,
      track.settings.verifier ? verifierFor(track, iteration) : undefined,
    );
    if (!ruling.ok) return { counts: false, stop: ruling.stop };
    refusal = ruling.reply.refusal ?? refuseUnverified(attempt, fingerprint);
    if (refusal) attempt.run.emit({ type: "claim.refused", reason: refusal.reason });
  }

  const stalled = seenBefore(track.paths, fingerprint) ? progress.stalled + 1 : 0;
  const decision = decide({ iteration, status, refusal, proof: proofOf(attempt), stalled });
  progress.stalled = stalled < STUCK_AFTER && !decision.stop ? stalled : 0;
  progress.feedback = feedbackOn(attempt, reply, status, refusal, stalled);
  const reflection = recordSections(attempt, reply);
  if (learnsMemory(track)) await learnOnStopping(attempt, { ...decision, refusal, reflection });
  return {
    counts: true,
    ...decision,
    refusal,
    fingerprint,
    reflection,
    gaveUp: decision.stop?.reason === "no_progress",
    acceptedBy: decision.stop?.reason === "completed" ? attempt.findings.judgedBy : undefined,
  };
}

/** Findings pile up while the track runs, and are curated once. */
async function learnOnStopping(
  attempt: Attempt,
  { stop, refusal, reflection }: Partial<CountedResult>,
): Promise<void> {
  const { track, progress, iteration } = attempt;
  if (refusal) noteFinding(attempt, findingOf(attempt, refusal));
  const isCapped = iteration >= (track.settings.max_iterations ?? DEFAULT_CAP);
  if (stop ? stop.reason === "needs_person" : !isCapped) return;

  const findings = [
    ...(progress.uncurated ?? []),
    ...(reflection ? [`The agent's last reflection: ${clip(reflection, 4 * KIB)}`] : []),
  ];
  const about = {
    subject: clip(readGoal(track), 4 * KIB),
    outcome: stop?.detail ?? "It reached its cap, unfinished.",
    track: track.id,
  };
  if (findings.length > 0) await curate(attempt, { ...about, findings });
  progress.uncurated = undefined;
}

/** Calls the refiner, unless its last reply still waits for a review. */
async function getWork(attempt: Attempt): Promise<Answer<Reply>> {
  const { opening, progress, iteration, journal, findings } = attempt;
  const held = attempt.takeHeldReply();
  if (held) return { ok: true, reply: held };

  const answer = await ask(attempt, {
    role: opening.role,
    prompt: opening.prompt,
    artifact: opening.draft,
  });
  const changes = await attempt.observe();
  progress.checkOutputs = afterAgent(progress.checkOutputs, changes);
  if (!answer.ok) return answer;

  const { draft } = journal.entry;
  const hasNewDraft = !!draft && hasText(draft.file) && versionOf(draft.file) !== draft.before;
  const usable = isUsable({
    status: readStatus(answer.reply.message),
    produced:
      hasNewDraft ||
      workIn(attempt.track.project, changes, progress.checkOutputs).length > 0 ||
      findings.reversals.length > 0,
    hasEarlierWork: iteration > 1 || (await attempt.work()).length > 0,
  });
  return usable ? answer : { ok: false, stop: noOutput(answer.reply) };
}

function noOutput({ message, denied }: Reply): Stop {
  const why =
    denied?.detail ?? (message.trim() ? `It said: ${oneLine(message)}` : "It said nothing.");
  return {
    reason: "no_output",
    detail: `The agent wrote no draft and changed no file. ${why}`,
    remedy: denied?.remedy,
  };
}

async function fingerprintOf(attempt: Attempt): Promise<string> {
  const draft = draftToJudge(attempt.track, attempt.iteration);
  const work = (await attempt.work()).map(({ path, after }) => [path, after]);
  return hashOf([isFile(draft) && hasText(draft) ? hashFile(draft) : "", work]);
}

function proofOf({ track, findings }: Attempt): string[] {
  return [
    ...(findings.checks.length > 0 ? [`${counted(findings.checks.length, "check")} passed`] : []),
    ...(track.settings.verifier ? ["the verifier approved"] : []),
  ];
}

/** With --require-verified, a claim that nothing could test waits for a person. */
function refuseUnverified(attempt: Attempt, fingerprint: string): Refusal | undefined {
  if (!attempt.run.requireVerified || proofOf(attempt).length > 0) return undefined;
  const hash = hashOf(["unverified", fingerprint]);
  const answer = answerFor(attempt.track.meta, hash);
  if (answer === "rejected") {
    return { category: "unverified", reason: "A person has rejected this work as it stands." };
  }
  if (answer === "approved") {
    attempt.findings.judgedBy = "manual";
    return undefined;
  }
  const question =
    "The agent says it is done, but the track has no checks and no verifier, so it is unverified. Accept its word?";
  return {
    category: "unverified",
    reason: "Nothing could verify it, so a person has been asked.",
    question: { kind: "unverified", question, evidence: [], hash },
  };
}

/** What the next prompt says about this iteration. */
function feedbackOn(
  { findings }: Attempt,
  reply: Reply,
  status: AgentStatus,
  refusal: Refusal | undefined,
  stalled: number,
): string[] {
  const failed = failures(findings.checks);
  const items = [
    refusal &&
      (status.said === "done"
        ? `Your claim of DONE was refused. ${refusal.reason}`
        : refusal.reason),
    status.said === "continue" &&
      status.misplaced &&
      "Your message held a status marker, but it was misplaced and did not count. It must be the last line, alone, outside any code fence or quote.",
    stalled > 0 &&
      "The last iteration made no progress: it left the work as an earlier one had. Try another approach, or say BLOCKED.",
    reply.denied &&
      `${reply.denied.detail} Work without these, or say BLOCKED and name what you need.`,
    failed.length > 0
      ? resultsForPrompt(failed)
      : findings.checks.length > 0 && "Every check passed.",
  ];
  return items.filter((item) => typeof item === "string");
}

/** Returns the reflection. */
function recordSections(attempt: Attempt, { message }: Reply): string | undefined {
  const [reflection] = ["Reflection", "Validation"].map((title) => {
    const text = readSection(message, title);
    attempt.addSection(title, text ? fenced(text, "markdown") : "The agent wrote none.");
    return text;
  });
  if (!reflection) {
    attempt.warn(
      "The agent's message has no Reflection section, so reflection.md stays as it was.",
    );
  }
  return reflection;
}

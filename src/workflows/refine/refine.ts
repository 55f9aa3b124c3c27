import { type AgentStatus, readSection, readStatus } from "../../agents/message.ts";
import type { Answer } from "../../attempt/agents.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Reply } from "../../attempt/call.ts";
import { judgeClaim } from "../../attempt/claim.ts";
import { draftToJudge } from "../../attempt/environment.ts";
import type { Recorder } from "../../attempt/recorder.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { Work } from "../../attempt/work.ts";
import type { CountedResult, IterationResult, Refusal, Workflow } from "../../attempt/workflow.ts";
import { noteEffort } from "../../learn/export/effort.ts";
import { curatorOf, learnsMemory } from "../../learn/memory/curator.ts";
import { curateFindings, noteRefusal } from "../../learn/memory/pending.ts";
import { answerFor } from "../../store/approvals.ts";
import { hasText } from "../../store/history.ts";
import { seenBefore } from "../../store/progress.ts";
import { readGoal, type Track } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { hashFile, hashOf } from "../../system/hash.ts";
import { clip, counted, fenced, KIB, oneLine } from "../../system/text.ts";
import { type CheckResult, failures, resultsForPrompt } from "../../verify/checks.ts";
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
  const { track, run, iteration, agents, work, checks, guard, record, progress } = attempt;
  const answer = await askRefiner(attempt);
  if (!answer.ok) return { counts: false, stop: answer.stop };
  const { reply } = answer;
  const status = readStatus(reply.message);
  noteEffort(progress, track, work, { ...agents.opening, ...reply, task: undefined });

  await checks.run(status.said === "done" ? "afresh" : "cached if unchanged");
  const fingerprint = await fingerprintOf(draftToJudge(track, iteration), work);
  const proof = proofOf(track, checks.results);
  let refusal = guard.tampering();
  if (status.said === "done") {
    const reviewer = track.settings.verifier ? verifierFor(track, iteration) : undefined;
    const ruling = await judgeClaim(attempt, { reply, reviewer });
    if (!ruling.ok) return { counts: false, stop: ruling.stop };
    refusal = ruling.reply.refusal;
    if (!refusal && run.requireVerified && proof.length === 0) {
      refusal = askToAcceptUnverified(track, fingerprint);
      if (!refusal) record.findings.judgedBy = "manual";
    }
    if (refusal) record.emit({ type: "claim.refused", reason: refusal.reason });
  }

  const stalled = seenBefore(track.paths, fingerprint) ? progress.stalled + 1 : 0;
  const decision = decide({ iteration, status, refusal, proof, stalled });
  const reflection = recordSections(record, reply);
  if (learnsMemory(track)) await learnOnStopping(attempt, { ...decision, refusal, reflection });
  return {
    counts: true,
    ...decision,
    refusal,
    fingerprint,
    reflection,
    feedback: feedbackOn(checks.results, reply, status, refusal, stalled),
    state: { stalled: stalled < STUCK_AFTER && !decision.stop ? stalled : 0 },
    gaveUp: decision.stop?.reason === "no_progress",
    acceptedBy: decision.stop?.reason === "completed" ? record.findings.judgedBy : undefined,
  };
}

/** Findings pile up while the track runs. The curator gets them once, when it stops. */
async function learnOnStopping(
  attempt: Attempt,
  { stop, refusal, reflection }: Partial<CountedResult>,
): Promise<void> {
  const { track, progress, iteration, checks } = attempt;
  if (refusal) noteRefusal(progress, refusal, checks.results);
  const isCapped = iteration >= (track.settings.max_iterations ?? DEFAULT_CAP);
  if (stop ? stop.reason === "needs_person" : !isCapped) return;

  const about = {
    subject: clip(readGoal(track), 4 * KIB),
    outcome: stop?.detail ?? "It reached its cap, unfinished.",
    track: track.id,
  };
  const further = reflection ? [`The agent's last reflection: ${clip(reflection, 4 * KIB)}`] : [];
  await curateFindings(attempt, progress, about, further);
}

/** Calls the refiner, unless its last reply still waits for a review. */
async function askRefiner({
  agents,
  work,
  iteration,
  journal,
  record,
}: Attempt): Promise<Answer<Reply>> {
  const held = agents.takeHeldReply();
  if (held) return { ok: true, reply: held };

  const { role, prompt, draft: artifact } = agents.opening;
  const answer = await agents.ask({ role, prompt, artifact });
  const changes = await work.observeAgent();
  if (!answer.ok) return answer;

  const { draft } = journal.entry;
  const hasNewDraft = !!draft && hasText(draft.file) && versionOf(draft.file) !== draft.before;
  const usable = isUsable({
    status: readStatus(answer.reply.message),
    produced: hasNewDraft || work.among(changes).length > 0 || record.findings.reversals.length > 0,
    hasEarlierWork: iteration > 1 || !(await work.isEmpty()),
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

async function fingerprintOf(draft: string, work: Work): Promise<string> {
  return hashOf([isFile(draft) && hasText(draft) ? hashFile(draft) : "", await work.contents()]);
}

/** What stands behind a claim, if it is accepted. */
function proofOf({ settings }: Track, checks: CheckResult[]): string[] {
  return [
    ...(checks.length > 0 ? [`${counted(checks.length, "check")} passed`] : []),
    ...(settings.verifier ? ["the verifier approved"] : []),
  ];
}

/** With --require-verified, a claim that nothing could test waits for a person's approval. */
function askToAcceptUnverified({ meta }: Track, fingerprint: string): Refusal | undefined {
  const hash = hashOf(["unverified", fingerprint]);
  const answer = answerFor(meta, hash);
  if (answer === "approved") return undefined;
  if (answer === "rejected") {
    return { category: "unverified", reason: "A person has rejected this work as it stands." };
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
  checks: CheckResult[],
  reply: Reply,
  status: AgentStatus,
  refusal: Refusal | undefined,
  stalled: number,
): string[] {
  const failed = failures(checks);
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
    failed.length > 0 ? resultsForPrompt(failed) : checks.length > 0 && "Every check passed.",
  ];
  return items.filter((item) => typeof item === "string");
}

/** Copies the reply's Reflection and Validation into the record, and returns the reflection. */
function recordSections(record: Recorder, { message }: Reply): string | undefined {
  const [reflection] = ["Reflection", "Validation"].map((title) => {
    const text = readSection(message, title);
    record.addSection(title, text ? fenced(text, "markdown") : "The agent wrote none.");
    return text;
  });
  if (!reflection) {
    record.warn("The agent's message has no Reflection section, so reflection.md stays as it was.");
  }
  return reflection;
}

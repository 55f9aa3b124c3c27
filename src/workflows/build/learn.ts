import { join } from "node:path";
import type { Stop } from "../../attempt/stop.ts";
import type { IterationResult } from "../../attempt/workflow.ts";
import {
  applyDecisions,
  curate,
  decisionsIn,
  learnsMemory,
  type MemoryDecision,
} from "../../learn/memory/curator.ts";
import type { BuildState, Ending } from "../../store/build-state.ts";
import { displayPath, learningsFolder } from "../../store/project.ts";
import { readAgentText, type Track } from "../../store/track.ts";
import { writeAtomic } from "../../system/files.ts";
import { redact } from "../../system/redact.ts";
import { bullets, counted, oneLine, paragraphs } from "../../system/text.ts";
import { curationOf } from "./prompts.ts";
import { type Building, freshState, goTo, MAX_REVISIONS } from "./state.ts";

/** Phase 6: records the outcome and its lessons, and ends the run as Review decided. */
export async function learn(building: Building): Promise<IterationResult> {
  const { track, record, state } = building;
  const {
    reason,
    detail,
    resumeAt = "assess",
  } = state.ending ?? { reason: "no_progress", detail: "The build ended with no outcome." };

  const decisions = await drawLessons(building);
  const lessons = decisions.filter(
    ({ action, text }) => text && (action === "add" || action === "update"),
  );

  const file = learningsWith(track, state, { reason, detail }, lessons);
  record.notice(
    `  ${displayPath(track.project, file.file)}: the outcome, and ${counted(lessons.length, "lesson")}`,
  );

  const hasFailed = reason === "no_progress";
  const result = goTo(building, resumeAt, {
    files: [file],
    keepsResults: true,
    stop: { reason, detail, remedy: remedyFor(track, reason) },
  });
  const build = hasFailed
    ? { ...state, revisions: 0, iterates: 0, troubles: [], ending: undefined }
    : { ...freshState("assess"), planSeen: state.planSeen };
  return { ...result, state: { build }, ...(!hasFailed && { meta: { phase: undefined } }) };
}

/** A build that went smoothly has little to teach, and the critic has said what there is. */
async function drawLessons(building: Building): Promise<MemoryDecision[]> {
  const { track, state } = building;
  const curation = curationOf(track, state);
  // The outcome is recorded even if the curator fails.
  if (track.settings.thorough || state.troubles.length > 0) return curate(building, curation);
  const decisions = decisionsIn(state.observations ?? []);
  if (learnsMemory(track)) applyDecisions(building, decisions, curation);
  return decisions;
}

function remedyFor({ project, paths }: Track, reason: Ending["reason"]): string | undefined {
  if (reason === "completed") return undefined;
  if (reason === "completed_unverified") {
    return `${displayPath(project, paths.scorecard)} says what could not be verified, and why.`;
  }
  return `The build committed nothing, and any work is in ${paths.isIsolated ? paths.checkout.root : "the working tree"}. Resume with a hint, or edit ${displayPath(project, paths.plan)} first.`;
}

/** Records the outcome when an agent's failure ends the run before the Learn phase. */
export function recordFailure(track: Track, state: BuildState, stop: Stop): void {
  if (!["agent_failed", "no_output", "timeout"].includes(stop.reason)) return;
  const { file, text } = learningsWith(
    track,
    state,
    { ...stop, detail: `In ${state.phase}: ${stop.detail}` },
    [],
  );
  writeAtomic(file, redact(text));
}

/** The track's file in .learnings/, with one more entry. */
function learningsWith(
  track: Track,
  state: BuildState,
  outcome: Stop,
  lessons: MemoryDecision[],
): { file: string; text: string } {
  const file = join(learningsFolder(track.project), `${track.id}.md`);
  const facts = [
    `outcome: ${outcome.reason}`,
    `detail: ${oneLine(outcome.detail, 600)}`,
    `plan revisions: ${Math.min(state.revisions, MAX_REVISIONS)}`,
    `iterates: ${state.iterates}`,
    ...(state.commit ? [`commit: ${state.commit}`] : []),
  ];
  const entry = paragraphs(
    readAgentText(file) || `# ${oneLine(track.meta.topic ?? track.id)}`,
    `## ${new Date().toISOString()}`,
    bullets(facts),
    state.troubles.length > 0 && paragraphs("Sent back on the way:", bullets(state.troubles)),
    ...lessons.map(lessonAsMarkdown),
  );
  return { file, text: `${entry}\n` };
}

function lessonAsMarkdown({
  text = "",
  title = text,
  area,
  priority = "medium",
}: MemoryDecision): string {
  return paragraphs(
    `### ${oneLine(title)}`,
    bullets([`priority: ${oneLine(priority, 10)}`, ...(area ? [`area: ${oneLine(area)}`] : [])]),
    oneLine(text, 1000),
  );
}

import { draftToJudge } from "../../attempt/environment.ts";
import type { Reviewer } from "../../attempt/review.ts";
import type { Opening } from "../../attempt/workflow.ts";
import { describeWorkplace } from "../../attempt/workplace.ts";
import { recall } from "../../learn/recall.ts";
import { latestDraft, recordFile } from "../../store/history.ts";
import { readNotes } from "../../store/notes.ts";
import { displayPath } from "../../store/project.ts";
import { renderPrompt } from "../../store/templates.ts";
import { readAgentText, readGoal, readUserText, type Track } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { bullets, clip, fenced, KIB, NONE, paragraphs } from "../../system/text.ts";
import { commandsForPrompt } from "../../verify/checks.ts";

/** Limits the agent's own notes in the prompt, which could otherwise grow with every iteration. */
const AGENT_NOTES_LIMIT = 8 * KIB;
const DRAFT_IN_REVIEW_LIMIT = 100 * KIB;

function aboutTheGoal(track: Track): Record<"topic" | "goal" | "completion", string> {
  return {
    topic: track.meta.topic ?? track.id,
    goal: readGoal(track),
    completion: readUserText(track.project, track.paths.completion) || "The goal is met.",
  };
}

export function openIteration(track: Track): Opening {
  const { project, paths, meta, settings, criteria, progress } = track;
  const iteration = meta.iteration + 1;
  const notes = readNotes(paths);
  const draft = paths.draft(iteration);
  const recalled = recall(
    track,
    paragraphs(
      meta.topic,
      clip(readGoal(track), 2 * KIB),
      clip(readAgentText(paths.next), KIB),
      progress.feedback[0],
    ),
  );
  const prompt = renderPrompt(project, "refiner", {
    ...aboutTheGoal(track),
    completion_criteria: bullets(criteria.completion) || NONE,
    validation_criteria: bullets(criteria.validation) || NONE,
    reflection_criteria: bullets(criteria.reflection) || NONE,
    checks: commandsForPrompt(settings.checks),
    protected: bullets(
      [project.registryFile, paths.meta, paths.goal, paths.completion]
        .map((file) => displayPath(project, file))
        .concat(settings.protect),
    ),
    lessons: recalled.text,
    workplace: describeWorkplace(track),
    next_file: displayPath(project, paths.next),
    iteration: String(iteration),
    artifact: displayPath(project, draft),
    latest_artifact: describeLatestDraft(track),
    next: clip(readAgentText(paths.next), AGENT_NOTES_LIMIT) || NONE,
    reflection: clip(readAgentText(paths.reflection), AGENT_NOTES_LIMIT) || NONE,
    feedback: paragraphs(...progress.feedback, progress.lastFailure) || NONE,
    notes: paragraphs(...notes.map(({ text }) => text)) || NONE,
  });
  return { role: "refiner", prompt, notes, draft, recalled };
}

function describeLatestDraft({ project, paths, meta }: Track): string {
  if (meta.iteration === 0) return "There is no draft yet.";
  const latest = latestDraft(paths, meta.iteration);
  if (latest) {
    return `The latest draft is \`${displayPath(project, latest)}\`. Read it first, with \`cat\` if your file tool refuses what git ignores.`;
  }
  if (isFile(recordFile(paths, meta.iteration))) {
    return "Earlier iterations left no draft; their work is in the project's files.";
  }
  return "The drafts and history of earlier iterations are absent, which is normal in a fresh clone. Go on from the project's files and what follows.";
}

export function verifierFor(track: Track, iteration: number): Reviewer {
  const { project, criteria } = track;
  return {
    role: "verifier",
    criteria:
      criteria.completion.length > 0
        ? criteria.completion
        : ["The goal is met, in the way that “What done means” describes."],
    prompt(evidence) {
      const file = draftToJudge(track, iteration);
      const text = clip(readAgentText(file), DRAFT_IN_REVIEW_LIMIT);
      const draft = text
        ? paragraphs(`\`${displayPath(project, file)}\`:`, fenced(text, "markdown"))
        : "There is none.";
      return renderPrompt(project, "verifier", { ...aboutTheGoal(track), ...evidence, draft });
    },
  };
}

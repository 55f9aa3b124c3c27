import { resolve } from "node:path";
import type { Reviewer } from "../../attempt/review.ts";
import type { Recalled } from "../../attempt/workflow.ts";
import { describeWorkplace } from "../../attempt/workplace.ts";
import type { Backlog } from "../../backlog/backlog.ts";
import type { Guidance } from "../../backlog/formats/agents-md.ts";
import type { Task } from "../../backlog/task.ts";
import type { Note } from "../../store/notes.ts";
import { renderPrompt } from "../../store/templates.ts";
import { readAgentText, readUserText, type Track } from "../../store/track.ts";
import { bullets, clip, KIB, NONE, numbered, paragraphs } from "../../system/text.ts";
import { buildAndChecks } from "../../verify/checkout/build-command.ts";
import { commandsForPrompt } from "../../verify/checks.ts";
import { describeBaseline } from "../committing/baseline.ts";
import { conventionsForPrompt, GUIDANCE_LIMIT, readGuidance } from "../committing/guidance.ts";
import { describeContext, describeIntroduction } from "./context.ts";

// The prompts of the Player and the Coach. Their size does not grow with the number of tasks.

const TASK_LIMIT = 64 * KIB;
const NOTE_LIMIT = 4 * KIB;

const MAY_STAY_RED =
  "New tests may still fail after this task, if the code for them belongs to a later one. Do not write that code: say DONE, and the next task goes on from your work.";

/** A task with no criteria has one: its title. */
function criteriaOf(task: Task): string[] {
  return task.criteria.length > 0 ? task.criteria : [task.title];
}

/** AGENTS.md gives the project's conventions, also when another file is the backlog. */
function guidanceFor({ paths }: Track, backlog: Backlog): Guidance {
  return readGuidance(
    backlog.format === "agents-md" ? backlog.path : resolve(paths.checkout.root, "AGENTS.md"),
  );
}

function shared(
  track: Track,
  backlog: Backlog,
  task: Task,
  guidance: Guidance,
): Record<string, string> {
  const parent = backlog.tasks.find(({ id }) => id === task.parent);
  const hasChildren = backlog.tasks.some((other) => other.parent === task.id);
  const description = paragraphs(
    task.description,
    parent &&
      `It is one part of the task “${parent.title}”. ${clip(parent.description, NOTE_LIMIT)}`.trim(),
    hasChildren && "Its subtasks are done. What is left, if anything, is what they did not cover.",
  );
  return {
    goal:
      paragraphs(readUserText(track.project, track.paths.goal), describeIntroduction(backlog)) ||
      NONE,
    conventions: conventionsForPrompt(guidance),
    backlog: backlog.name,
    task_id: task.id,
    task_title: task.title,
    task: paragraphs(
      clip(description, TASK_LIMIT) || "The title is all that the backlog says of it.",
      describeContext(track, backlog, task),
    ),
  };
}

export function playerPrompt(
  track: Track,
  backlog: Backlog,
  first: Task,
  { notes, recalled }: { notes: Note[]; recalled: Recalled },
): string {
  const { project, paths, settings, progress } = track;
  const current = progress.task?.id === first.id ? progress.task : undefined;
  const step = backlog.tasks.find(({ id }) => id === current?.joined?.at(-1)) ?? first;
  const task =
    first.isFailingTest && step.leadsTo
      ? { ...step, description: paragraphs(step.description, MAY_STAY_RED) }
      : step;
  return renderPrompt(project, "player", {
    ...shared(track, backlog, task, guidanceFor(track, backlog)),
    checks: commandsForPrompt(buildAndChecks(track)),
    workplace: describeWorkplace(track),
    protected: bullets([
      backlog.name,
      ...(backlog.format === "agents-md" ? [".checkpoint.json"] : []),
      "tracks.yaml, each track's folder in tracks/, and .loop/",
      "git's hooks",
      ...settings.protect,
    ]),
    criteria: numbered(criteriaOf(task)),
    coach_checks: bullets(task.coachChecks) || NONE,
    attempt: String((current?.attempts ?? 0) + 1),
    max_attempts: String(settings.max_attempts),
    baseline: describeBaseline(track, "task"),
    lessons: recalled.text,
    last_note: clip(readAgentText(paths.next), NOTE_LIMIT) || NONE,
    feedback: (current && paragraphs(...progress.feedback, progress.lastFailure)) || NONE,
    notes: paragraphs(...notes.map(({ text }) => text)) || NONE,
  });
}

export function coachFor(
  track: Track,
  backlog: Backlog,
  task: Task,
  { workHash, recalled }: { workHash: string; recalled: Recalled | undefined },
): Reviewer {
  const guidance = guidanceFor(track, backlog);
  const wasRed = track.progress.baseline?.red.map(({ name }) => name) ?? [];
  const allowance =
    track.settings.baseline === "fix"
      ? "so fixing them belongs to this task"
      : "and the task may land past them";
  return {
    role: "coach",
    once: `coach ${workHash}`,
    criteria: criteriaOf(task),
    prompt: (evidence) =>
      renderPrompt(track.project, "coach", {
        ...shared(track, backlog, task, guidance),
        ...evidence,
        // These were read before the Player ran, since it could have written to memory.
        lessons: recalled?.hints ?? NONE,
        coach_configuration: clip(guidance.coachConfiguration, GUIDANCE_LIMIT) || NONE,
        coach_checks: bullets(task.coachChecks) || NONE,
        baseline:
          wasRed.length > 0
            ? `These failed before the work began, ${allowance}: ${wasRed.join(", ")}.`
            : "None failed before the work began.",
      }),
  };
}

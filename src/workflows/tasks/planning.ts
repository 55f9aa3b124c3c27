// `./loop plan`: a read-only planner turns a goal into a task file.

import { extname } from "node:path";
import { stringify } from "yaml";
import * as z from "zod/mini";
import type { Answer } from "../../attempt/agents.ts";
import type { ReadOnlyTools } from "../../attempt/read-only.ts";
import { asPlainText, parseBacklog, type Source } from "../../backlog/backlog.ts";
import { checkDependencies } from "../../backlog/order.ts";
import type { Task } from "../../backlog/task.ts";
import { renderPrompt } from "../../store/templates.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { bullets, fenced, NONE, oneLine, paragraphs, shortList } from "../../system/text.ts";
import { commandsForPrompt } from "../../verify/checks.ts";
import { verifyPlan } from "../build/plan-rules.ts";
import { withTestCommand } from "../committing/baseline.ts";
import { conventionsOf } from "../committing/guidance.ts";

export interface PlanRequest {
  goal: string;
  /** Where the list is to be written. Its extension decides the format. */
  target: Source;
  /** Puts the planner's questions to a person. Undefined if nobody is there to answer. */
  ask?: ((questions: string[]) => Promise<string[]>) | undefined;
}

export interface PlannedList {
  text: string;
  /** As the real parser reads `text`. */
  tasks: Task[];
}

const id = z.pipe(z.union([z.string(), z.number()]), z.transform(String));

const replySchema = z.object({
  questions: z._default(z.array(z.string()), []),
  introduction: z._default(z.string(), ""),
  tasks: z._default(
    z.array(
      z.object({
        id: z.optional(id),
        title: z.string(),
        description: z._default(z.string(), ""),
        criteria: z._default(z.array(z.string()), []),
        depends_on: z.optional(z.array(id)),
        files: z._default(z.array(z.string()), []),
      }),
    ),
    [],
  ),
});
type Reply = z.infer<typeof replySchema>;

const MAX_DRAFTS = 3;
const MAX_QUESTIONS = 3;

/** The rules of `plan verify` that are about steps which run at once, and own their files. */
const ONLY_FOR_BUILDS = ["no-alternatives", "no-files", "no-check", "overlap"];

export async function planTasks(
  tools: ReadOnlyTools,
  request: PlanRequest,
): Promise<Answer<PlannedList>> {
  const { track, readers, record } = tools;
  let { ask } = request;
  let answers: string[] = [];
  let revision = "This is the first draft.";

  for (let draft = 1; ; ) {
    const prompt = plannerPrompt(track, request.goal, { mayAsk: !!ask, answers, revision });
    const answer = await readers.askForData({ role: "planner", prompt, schema: replySchema });
    if (!answer.ok) return answer;

    const questions = answer.reply.questions
      .slice(0, MAX_QUESTIONS)
      .map((text) => oneLine(text, 600));
    if (ask && questions.length > 0) {
      const replies = await ask(questions);
      answers = questions.map(
        (text, at) => `${text}\nAnswer: ${replies[at] || "Decide for yourself."}`,
      );
      ask = undefined;
      continue;
    }

    const { list, faults } = examine(track, answer.reply, request);
    if (list) return { ok: true, reply: list };
    record.emit({ type: "sent_back", what: "the list", reason: shortList(faults, 3) });
    const { tasks, introduction } = answer.reply;
    const declined = tasks.length === 0 && introduction.trim();
    if (declined || draft++ === MAX_DRAFTS) {
      const detail = declined
        ? `The planner gave no tasks, and said: ${oneLine(declined, 1000)}`
        : `The planner gave no sound list in ${MAX_DRAFTS} drafts: ${shortList(faults, 5)}.`;
      return {
        ok: false,
        stop: {
          reason: "no_output",
          detail,
          remedy: "Say more exactly what you want, and plan again.",
        },
      };
    }
    revision = paragraphs(
      "This draft was sent back. Give the whole list again, fixed.",
      fenced(JSON.stringify(answer.reply, null, 1), "json"),
      bullets(faults),
    );
  }
}

function plannerPrompt(
  track: Track,
  goal: string,
  { mayAsk, answers, revision }: { mayAsk: boolean; answers: string[]; revision: string },
): string {
  return renderPrompt(track.project, "task-planner", {
    goal,
    conventions: conventionsOf(track),
    checks: commandsForPrompt(withTestCommand(track).settings.checks),
    protected: bullets([
      "tracks.yaml, tracks/ and .loop/",
      "git's hooks",
      ...track.settings.protect,
    ]),
    questions: mayAsk
      ? `The user is at the terminal now. If the goal could mean very different things, and the code does not settle it, give only \`questions\`: at most ${MAX_QUESTIONS}, each with your recommendation. You can ask once.`
      : "Nobody can answer questions now. Choose the plainest reading, and say what you assumed in `introduction`.",
    answers: paragraphs(...answers) || NONE,
    revision,
  });
}

function examine(
  track: Track,
  reply: Reply,
  request: PlanRequest,
): { list?: PlannedList; faults: string[] } {
  if (reply.tasks.length === 0) return { faults: ["the list has no tasks"] };
  const faults = brokenRules(track, reply);
  if (faults.length > 0) return { faults };
  try {
    const text = listText(reply, request);
    const { tasks, warnings } = parseBacklog(Buffer.from(text), request.target);
    checkDependencies(tasks, request.target.name);
    const misread = tasks
      .filter(({ done }) => done)
      .map((task) => `the title of task ${task.id} reads as a status`);
    if (tasks.length !== reply.tasks.length)
      misread.push(`${reply.tasks.length} tasks are read back as ${tasks.length}`);
    return misread.length + warnings.length > 0
      ? { faults: [...misread, ...warnings] }
      : { list: { text, tasks }, faults };
  } catch (error) {
    if (error instanceof InputError) return { faults: [error.message] };
    throw error;
  }
}

function brokenRules({ paths, settings }: Track, { tasks, introduction }: Reply): string[] {
  const { root, repository } = paths.checkout;
  const steps = tasks.map((task, at) => ({
    id: task.id ?? String(at + 1),
    title: task.title,
    description: task.description,
    owns: task.files,
    depends_on: task.depends_on ?? [],
    covers: task.criteria.map((_text, number) => `${at + 1}.${number + 1}`),
    internal_only: false,
  }));
  const criteria = tasks.flatMap((task, at) =>
    task.criteria.map((text, number) => ({
      id: `${at + 1}.${number + 1}`,
      text,
      regression: false,
    })),
  );
  const plan = {
    goal: introduction,
    criteria,
    steps,
    alternatives: [],
    assumptions: [],
    actions: [],
  };
  const context = { root, top: repository?.top ?? root, protect: settings.protect };
  const ids = steps.map((step) => step.id);
  return [
    ...steps.flatMap((step, at) => [
      ...(step.title.trim() ? [] : [`task ${step.id} has no title`]),
      ...(tasks[at]?.criteria.some((text) => text.trim())
        ? []
        : [`task ${step.id} has no criteria`]),
      ...step.depends_on
        .filter((other) => ids.indexOf(other) > at)
        .map((other) => `task ${step.id} must come after ${other}, which it depends on`),
    ]),
    ...verifyPlan(plan, context)
      .filter(({ rule }) => !ONLY_FOR_BUILDS.includes(rule))
      .map(({ step, message }) => (step ? `task ${step}: ${message}` : message)),
  ];
}

/** Tasks are numbered from 1. One that names no dependencies follows the task before it. */
function listText({ introduction, tasks: planned }: Reply, { goal, target }: PlanRequest): string {
  const extension = extname(target.path).toLowerCase();
  const isMarkdown = !/^\.(json|ya?ml)$/.test(extension);
  const ids = planned.map((task, at) => task.id ?? String(at + 1));
  const tasks = planned.map((task, at) => {
    const files = task.files.length > 0 ? ` Files: ${task.files.join(", ")}.` : "";
    const {
      title,
      description,
      criteria = [],
    } = asPlainText({ ...task, description: task.description + files }, { isMarkdown });
    const depends_on =
      task.depends_on?.map((other) => ids.indexOf(other) + 1) ?? (at > 0 ? [at] : []);
    return { id: at + 1, title, description, criteria, depends_on, completed: false };
  });
  const { title, description } = asPlainText(
    { title: oneLine(goal.trim().split("\n")[0] ?? "", 100), description: introduction },
    { isMarkdown },
  );

  if (extension === ".json") return `${JSON.stringify({ title, description, tasks }, null, 2)}\n`;
  if (!isMarkdown) return stringify({ title, description, tasks }, { lineWidth: 0 });
  const sections = tasks.map((task) =>
    paragraphs(
      `## Task ${task.id}: ${task.title}`,
      task.description,
      task.depends_on.length > 0 && `Depends on: ${task.depends_on.join(", ")}`,
      bullets(task.criteria.map((text) => `[ ] ${text}`)),
    ),
  );
  return `${paragraphs(`# ${title}`, description, ...sections)}\n`;
}

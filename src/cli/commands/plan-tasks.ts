import { resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { runBackgroundJob } from "../../engine/background-job.ts";
import { createTrack } from "../../engine/create-track.ts";
import { command, trackCommand } from "../../engine/next-command.ts";
import { EXIT, STOPS } from "../../engine/stops.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import { TrackPaths } from "../../store/paths.ts";
import { displayPath, type Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { isTrackId, TRACK_ID_WANTED } from "../../store/settings/fields.ts";
import { InputError, unlessAborted } from "../../system/errors.ts";
import { lstatIfPresent, writeAtomic } from "../../system/files.ts";
import { slugOf } from "../../system/slug.ts";
import { bullets, counted, oneLine } from "../../system/text.ts";
import { editRegistry } from "../../verify/guard.ts";
import { type PlannedList, planTasks } from "../../workflows/tasks/planning.ts";
import { reportBackgroundJobStop } from "../background-job.ts";
import { projectToChange } from "../context.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { goalFrom } from "../goal.ts";
import { indented, printJson, printNext, printResult } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { abortOnSignals } from "../signals.ts";

interface PlanOptions extends RunOptions {
  from?: string;
  out?: string;
  yes?: boolean;
}

export async function planFromGoal(
  options: PlanOptions,
  written: string | undefined,
): Promise<number> {
  const emit = reporter(options);
  const project = await projectToChange(options, emit);
  const { goal, name } = goalFrom(project, options, written, "plan");
  const id = freeTrackId(project, options.track, name);
  const out = options.out && resolve(options.directory ?? ".", options.out);
  if (out && lstatIfPresent(out)) {
    throw new InputError(
      `${displayPath(project, out)} already exists`,
      "Name another file with --out.",
    );
  }
  const wanted = out || resolve(project.root, `tasks-${id}.md`);

  const controller = abortOnSignals();
  const { signal } = controller;
  const canAsk = !!process.stdin.isTTY && !!process.stdout.isTTY && !options.yes && !options.json;
  const ask = canAsk ? (questions: string[]) => askEach(questions, controller) : undefined;
  const answer = await runBackgroundJob(
    {
      project,
      flags: settingsFrom(options),
      emit,
      controller,
      name: "plan",
      title: "Plan tasks",
      roles: ["planner"],
    },
    (attempt) =>
      planTasks(attempt, {
        goal,
        ask,
        target: { path: wanted, name: displayPath(project, wanted) },
      }),
  );
  if (!answer.ok) return reportBackgroundJobStop("plan", answer.stop, signal, options);

  // The list is written even if it is not accepted, so that it can be edited and is not lost.
  const path = freePath(wanted);
  const file = displayPath(project, path);
  writeAtomic(path, answer.reply.text);
  if (!options.json) printList(answer.reply, file);
  const replies =
    ask && (await unlessAborted(signal, ask(["Create a track for these tasks? [y/N]"])));
  if (signal.aborted) return interruptedExitCode(signal);

  const isAccepted = options.yes === true || /^y(es)?$/i.test(replies?.[0] ?? "");
  if (isAccepted) {
    await createTrack(project, { id, goal, workflow: "tasks", backlog: file });
    editRegistry(project, (registry) => registry.set({ active_track: id }));
  }
  const next = isAccepted
    ? trackCommand({ project, id })
    : command(project, "new", id, "--from", file);
  if (options.json) {
    const tasks = answer.reply.tasks.map(({ id, title, criteria, depends_on }) => ({
      id,
      title,
      criteria,
      depends_on,
    }));
    printJson({ file, tasks, track: isAccepted ? id : null, next });
  } else {
    printResult(
      isAccepted
        ? `Created the track ${id}.`
        : `No track was created${ask ? "" : ", since nobody accepted the list (--yes does)"}. You can edit ${file} first.`,
    );
    printNext(next);
  }
  return isAccepted || ask ? EXIT.ok : STOPS.needs_person.exitCode;
}

function freeTrackId(project: Project, asked: string | undefined, name: string): string {
  const { ids } = readRegistry(project);
  const isTaken = (id: string): boolean =>
    ids.includes(id) || !!lstatIfPresent(new TrackPaths(project, id).folder);
  if (asked && (isTaken(asked) || !isTrackId(asked))) {
    throw new InputError(
      `"${oneLine(asked)}" cannot be the id of a new track`,
      `Choose one that is not in use: ${TRACK_ID_WANTED}.`,
    );
  }
  const stem = asked ?? slugOf(name);
  let id = stem;
  for (let number = 2; isTaken(id); number++) id = `${stem}-${number}`;
  return id;
}

function freePath(wanted: string): string {
  let path = wanted;
  for (let number = 2; lstatIfPresent(path); number++)
    path = wanted.replace(/(\.\w+)?$/, `-${number}$1`);
  return path;
}

function printList({ tasks }: PlannedList, file: string): void {
  for (const { id, title, criteria } of tasks) {
    printResult(`\n${id}. ${title}`, "strong");
    printResult(indented(bullets(criteria), "   "));
  }
  printResult(`\nWrote ${counted(tasks.length, "task")} to ${file}.`);
}

async function askEach(questions: string[], controller: AbortController): Promise<string[]> {
  const { signal } = controller;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // While it reads, the terminal turns Ctrl-C and Ctrl-D into these events.
  const interrupt = (): void => controller.abort("SIGINT");
  terminal.on("SIGINT", interrupt).on("close", interrupt);
  try {
    const replies: string[] = [];
    for (const question of questions)
      replies.push((await terminal.question(`\n${question}\n> `, { signal })).trim());
    return replies;
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    terminal.off("close", interrupt).close();
  }
}

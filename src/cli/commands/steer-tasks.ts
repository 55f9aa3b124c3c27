// `add` and `skip`. If a loop is running, it takes them up before its next task.

import { openTasks } from "../../backlog/order.ts";
import { refuseInsideAgent } from "../../engine/answers.ts";
import { deliver } from "../../engine/inbox.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { type Message, readMessages } from "../../store/inbox.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { nearestName } from "../../system/nearest.ts";
import { oneLine, shortList } from "../../system/text.ts";
import { backlogOf, withSkips } from "../../workflows/tasks/backlog-file.ts";
import { type CommonOptions, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";

export async function addTask(
  options: CommonOptions & { criterion?: string[] },
  written: string,
): Promise<number> {
  const track = await tasksTrack(options, "add");
  const title = oneLine(written, 2000);
  if (!title)
    throw new InputError("the title is empty", 'Say what to do: ./loop add "Export as CSV".');
  const backlog = backlogOf(track);
  const twin = backlog.tasks.find((task) => task.title === title);
  if (twin) {
    throw new InputError(
      `task ${twin.id} has this title already`,
      "Word the new one differently.",
      { file: backlog.name, line: twin.line },
    );
  }
  const task = { title, criteria: options.criterion };
  backlog.withTask(task); // throws now if the file cannot take it
  return send(
    track,
    { add: task },
    options,
    { added: title, file: backlog.name },
    `Added to ${backlog.name}: ${title}`,
  );
}

export async function skipTask(
  options: CommonOptions & { message?: string; undo?: boolean },
  id: string,
): Promise<number> {
  const track = await tasksTrack(options, "skip");
  const { tasks } = backlogOf({ ...track, skipped: [] });
  const queued = readMessages(track.paths).flatMap(({ message }) =>
    "skip" in message ? message.skip : [],
  );
  if (options.undo) {
    if (![...track.skipped, ...queued].some(({ task }) => task === id)) {
      throw new InputError(
        `task ${id} was not skipped`,
        "`./loop tasks` shows why each task is set aside.",
      );
    }
    return send(
      track,
      { unskip: id },
      options,
      { task: id, skipped: false },
      `${id} is no longer skipped.`,
    );
  }

  const open = openTasks(tasks).map((task) => task.id);
  if (!open.includes(id)) {
    const isKnown = tasks.some((task) => task.id === id);
    const guess = !isKnown && open.length > 0 ? `Did you mean "${nearestName(id, open)}"? ` : "";
    throw new InputError(
      isKnown ? `task ${id} is not open` : `there is no task "${oneLine(id)}"`,
      `${guess}\`./loop tasks\` lists them.`,
    );
  }
  const skip = { task: id, reason: options.message && oneLine(options.message, 400) };
  const left = new Set(openTasks(withSkips(tasks, [skip])).map((task) => task.id));
  const dependants = open.filter((other) => other !== id && !left.has(other));
  const along = dependants.length > 0 ? `, and with it ${shortList(dependants)}` : "";
  return send(
    track,
    { skip },
    options,
    { task: id, skipped: true, dependants },
    `${id} is skipped${along}. \`skip --undo\` takes that back.`,
  );
}

async function tasksTrack(options: CommonOptions, command: string): Promise<Track> {
  refuseInsideAgent(command);
  const track = chosenTrack(await projectToChange(options), options);
  if (track.settings.workflow === "tasks") return track;
  throw new InputError(
    `track "${track.id}" is ${track.settings.workflow}, and has no list of tasks`,
    "Name a tasks track with --track, or make one with `./loop new ID --from PRD.md`.",
  );
}

async function send(
  track: Track,
  message: Message,
  { json }: CommonOptions,
  facts: object,
  said: string,
): Promise<number> {
  const queued = (await deliver(track.paths, message, reportPlainly)) === "queued";
  if (json) printJson({ track: track.id, ...facts, queued });
  else
    printResult(
      queued
        ? `${said}\n${track.id} is running, and takes that up before its next task. The task in progress may still land.`
        : said,
    );
  return EXIT.ok;
}

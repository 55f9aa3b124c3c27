// Changes to a track's tasks that a person asks for, from the terminal or the dashboard.

import type { Run } from "../attempt/run.ts";
import { openTasks } from "../backlog/order.ts";
import { readMessages } from "../store/inbox.ts";
import { readRegistry } from "../store/registry.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { oneLine, shortList } from "../system/text.ts";
import { backlogOf, withSkips } from "../workflows/tasks/backlog-file.ts";
import { refuseInsideAgent } from "./answers.ts";
import { dropTask, redoNote, refusalInWords } from "./drop/drop.ts";
import { historyOfTask, requireTasks, taskNamed } from "./history/task-history.ts";
import { deliver } from "./inbox.ts";
import { EXIT, STOPS } from "./stops.ts";
import { withTrackLock } from "./track-lock.ts";

export interface Steered {
  /** What was done, or why not. */
  said: string;
  /** For `--json`. */
  facts: object;
  exitCode?: number;
}

type Steering = Pick<Run, "emit" | "signal">;

function refuseUnfit(track: Track, command: string): void {
  refuseInsideAgent(command);
  requireTasks(track);
}

/** If a loop is running, it takes the message up before its next task. */
async function send(
  track: Track,
  message: Parameters<typeof deliver>[1],
  { said, facts }: Steered,
  { emit }: Steering,
): Promise<Steered> {
  const queued = (await deliver(track.paths, message, emit)) === "queued";
  const later = `\n${track.id} is running, and takes that up before its next task. The task in progress may still land.`;
  return { said: queued ? said + later : said, facts: { ...facts, queued } };
}

export function addTask(
  track: Track,
  written: string,
  criteria: string[] | undefined,
  run: Steering,
): Promise<Steered> {
  refuseUnfit(track, "add");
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
  const add = { title, criteria };
  backlog.withTask(add); // throws now if the file cannot take it
  return send(
    track,
    { add },
    { said: `Added to ${backlog.name}: ${title}`, facts: { added: title, file: backlog.name } },
    run,
  );
}

export function skipTask(
  track: Track,
  id: string,
  reason: string | undefined,
  run: Steering,
): Promise<Steered> {
  refuseUnfit(track, "skip");
  const { tasks } = backlogOf({ ...track, skipped: [] });
  const open = openTasks(tasks).map((task) => task.id);
  if (!open.includes(taskNamed(tasks, id).id))
    throw new InputError(`task ${id} is not open`, "`./loop tasks` lists them.");
  const skip = { task: id, reason: reason && oneLine(reason, 400) };
  const left = new Set(openTasks(withSkips(tasks, [skip])).map((task) => task.id));
  const dependants = open.filter((other) => other !== id && !left.has(other));
  const along = dependants.length > 0 ? `, and with it ${shortList(dependants)}` : "";
  const said = `${id} is skipped${along}. \`skip --undo\` takes that back.`;
  return send(track, { skip }, { said, facts: { task: id, skipped: true, dependants } }, run);
}

export function unskipTask(track: Track, id: string, run: Steering): Promise<Steered> {
  refuseUnfit(track, "skip");
  const queued = readMessages(track.paths).flatMap(({ message }) =>
    "skip" in message ? message.skip : [],
  );
  if (![...track.skipped, ...queued].some(({ task }) => task === id)) {
    throw new InputError(
      `task ${id} was not skipped`,
      "`./loop tasks` shows why each task is set aside.",
    );
  }
  return send(
    track,
    { unskip: id },
    { said: `${id} is no longer skipped.`, facts: { task: id, skipped: false } },
    run,
  );
}

export function drop(given: Track, id: string, run: Steering): Promise<Steered> {
  refuseUnfit(given, "drop");
  return withTrackLock(given.paths, run.emit, async () => {
    const track = loadTrack(readRegistry(given.project), given.id, given.flags);
    const dropped = await dropTask(track, await historyOfTask(track, id), run);
    if (dropped.type === "dropped") {
      const { commit, tasks } = dropped;
      const said = `${shortList(tasks)} ${tasks.length > 1 ? "landed as one commit, and are" : "is"} dropped, in ${commit.slice(0, 7)}.`;
      return { said, facts: { task: id, dropped: tasks, commit } };
    }
    const facts = { task: id, dropped: [], cause: dropped.cause };
    return dropped.type === "refused"
      ? {
          said: refusalInWords(id, dropped),
          facts: { ...facts, in_the_way: dropped.inTheWay, output: dropped.output },
          exitCode: EXIT.checksFailed,
        }
      : {
          said: `${id} cannot be dropped: ${dropped.cause}. ${dropped.remedy}`,
          facts,
          exitCode: STOPS.needs_person.exitCode,
        };
  });
}

/** Drops the task if it has landed, and opens it for the next run. No other task gets a new start. */
export async function redo(
  track: Track,
  id: string,
  advice: string | undefined,
  run: Steering,
): Promise<Steered> {
  refuseUnfit(track, "redo");
  const task = await historyOfTask(track, id);
  if (task.group === "open" && !task.commit) {
    throw new InputError(
      `task ${id} is open, so there is nothing to redo`,
      '`./loop note "text"` gives advice to the next turn.',
    );
  }
  if (
    task.group === "skipped" &&
    !task.droppedBy &&
    !track.skipped.some((each) => each.task === id)
  ) {
    throw new InputError(
      `task ${id} is set aside: ${task.reason}`,
      "Redo the skipped task that it needs, or change its status in the task file.",
    );
  }
  const note = await redoNote(track, task, advice);
  // A task that was unticked by hand still has its commit on the branch.
  const hasLanded = task.state === "done" || (task.group === "open" && !task.droppedBy);
  const dropped = hasLanded ? await drop(track, id, run) : undefined;
  if (dropped?.exitCode) return dropped;
  for (const other of task.commit?.tasks.filter((each) => each !== id) ?? [])
    await deliver(track.paths, { unskip: other }, run.emit);
  const said = [dropped?.said, `${id} is open again, and the next run takes it up.`]
    .filter(Boolean)
    .join(" ");
  return send(
    track,
    { reopen: { task: id, note } },
    { said, facts: { task: id, ...dropped?.facts, open: true } },
    run,
  );
}

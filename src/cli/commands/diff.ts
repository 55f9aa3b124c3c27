import { compareIterations } from "../../engine/compare-iterations.ts";
import { taskDiff } from "../../engine/history/task-diff.ts";
import { historyOfTask } from "../../engine/history/task-history.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { InputError } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import { type CommonOptions, projectToRead } from "../context.ts";
import { iterationNumber } from "../flags.ts";
import { printJson, printProgress, printResult, type Tone } from "../output/print.ts";

const TONES: Record<string, Tone> = { "+": "good", "-": "bad", "@": "faint" };

/** Compares iterations `a` and `b`. Given one number or none, shows that iteration or the last. */
export async function diff(
  options: CommonOptions & { task?: string },
  a: string | undefined,
  b: string | undefined,
): Promise<number> {
  const track = chosenTrack(await projectToRead(options), options);
  if (options.task !== undefined) {
    if (a !== undefined)
      throw new InputError("--task goes with no iteration", "Give one or the other.");
    const task = await historyOfTask(track, options.task);
    const text = await taskDiff(track, task);
    if (options.json) printJson({ track: track.id, task: task.id, state: task.group, diff: text });
    else printDiff(text, `Task ${task.id} has changed nothing.`);
    return EXIT.ok;
  }
  const last = b ?? a;
  const to = last === undefined ? track.meta.iteration : iterationNumber(last);
  const from = a !== undefined && b !== undefined ? iterationNumber(a) : to - 1;
  if (from < 0) {
    throw new InputError(
      "there is no iteration to show",
      "Run the track first, or name an iteration from 1 on.",
    );
  }

  const difference = await compareIterations(track, from, to);
  if (options.json) printJson({ track: track.id, from, to, ...difference });
  else printDiff(difference.diff, `Nothing changed between iterations ${from} and ${to}.`);
  return EXIT.ok;
}

function printDiff(text: string, ifEmpty: string): void {
  if (!text) printProgress(ifEmpty);
  // Redacted whole, since a secret may have several lines.
  else
    for (const line of redact(text).replace(/\n$/, "").split("\n"))
      printResult(line, TONES[line.charAt(0)]);
}

// What the package exports. The `run` and `tasks` commands call the same functions beneath these,
// and add printing and signal handling.

import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import { watchdog } from "../system/process/watchdog.ts";
import { learnSecrets } from "../system/redact.ts";
import { TrackloopError } from "./error.ts";
import { EventListener } from "./events.ts";
import { explainFailure } from "./failure.ts";
import { redacted } from "./json.ts";
import { parseOptions } from "./options.ts";
import { runToSummary } from "./run.ts";
import { loadTasks, taskListOf } from "./tasks.ts";
import type { ProjectOptions, RunOptions, Summary, TaskList } from "./types.ts";

export { TrackloopError } from "./error.ts";
export type * from "./types.ts";

/**
 * Works on a track until it stops, and resolves to the summary that `./loop --json` prints. A run
 * that stops unfinished resolves too: see `exit_code`. Bad input rejects with a `TrackloopError`.
 */
export async function run(options: RunOptions = {}): Promise<Summary> {
  const { signal, onEvent, ...settings } = options;
  const controller = new AbortController();
  setMaxListeners(0, controller.signal); // with many parallel tasks, Node would print a warning
  // A reason completes the sentence "The run was interrupted by …".
  const abort = (): void => controller.abort("its AbortSignal");
  const listener = new EventListener(onEvent, () => controller.abort("an error in onEvent"));

  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    return await libraryCall(() => {
      const flags = parseOptions(settings);
      const cwd = resolve(flags.directory ?? ".");
      return runToSummary({ flags, cwd, controller, emit: listener.emit });
    });
  } finally {
    signal?.removeEventListener("abort", abort);
    await listener.finish();
  }
}

/**
 * Resolves to what `./loop tasks FILE --json` prints. That needs no trackloop project. Without a
 * file, it reads the track's own task file, and also says which tasks are parked.
 */
export async function readTasks(file?: string, options: ProjectOptions = {}): Promise<TaskList> {
  return libraryCall(async () => taskListOf(await loadTasks(parseOptions(options), file)));
}

let callsInProgress = 0;
let cleanUp: Promise<void> = Promise.resolve();

/**
 * Redacts the result or error as the command would. Concurrent calls share the watchdog process and
 * the temporary folder, so the last call to finish removes them.
 */
async function libraryCall<T>(work: () => Promise<T>): Promise<T> {
  callsInProgress++;
  try {
    await cleanUp;
    learnSecrets(process.env); // the caller may have set variables since it imported the library
    return redacted(await work());
  } catch (error) {
    const { exitCode, message, remedy, place } = explainFailure(error);
    throw new TrackloopError(redacted({ message, exit_code: exitCode, remedy, ...place }));
  } finally {
    if (--callsInProgress === 0) {
      cleanUp = watchdog.dismiss().catch(() => {}); // a failed clean-up must not hide the result
      await cleanUp;
    }
  }
}

// Recognises a check that has run once and now waits for files to change, and so would never end.

import type { Check } from "../store/settings/resolve.ts";
import { type ProcessRequest, type ProcessResult, runProcess } from "../system/process/run.ts";
import { Tail } from "../system/process/tail.ts";
import { KIB, withoutControls } from "../system/text.ts";

/** What Jest, Vitest, Mocha, AVA, tsc, nodemon, Node, Deno and cargo-watch print while they wait. */
const WATCH_PROMPT =
  /watch usage|press \w+ to (quit|show (help|more)|trigger)|press enter to (rerun|update)|(waiting|watching) for (file )?changes|restarting on file change|^\[Finished running/i;

/** Node and Bun print no prompt, so there a summary counts as one if the command has the flag. */
const WATCH_FLAG = /\s--watch(All)?(=true)?(\s|$)/;
const SUMMARY = /^[#ℹ] duration_ms|^Ran \d+ tests? across/;

/** A line such as `npm run dev & …` prints its server's prompt, and goes on regardless. */
const BACKGROUND_JOB = /(?<![&<>])&(?![&>])/;

/** How long a prompt must stay the last output. The second try is the verdict, so it waits longer. */
const PATIENCE_MS = { first: 2000, withCi: 10_000 };

export const WATCH_REMEDY =
  "Make it run once and exit, as with `vitest run` or `jest --watchAll=false`.";

/** The commands that were seen to watch. */
const watchers = new Set<string>();

/** Most runners stop watching if `CI` is set, so a check that watches is run again with that. */
export async function runUnlessWatching(
  { name, run }: Check,
  request: ProcessRequest,
  { hasSideEffects, onWarning }: { hasSideEffects?: boolean; onWarning?(message: string): void },
): Promise<ProcessResult> {
  if (hasSideEffects || BACKGROUND_JOB.test(run)) return runProcess(request);
  const isNews = !watchers.has(run);
  if (isNews) {
    const result = await runProcess({ ...request, ...endingAtPrompt(run, PATIENCE_MS.first) });
    if (!watchesForChanges(result)) return result;
    watchers.add(run);
  }
  const env = { ...request.env, CI: "true" };
  const result = await runProcess({ ...request, env, ...endingAtPrompt(run, PATIENCE_MS.withCi) });
  if (isNews && result.ending === "exited") {
    onWarning?.(`The check ${name} watches for changes, so it runs with CI=true. ${WATCH_REMEDY}`);
  }
  return result;
}

export function watchesForChanges({ ending }: Pick<ProcessResult, "ending">): boolean {
  return ending === "lingered";
}

function endingAtPrompt(
  command: string,
  lingerMs: number,
): Pick<ProcessRequest, "lingerMs" | "onStdout"> {
  const tail = new Tail(KIB);
  return {
    lingerMs,
    onStdout(bytes) {
      tail.push(bytes.subarray(-KIB));
      const last = withoutControls(tail.toString()).trimEnd().split("\n").at(-1) ?? "";
      const waits = WATCH_PROMPT.test(last) || (WATCH_FLAG.test(command) && SUMMARY.test(last));
      return waits ? "finished" : undefined;
    },
  };
}

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Emit } from "../attempt/events.ts";
import type { Run } from "../attempt/run.ts";
import { saveProgress } from "../store/progress.ts";
import type { HookName } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { unlessAborted } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { redactedJson } from "../system/redact.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { excerptOf, resultInWords, runChecks } from "../verify/checks.ts";
import { afterChecks } from "../workspace/check-outputs.ts";
import { factsOf } from "./facts.ts";

const HOOK_TIMEOUT_MS = 2 * MINUTE_MS;
const OUTPUT_SHOWN = 1000;

/**
 * Runs the user's `on:` command, if there is one. Its failure is a warning, and changes no outcome.
 */
export async function runHook(
  track: Track,
  name: HookName,
  event: object,
  emit: Emit,
  signal?: AbortSignal,
): Promise<void> {
  const run = track.settings.on[name];
  if (!run) return;
  const env = {
    TRACKLOOP_TRACK: track.id,
    TRACKLOOP_TRACK_DIR: track.paths.folder,
    TRACKLOOP_ITERATION: String(track.meta.iteration),
  };
  await runHookCommand({ name, run, cwd: track.project.root, env }, event, emit, signal);
}

/** Runs a hook's command with the event on stdin. It also serves hooks that belong to no track. */
export async function runHookCommand(
  { name, run, cwd, env = {} }: { name: string; run: string; cwd: string; env?: NodeJS.ProcessEnv },
  event: object,
  emit: Emit,
  signal: AbortSignal = new AbortController().signal,
): Promise<void> {
  if (signal.aborted) return;
  const folder = makeTemporaryFolder("hook");
  const stdinFile = join(folder, "event.json");
  writeFileSync(stdinFile, `${redactedJson({ version: 1, ...event, type: name })}\n`);

  const running = runChecks([{ name, run, timeoutMs: HOOK_TIMEOUT_MS, retries: 0 }], {
    hasSideEffects: true,
    cwd,
    // No TRACKLOOP_ROLE: a hook acts for the user, and may approve or resume.
    env,
    signal,
    outputFolder: folder,
    stdinFile,
  });
  const results = (await unlessAborted(signal, running)) ?? [];
  for (const result of results) {
    const output = excerptOf(result, OUTPUT_SHOWN);
    if (!result.passed) {
      emit({
        type: "warning",
        message: `The on.${name} hook ${resultInWords(result)}. ${output}`.trim(),
      });
    } else if (output) emit({ type: "notice", message: output });
  }
  remove(folder);
}

export async function afterIteration(
  track: Track,
  run: Run,
  record: string | undefined,
): Promise<void> {
  const { progress, paths, settings } = track;
  if (!settings.on.iteration || !run.snapshot || !progress.start) return;
  const checks = Object.fromEntries(
    (progress.results?.checks ?? []).map(({ name, passed }) => [name, passed]),
  );
  await runHook(
    track,
    "iteration",
    { track: track.id, ...factsOf(track), record, checks },
    run.emit,
    run.signal,
  );

  if (paths.isIsolated) return;

  // Files that the hook writes, such as its log, are treated like check output, and not as work.
  const before = run.snapshot;
  run.snapshot = await run.workspace.snapshot();
  const written = await run.workspace.changes(before, run.snapshot);
  const work = await run.workspace.changes(progress.start, before);
  saveProgress(paths, {
    ...progress,
    end: run.snapshot,
    checkOutputs: afterChecks(track.project, progress.checkOutputs, written, work),
  });
}

import { runHookCommand } from "../../engine/hooks.ts";
import { EXIT } from "../../engine/stops.ts";
import { verifyClosedLoop } from "../../learn/signals/gate.ts";
import {
  DEFAULT_WINDOW_MS,
  emitSignals,
  type Mining,
  previewSignals,
} from "../../learn/signals/mine.ts";
import { type Signal, signalFileAt } from "../../learn/signals/signal.ts";
import { displayPath, type Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { formatDuration } from "../../system/duration.ts";
import { InputError } from "../../system/errors.ts";
import { counted, oneLine } from "../../system/text.ts";
import { type CommonOptions, printWarnings, projectToRead } from "../context.ts";
import { indented, printJson, printResult, table } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";

interface SignalsOptions extends CommonOptions {
  since?: number;
  dryRun?: boolean;
  verify?: boolean;
}

export async function signals(options: SignalsOptions): Promise<number> {
  const { since = DEFAULT_WINDOW_MS, dryRun = false } = options;
  if (options.track) {
    throw new InputError("signals are made for all tracks at once", "Run it without --track.");
  }
  const project = await projectToRead(options);
  const registry = readRegistry(project);
  printWarnings(registry.warnings);
  if (options.verify) return verify(project, since || DEFAULT_WINDOW_MS, options);

  const run = registry.value.on?.signal;
  const deliver = run
    ? (signal: Signal) =>
        runHookCommand({ name: "signal", run, cwd: project.root }, signal, reportPlainly)
    : undefined;
  const mining = dryRun
    ? previewSignals(project, since)
    : await emitSignals(project, since, deliver);

  const isWritten = !dryRun && mining.signals.length > 0;
  const file = isWritten ? displayPath(project, signalFileAt(project, mining.ts)) : undefined;
  if (options.json) printJson({ ...mining, dry_run: dryRun, file });
  else printMining(mining, since, dryRun ? "Dry run: nothing is written." : file && `See ${file}.`);
  return EXIT.ok;
}

function printMining(mining: Mining, since: number, ending: string | undefined): void {
  const { events, skipped, consumed, signals: found } = mining;
  const window = since > 0 ? `in the last ${formatDuration(since)}` : "on the bus";
  const skippedLines = skipped > 0 ? `, ${counted(skipped, "line")} skipped` : "";
  printResult(
    `${counted(events, "event")} ${window}${skippedLines}: ${counted(consumed, "new attempt")}, ${counted(found.length, "signal")}.`,
  );
  const rows = found.map(({ signal_type, task_type, count, verifier, context, ...signal }) => [
    signal_type,
    oneLine(task_type, 30),
    oneLine(signal_type === "verifier-stamp" ? String(verifier) : context.category, 30),
    `× ${count}`,
    signal.recommended_action,
  ]);
  if (rows.length > 0) printResult(indented(table(rows)));
  if (ending) printResult(ending);
}

function verify(project: Project, cadenceMs: number, { json }: SignalsOptions): number {
  const conditions = verifyClosedLoop(project, cadenceMs);
  const verified = conditions.every(({ passed }) => passed);
  if (json) printJson({ verified, conditions });
  else {
    for (const { passed, detail, remedy } of conditions) {
      printResult(`${passed ? "✓" : "✗"} ${detail}`, passed ? "good" : "bad");
      if (remedy) printResult(indented(remedy));
    }
  }
  return verified ? EXIT.ok : EXIT.badInput;
}

import { scoreOf } from "../../backlog/proposals.ts";
import { command, trackCommand } from "../../engine/next-command.ts";
import { refill, requireBacklog } from "../../engine/refill.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import type { Track } from "../../store/track.ts";
import { unlessAborted } from "../../system/errors.ts";
import { counted, shortList } from "../../system/text.ts";
import { freshFinds, probeInWords, probeProject } from "../../workflows/tasks/discovery.ts";
import { reportBackgroundJobStop } from "../background-job.ts";
import { printWarnings, projectToRun } from "../context.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { printJson, printNext, printProgress, printResult } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { abortOnSignals } from "../signals.ts";

export async function discoverTasks(options: RunOptions): Promise<number> {
  const flags = settingsFrom(options);
  const track = chosenTrack(await projectToRun(options), options, flags);
  requireBacklog(track);
  printWarnings(track.warnings);
  const controller = abortOnSignals();
  if (options.dryRun) return showProbes(track, controller.signal, options);

  const answer = await refill(track.paths, { flags, emit: reporter(options), controller });
  if (!answer.ok)
    return reportBackgroundJobStop("discover", answer.stop, controller.signal, options);

  const { hypotheses, probes, tasks } = answer.reply;
  const plain = (isOutside: boolean): object[] =>
    tasks
      .filter((task) => task.isOutside === isOutside)
      .map(({ finds: _finds, isOutside: _isOutside, ...task }) => ({
        ...task,
        score: scoreOf(task),
      }));
  const [appended, held] = [plain(false), plain(true)];
  if (options.json) printJson({ track: track.id, hypotheses, probes, appended, held });
  else if (tasks.length === 0) printResult("Nothing new is worth a task.");
  else {
    printResult(
      `Added ${counted(appended.length, "task")} to ${track.settings.backlog}${held.length > 0 ? `; ${held.length} more for you to approve` : ""}.`,
    );
    printNext(held.length > 0 ? command(track.project, "pending") : trackCommand(track));
  }
  return EXIT.ok;
}

async function showProbes(
  track: Track,
  signal: AbortSignal,
  { json }: RunOptions,
): Promise<number> {
  const topics = [track.meta.topic ?? track.id];
  const probes = await unlessAborted(signal, probeProject(track, { signal, topics }));
  if (!probes) return interruptedExitCode(signal);
  if (json) {
    printJson({ track: track.id, probes });
    return EXIT.ok;
  }

  const fresh = new Set(freshFinds(track, probes));
  for (const probe of probes) {
    printResult(probeInWords(probe), probe.status === "skipped" ? "faint" : "strong");
    for (const find of probe.finds) {
      printResult(
        `  ${find.weight ? scoreOf(find).toFixed(1) : "  –"}  ${find.title}${fresh.has(find) ? "" : " (already a task)"}`,
      );
      if (find.where.length > 0) printResult(`       ${shortList(find.where, 3)}`, "faint");
    }
  }
  printProgress("\nDry run: no model was called, and nothing was written.");
  return EXIT.ok;
}

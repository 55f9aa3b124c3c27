import { dryRun } from "../../engine/dry-run.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import type { Track } from "../../store/track.ts";
import { shellLine } from "../../system/shell.ts";
import { printWarnings, projectToRead } from "../context.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { printDocument, printJson, printProgress, table } from "../output/print.ts";

export async function showDryRun(options: RunOptions): Promise<number> {
  return printDryRun(
    chosenTrack(await projectToRead(options), options, settingsFrom(options)),
    options,
  );
}

export function printDryRun(track: Track, options: RunOptions): number {
  const plan = dryRun(track);
  if (options.json) {
    printJson({ type: "dry_run", track: track.id, ...plan });
    return EXIT.ok;
  }

  printDocument(plan.prompt);
  printProgress(
    `\nDry run of ${track.id}, iteration ${plan.iteration}. Nothing was run or written.`,
    "strong",
  );
  const checks = plan.checks.length > 0 ? plan.checks : ["none"];
  printProgress(
    table([
      ["Agent:", plan.agent ?? "none is set, and none is installed"],
      ...(plan.command ? [["Command:", shellLine(plan.command)]] : []),
      ...checks.map((check, index) => [index === 0 ? "Checks:" : "", check]),
      ["Prompt:", `about ${plan.estimated_tokens} tokens`],
    ]),
  );
  printWarnings(plan.warnings);
  return EXIT.ok;
}

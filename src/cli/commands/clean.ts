import { cleanCheckouts } from "../../engine/clean.ts";
import { EXIT } from "../../engine/stops.ts";
import { counted, MIB } from "../../system/text.ts";
import { type CommonOptions, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";

export async function clean(options: CommonOptions): Promise<number> {
  const { removed, kept } = await cleanCheckouts(await projectToChange(options), reportPlainly);
  const freed = removed.reduce((total, { bytes }) => total + bytes, 0);
  if (options.json) {
    printJson({ removed, kept, freed_bytes: freed });
    return EXIT.ok;
  }

  for (const { path, reason } of kept) printResult(`Kept ${path}: ${reason}.`);
  printResult(
    removed.length > 0
      ? `Removed ${counted(removed.length, "private checkout")}, which freed ${(freed / MIB).toFixed(1)} MiB.`
      : "There is no private checkout to remove.",
  );
  return EXIT.ok;
}

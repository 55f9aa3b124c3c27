import { compareIterations } from "../../engine/compare-iterations.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { InputError } from "../../system/errors.ts";
import { type CommonOptions, projectToRead } from "../context.ts";
import { iterationNumber } from "../flags.ts";
import { printJson, printProgress, printResult, type Tone } from "../output/print.ts";

const TONES: Record<string, Tone> = { "+": "good", "-": "bad", "@": "faint" };

/** Compares iterations `a` and `b`. Given one number or none, shows that iteration or the last. */
export async function diff(
  options: CommonOptions,
  a: string | undefined,
  b: string | undefined,
): Promise<number> {
  const track = chosenTrack(await projectToRead(options), options);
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
  else if (!difference.diff) printProgress(`Nothing changed between iterations ${from} and ${to}.`);
  else {
    for (const line of difference.diff.replace(/\n$/, "").split("\n")) {
      printResult(line, TONES[line.charAt(0)]);
    }
  }
  return EXIT.ok;
}

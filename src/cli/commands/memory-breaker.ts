import { EXIT } from "../../engine/stops.ts";
import {
  changeBreaker,
  FRESH_BREAKER,
  readBreaker,
  TRIPS_AT,
  tallyTrials,
} from "../../learn/memory/breaker.ts";
import { counted } from "../../system/text.ts";
import { type CommonOptions, projectToRead } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";

export async function memoryBreaker(options: CommonOptions & { reset?: boolean }): Promise<number> {
  const project = await projectToRead(options);
  const { runs, recent, alarm, tripped } = options.reset
    ? changeBreaker(project, () => FRESH_BREAKER)
    : readBreaker(project);
  const state = tripped ? "tripped" : alarm ? "alarm" : "closed";
  const [withMemory, baseline] = [tallyTrials(recent, true), tallyTrials(recent, false)];
  if (options.json) {
    printJson({
      state,
      tripped: state === "tripped",
      runs,
      with_memory: withMemory,
      baseline,
      behind: alarm?.behind,
    });
    return EXIT.ok;
  }

  const meaning = {
    closed: "memory is injected, but for every fifth run.",
    alarm: `runs alternate. Memory is ${counted(alarm?.behind ?? 0, "failure")} behind, and the breaker trips at ${TRIPS_AT}.`,
    tripped: "nothing is injected. Remove what misleads, then `./loop memory breaker --reset`.",
  };
  printResult(`${state}: ${meaning[state]}`, state === "closed" ? "plain" : "warn");
  printResult(
    `Of the last runs, ${withMemory.failed} of ${withMemory.runs} failed with memory, and ${baseline.failed} of ${baseline.runs} without.`,
  );
  return EXIT.ok;
}

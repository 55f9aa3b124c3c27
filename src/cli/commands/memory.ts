import { readFileSync } from "node:fs";
import { EXIT } from "../../engine/stops.ts";
import { classifyFailure, isInfrastructure } from "../../learn/failure-kind.ts";
import { readBreaker } from "../../learn/memory/breaker.ts";
import { addObservation, forget } from "../../learn/memory/changes.ts";
import type { Observation } from "../../learn/memory/observation.ts";
import { readMemory } from "../../learn/memory/read.ts";
import { asHints, observationsForPrompt, searchMemory } from "../../learn/memory/search.ts";
import { displayPath, type Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { InputError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { type CommonOptions, chosenPaths, printWarnings, projectToRead } from "../context.ts";
import { printJson, printProgress, printResult, table } from "../output/print.ts";

const MOST_FOUND = 10;

export function observationAsJson(project: Project, observation: Observation): object {
  return { ...observation, file: displayPath(project, observation.file) };
}

function printObservations(
  project: Project,
  options: CommonOptions,
  hits: { observation: Observation; score?: number }[],
  ifNone: string,
): number {
  const { faults } = readMemory(project);
  printWarnings(faults);
  const scopeOf = ({ scope, track, task }: Observation): string =>
    [scope, task ?? track].filter(Boolean).join(" ");
  if (options.json) {
    printJson({
      observations: hits.map(({ observation, score }) => ({
        ...observationAsJson(project, observation),
        score,
      })),
      skipped: faults,
    });
  } else if (hits.length === 0) printResult(ifNone);
  else {
    printResult(
      table([
        ["ID", "TRUST", "FOR", "TITLE"],
        ...hits.map(({ observation }) => [
          observation.id,
          observation.trust.toFixed(2),
          scopeOf(observation),
          oneLine(observation.title, 80),
        ]),
      ]),
    );
  }
  return EXIT.ok;
}

/** Adds an observation for the whole project, or with --track for that track only. */
export async function memoryAdd(
  options: CommonOptions & { title?: string },
  words: string[],
): Promise<number> {
  const text = words.join(" ").trim();
  if (!text) {
    throw new InputError(
      "the observation is empty",
      'Say what runs should know: ./loop memory add "…".',
    );
  }
  const project = await projectToRead(options);
  const track = options.track && chosenPaths(project, options).id;
  readRegistry(project); // reading tracks.yaml registers its agents' secrets for redaction

  const { what, observation } = addObservation(project, {
    text,
    title: options.title,
    scope: track ? "track" : "project",
    track,
  });
  if (options.json) printJson({ what, ...observationAsJson(project, observation) });
  else {
    printResult(
      `${what === "added" ? "Added" : "It was known, so this confirms"} ${displayPath(project, observation.file)}`,
    );
  }
  return EXIT.ok;
}

/** Works while a loop runs, when the guard would restore an observation's file deleted by hand. */
export async function memoryForget(options: CommonOptions, id: string): Promise<number> {
  const removed = forget(await projectToRead(options), id);
  if (!removed) {
    throw new InputError(
      `there is no observation "${id}"`,
      "`./loop memory list` shows their ids.",
    );
  }
  if (options.json) printJson({ removed: id });
  else printResult(`Removed ${id}: ${removed.observation.text || removed.observation.title}`);
  return EXIT.ok;
}

export async function memoryList(options: CommonOptions): Promise<number> {
  const project = await projectToRead(options);
  const all = readMemory(project).observations.toSorted((a, b) => b.trust - a.trust);
  return printObservations(
    project,
    options,
    all.map((observation) => ({ observation })),
    "Memory is empty. Runs add to it, and so does `./loop memory add TEXT`.",
  );
}

export async function memorySearch(options: CommonOptions, words: string[]): Promise<number> {
  const project = await projectToRead(options);
  return printObservations(
    project,
    options,
    searchMemory(project, words.join(" "), MOST_FOUND),
    "Nothing matches.",
  );
}

export async function memoryInject(options: CommonOptions, words: string[]): Promise<number> {
  const project = await projectToRead(options);
  const track = options.track
    ? chosenPaths(project, options).id
    : readRegistry(project).value.active_track;
  const { tripped = false } = readBreaker(project);
  const observations = tripped ? [] : observationsForPrompt(project, words.join(" "), { track });

  printWarnings(readMemory(project).faults);
  if (options.json) {
    printJson({
      observations: observations.map((each) => observationAsJson(project, each)),
      text: asHints(observations),
      tripped,
    });
  } else if (observations.length > 0) printResult(asHints(observations));
  else {
    printProgress(
      tripped ? "The breaker has tripped, so nothing is injected." : "Nothing would be injected.",
    );
  }
  return EXIT.ok;
}

export async function memoryClassify(options: CommonOptions, words: string[]): Promise<number> {
  const text = words.join(" ");
  const failureClass = classifyFailure(text === "-" ? readFileSync(0, "utf8") : text);
  if (options.json) {
    printJson({ category: failureClass, infrastructure: isInfrastructure(failureClass) });
  } else printResult(failureClass);
  return EXIT.ok;
}

// What 10,000 observations add to a dry run, and to an iteration within a run.

import { observationText } from "../src/learn/memory/observation.ts";
import { jsonLines, project } from "../test/support/sandbox.ts";
import { median, rounded, untilExit } from "./support/measure.ts";

const OBSERVATIONS = 10_000;
const ROUNDS = 15;
const ITERATIONS = 40;

const WORDS =
  "route schema test build cache token page index query layout migration export import worker lint port".split(
    " ",
  );
const word = (n: number): string => `${WORDS[n % WORDS.length]}${n % 3 ? n % 997 : ""}`;
const sentence = (n: number, length: number): string =>
  Array.from({ length }, (_, at) => word(n * 31 + at * at * 7)).join(" ");

function withObservations(count: number) {
  const files = Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `.loop/memory/products/obs_${n}.md`,
      observationText(
        { title: sentence(n, 6), trust: 0.5, confirmations: 0, contradictions: 0 },
        sentence(n + 1, 30),
      ),
    ]),
  );
  const p = project(untilExit, {
    // The next step, and so the search, differs in every iteration.
    agent: 'draft; echo "Fix route$N and the page$N layout" > tracks/t/next.md; say CONTINUE',
    meta: { max_iterations: ITERATIONS, checks: ["true"] },
    files,
  });
  p.write("tracks/t/current.md", "Add an export page, with a route, a schema and a test.\n");
  return p;
}

const projects = [withObservations(0), withObservations(OBSERVATIONS)];

const dryRuns: number[][] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  for (const [at, p] of projects.entries()) {
    const began = performance.now();
    const { stdout } = await p.loop(0, "--dry-run");
    dryRuns[at].push(performance.now() - began);
    if (stdout.includes("[obs_") !== (at === 1)) {
      throw new Error("memory was not injected as it should be");
    }
  }
}

const iterations: number[][] = [];
for (const p of projects) {
  const starts = jsonLines((await p.loop(2, "--json")).stdout)
    .filter(({ type }) => type === "iteration.start")
    .map(({ ts }) => Date.parse(ts));
  iterations.push(starts.slice(1).map((start, at) => start - starts[at]));
}

console.table(
  Object.entries({ "a dry run": dryRuns, "an iteration": iterations }).map(([what, times]) => {
    const [none, many] = times.map(median);
    return {
      what,
      "none, ms": Math.round(none),
      [`${OBSERVATIONS}, ms`]: Math.round(many),
      ratio: rounded(many / none),
    };
  }),
);

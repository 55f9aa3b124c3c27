// What an isolated task costs beyond its checks, on a project with about 150 MB of dependencies.

import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { backlogProject, WRITES_FILE } from "../test/support/backlog-project.ts";
import { median, rounded, timeOf, untilExit } from "./support/measure.ts";

const TASKS = 9;
const PACKAGES = 600;
const FILES_EACH = 25;
const FILE_BYTES = 10_000;

/** The agent and the check take no time, so all of it is trackloop's. */
async function measure(isolate: boolean): Promise<{ cold: number; warm: number }> {
  const p = backlogProject(untilExit, {
    tasks: Array.from({ length: TASKS }, (_, at) => `task-${at}`),
    player: `: > "$OUT/began-$N"; ${WRITES_FILE}`,
    meta: { isolate, checks: ["test -e node_modules/package-0/file-0.js"] },
  });
  const content = "// Some code.\n".repeat(FILE_BYTES / 14);
  for (let each = 0; each < PACKAGES; each++) {
    p.write(`node_modules/package-${each}/package.json`, "{}");
    for (let file = 0; file < FILES_EACH; file++) {
      writeFileSync(p.path(`node_modules/package-${each}/file-${file}.js`), content);
    }
  }

  const total = await timeOf(() => p.loop(0));
  if (p.subjects().length !== TASKS) throw new Error("not every task landed");
  const began = (task: number): number => statSync(join(p.out, `began-${task}`)).mtimeMs;
  const warm = median(Array.from({ length: TASKS - 2 }, (_, at) => began(at + 3) - began(at + 2)));
  return { cold: (total - TASKS * warm) / 1000, warm: warm / 1000 };
}

const [inPlace, isolated] = [await measure(false), await measure(true)];
const row = ({ cold, warm }: typeof inPlace): object => ({
  "first run's set-up, s": rounded(cold, 1),
  "each warm task, s": rounded(warm),
  ratio: rounded(warm / inPlace.warm),
});
console.table({ "in place": row(inPlace), isolated: row(isolated) });

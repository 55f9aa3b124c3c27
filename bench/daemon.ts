// The idle daemon's memory, over hours of its own passes. Its clock is injected, so they take
// seconds; everything else is real: the files, the server, and its jobs.
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { runDaemon } from "../src/serve/daemon.ts";
import { projectAt } from "../src/store/project.ts";
import { clock } from "../src/system/clock.ts";
import { MIB } from "../src/system/text.ts";

const HOURS = 12;
const HOUR_MS = 3_600_000;
const EVENTS = 100_000;
const STATUS_EVERY_MS = 60_000;

const base = mkdtempSync(join(tmpdir(), "trackloop-bench-"));
process.env.XDG_STATE_HOME = join(base, "state");
const root = join(base, "project");
mkdirSync(join(root, ".loop"), { recursive: true });
writeFileSync(join(root, "tracks.yaml"), 'tracks: []\nschedule: { signals: "0 */6 * * *" }\n');
const event = { ts: new Date(0).toISOString().replace("1970", "2020"), type: "task.complete" };
appendFileSync(join(root, ".loop", "state.jsonl"), `${JSON.stringify(event)}\n`.repeat(EVENTS));

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc") as () => void;
const samples: { hour: number; heap: number; rss: number }[] = [];
const controller = new AbortController();
const began = Date.now();
let elapsed = 0;
let statusUrl: URL | undefined;

clock.now = () => began + elapsed;
clock.sleep = async (ms) => {
  elapsed += ms;
  await nextTurn();
  if (statusUrl && elapsed % STATUS_EVERY_MS === 0) await (await fetch(statusUrl)).text();
  if (elapsed % (2 * HOUR_MS) !== 0) return;
  collectGarbage();
  const { heapUsed, external, rss } = process.memoryUsage();
  samples.push({ hour: elapsed / HOUR_MS, heap: heapUsed + external, rss });
  if (elapsed >= HOURS * HOUR_MS) controller.abort();
};

await runDaemon({
  project: await projectAt(root),
  port: 0,
  signal: controller.signal,
  emit: () => {},
  onListening(url) {
    statusUrl = new URL("/api/closed-loop/status", url);
  },
});
rmSync(base, { recursive: true, force: true, maxRetries: 5 });

console.log(`The idle daemon, with ${EVENTS} events on its bus and a status request a minute`);
const [first = { heap: 0, rss: 0 }] = samples;
for (const { hour, heap, rss } of samples) {
  const figure = (bytes: number, before: number): string =>
    `${(bytes / MIB).toFixed(1)} MiB (${(bytes / before).toFixed(2)}×)`;
  console.log(`hour ${hour}: live ${figure(heap, first.heap)}, resident ${figure(rss, first.rss)}`);
}

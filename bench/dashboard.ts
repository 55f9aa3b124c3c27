// The time to the dashboard's first screen in Chromium, with one iteration and with 10,000.

import { stringify } from "yaml";
import { launchBrowser, serve } from "../test/support/dashboard.ts";
import { project } from "../test/support/sandbox.ts";
import { median, removeSandboxes, rounded, untilExit } from "./support/measure.ts";

const TRACKS = 100;
const ITERATIONS_EACH = 100;
const ROUNDS = 11;
/** All of it lies within the fortnight that the charts show. */
const HISTORY_MS = 13 * 24 * 3_600_000;

/** One real iteration, whose record and events are then copied. */
async function withHistory(tracks: number, iterations: number) {
  const p = project(untilExit, { meta: { checks: ["true"] } });
  await p.loop(0);
  const [record, meta, events] = [p.history("iter-001"), p.meta(), p.events()];
  const ids = Array.from({ length: tracks }, (_, n) => `track-${n}`);
  const lines: string[] = [];
  for (let iteration = 1; iteration <= iterations; iteration++) {
    const ts = new Date(Date.now() - HISTORY_MS * (1 - iteration / iterations)).toISOString();
    for (const track of ids) {
      p.write(`tracks/${track}/history/iter-${String(iteration).padStart(3, "0")}.md`, record);
      lines.push(
        ...events.map((event) => JSON.stringify({ ...event, ts, track, iteration, cost_usd: 0.1 })),
      );
    }
  }
  for (const [n, id] of ids.entries()) {
    const stuck = n % 5 === 4 && { status: "stuck", termination_reason: "no_progress" };
    const spent = { usd: iterations / 10 };
    p.write(
      `tracks/${id}/meta.yaml`,
      stringify({ ...meta, ...stuck, id, iteration: iterations, spent }),
    );
  }
  p.write(".loop/state.jsonl", `${lines.join("\n")}\n`);
  p.write("tracks.yaml", stringify({ tracks: ids }));

  const began = performance.now();
  const url = await serve(p);
  const startMs = performance.now() - began;
  return { p, url, startMs, tracks, times: [] as number[] };
}

/** Resolves, with the time since the navigation began, in the frame after the answers are drawn. */
const WHEN_DRAWN = `window.drawn = new Promise((resolve) => {
  const look = () => document.querySelector(".tile")
    ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
    : setTimeout(look);
  look();
})`;

const browser = await launchBrowser();
try {
  const sizes = [await withHistory(1, 1), await withHistory(TRACKS, ITERATIONS_EACH)];
  const load = async (url: string) => {
    const page = await browser.newPage();
    await page.addInitScript(WHEN_DRAWN);
    await page.goto(url);
    const ms = Number(await page.evaluate("window.drawn"));
    const text = await page.innerText("main");
    await page.close();
    return { ms, text };
  };
  // The browser's own first page is slow, whatever it shows.
  await load("data:text/html,<main class=tile>warm</main>");

  for (let round = 0; round < ROUNDS; round++) {
    for (const { p, url, tracks, times } of sizes) {
      // As if a run were under way: no visit finds the files as the last one left them.
      p.write(
        "tracks/track-0/meta.yaml",
        stringify({ ...p.meta("track-0"), topic: `round ${round}` }),
      );
      const { ms, text } = await load(url);
      const heldUp = tracks > 1 ? `${tracks / 5} tracks held up` : "no track is held up";
      if (!text.includes(heldUp) || !text.includes(`round ${round}`)) {
        throw new Error("the first screen does not show what it should");
      }
      times.push(ms);
    }
  }

  const measures = {
    "first screen, median": sizes.map(({ times }) => median(times)),
    "first screen, first visit": sizes.map(({ times }) => times[0]),
    "the daemon's start": sizes.map(({ startMs }) => startMs),
  };
  console.table(
    Object.entries(measures).map(([what, [one, many]]) => ({
      what,
      "1 track, ms": Math.round(one),
      [`${TRACKS} tracks, ms`]: Math.round(many),
      ratio: rounded(many / one),
    })),
  );
} finally {
  await browser.close();
  removeSandboxes();
}

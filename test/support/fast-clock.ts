// trackloop with an injected clock: it starts at $NOW, and every wait passes at once. Agents see
// the time in $NOW too. Each byte in $OUT/hours puts the clock forward by an hour, and no wait ends
// while $OUT/hold-clock exists.
import { existsSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { main } from "../../src/cli/main.ts";
import { clock } from "../../src/system/clock.ts";

let now = Number(process.env.NOW);
const hoursAdded = () => statSync(`${process.env.OUT}/hours`, { throwIfNoEntry: false })?.size ?? 0;

clock.now = () => now + hoursAdded() * 3_600_000;
clock.sleep = async (ms) => {
  while (existsSync(`${process.env.OUT}/hold-clock`)) await sleep(20);
  now += ms;
  process.env.NOW = String(now);
};

await main(process.argv.slice(2));

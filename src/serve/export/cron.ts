import { dirname } from "node:path";
import { formatDuration } from "../../system/duration.ts";
import { quoteWord, shellLine } from "../../system/shell.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../system/time-units.ts";
import { calendarsOf, type Entry, type PrintedFile } from "./entry.ts";

/** The intervals that cron can express. Intervals in days restart with each month. */
const INTERVALS = [
  ...[1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30].map((n) => ({
    ms: n * MINUTE_MS,
    cron: `*/${n} * * * *`,
  })),
  ...[1, 2, 3, 4, 6, 8, 12].map((n) => ({ ms: n * HOUR_MS, cron: `10 */${n} * * *` })),
  ...[1, 2, 3, 5, 10, 15].map((n) => ({ ms: n * DAY_MS, cron: `20 12 */${n} * *` })),
  { ms: 7 * DAY_MS, cron: "50 12 * * 1" },
  { ms: 30 * DAY_MS, cron: "50 12 1 * *" },
];

export function cronFiles(entries: Entry[]): PrintedFile[] {
  return [{ name: "trackloop.crontab", text: entries.map(linesFor).join("\n") }];
}

function linesFor({ title, cadence, argv, env, log }: Entry): string {
  const { cron, note } = "cron" in cadence ? portable(cadence.cron) : nearest(cadence.everyMs);
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quoteWord(value)}`);
  const command = `mkdir -p ${quoteWord(dirname(log))} && ${[...settings, shellLine(argv)].join(" ")} >> ${quoteWord(log)} 2>&1`;
  // To cron, a bare % ends the command.
  return `# ${title}${note ?? ""}\n${cron} ${command.replaceAll("%", "\\%")}\n`;
}

function portable(cron: string): { cron: string; note?: string } {
  // Throws for syntax that only the daemon supports.
  calendarsOf(cron);
  return { cron: cron.replaceAll("?", "*") };
}

function nearest(everyMs: number): { cron: string; note?: string } {
  const distance = ({ ms }: { ms: number }): number => Math.abs(Math.log(ms / everyMs));
  const { ms, cron } = INTERVALS.reduce((best, each) =>
    distance(each) < distance(best) ? each : best,
  );
  return ms === everyMs
    ? { cron }
    : { cron, note: ` (the nearest in cron is ${formatDuration(ms)})` };
}

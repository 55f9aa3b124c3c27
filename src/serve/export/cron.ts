import { dirname, join } from "node:path";
import { userStateFolder } from "../../store/project.ts";
import { formatDuration } from "../../system/duration.ts";
import { quoteWord, SH, shellLine } from "../../system/shell.ts";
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

/** Debian's cron refuses a longer command. A long PATH is enough to pass this. */
const LONGEST_COMMAND = 998;

/** `folder` is where the files are written, if they are. */
export function cronFiles(entries: Entry[], folder = userStateFolder()): PrintedFile[] {
  const scripts: PrintedFile[] = [];
  const lines = entries.map((entry) => {
    const { id, title, cadence } = entry;
    const { cron, note = "" } =
      "cron" in cadence ? portable(cadence.cron) : nearest(cadence.everyMs);
    const command = commandOf(entry);
    if (Buffer.byteLength(escaped(command)) <= LONGEST_COMMAND) {
      return `# ${title}${note}\n${cron} ${escaped(command)}\n`;
    }
    const script = join(folder, `${id}.sh`);
    const heading = `# Too long for a crontab, which expects this script at ${script}`;
    scripts.push({ name: `${id}.sh`, text: `${heading}\n${command}\n` });
    return `# ${title}${note}\n${cron} ${escaped(shellLine([SH, script]))}\n`;
  });
  return [{ name: "trackloop.crontab", text: lines.join("\n") }, ...scripts];
}

function commandOf({ argv, env, log }: Entry): string {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quoteWord(value)}`);
  return `mkdir -p ${quoteWord(dirname(log))} && ${[...settings, shellLine(argv)].join(" ")} >> ${quoteWord(log)} 2>&1`;
}

/** To cron, a bare % ends the command. */
function escaped(command: string): string {
  return command.replaceAll("%", "\\%");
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

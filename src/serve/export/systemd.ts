import { type Calendar, calendarsOf, type Entry, type PrintedFile } from "./entry.ts";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/** User units: a service and a timer for each job. Their output goes to the journal. */
export function systemdFiles(entries: Entry[]): PrintedFile[] {
  return entries.flatMap((entry) => [
    { name: `${entry.id}.service`, text: service(entry) },
    { name: `${entry.id}.timer`, text: timer(entry) },
  ]);
}

function service({ title, argv, env }: Entry): string {
  const [program = "", ...args] = argv;
  // Variables are expanded in arguments, but not in the program's path.
  const words = [program, ...args.map((word) => word.split("$").join("$$"))];
  return unit(title, "Service", [
    "Type=oneshot",
    ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    `ExecStart=${words.map(quoted).join(" ")}`,
    // Exit codes 8 (paused) and 9 (locked by another process) are not failures.
    "SuccessExitStatus=8 9",
    // Signal only trackloop, so that it can stop its agent and record the attempt.
    "KillMode=mixed",
  ]);
}

function timer({ title, cadence }: Entry): string {
  const when =
    "cron" in cadence
      ? [
          ...calendarsOf(cadence.cron).map((each) => `OnCalendar=${onCalendar(each)}`),
          "Persistent=true",
        ]
      : ["OnActiveSec=1min", `OnUnitActiveSec=${Math.round(cadence.everyMs / 1000)}s`];
  return unit(title, "Timer", [...when, "", "[Install]", "WantedBy=timers.target"]);
}

function unit(title: string, section: string, lines: string[]): string {
  return ["[Unit]", `Description=${title}`, "", `[${section}]`, ...lines, ""].join("\n");
}

function onCalendar({ minute, hour, day, month, weekday }: Calendar): string {
  const list = (values: number[] | undefined): string => values?.join(",") ?? "*";
  const days = weekday ? `${weekday.map((each) => WEEKDAYS[each]).join(",")} ` : "";
  return `${days}*-${list(month)}-${list(day)} ${list(hour)}:${list(minute)}:00`;
}

function quoted(word: string): string {
  const escaped = word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%");
  return /^[\w@+=:,./-]+$/.test(word) ? word : `"${escaped}"`;
}

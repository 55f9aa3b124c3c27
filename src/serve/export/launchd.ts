import { dirname } from "node:path";
import { build as buildPlist, type PlistValue } from "plist";
import { SH } from "../../system/shell.ts";
import { type Calendar, calendarsOf, type Entry, type PrintedFile } from "./entry.ts";

/** The log's folder may not exist yet, so a shell makes it. The paths reach it as arguments. */
const WITH_LOG = 'mkdir -p "$0" && log=$1 && shift && exec "$@" >> "$log" 2>&1';

export function launchdFiles(entries: Entry[]): PrintedFile[] {
  return entries.map(({ id, cadence, argv, env, log }) => {
    const when: Record<string, PlistValue> =
      "cron" in cadence
        ? { StartCalendarInterval: calendarsOf(cadence.cron).flatMap(calendarIntervals) }
        : { StartInterval: Math.round(cadence.everyMs / 1000), RunAtLoad: true };
    const agent = {
      Label: id,
      ProgramArguments: [SH, "-c", WITH_LOG, dirname(log), log, ...argv],
      EnvironmentVariables: env,
      ...when,
    };
    return { name: `${id}.plist`, text: `${buildPlist(agent)}\n` };
  });
}

/** launchd accepts only one value for each field, so every combination is listed. */
function calendarIntervals({
  minute,
  hour,
  day,
  month,
  weekday,
}: Calendar): Record<string, number>[] {
  const fields = { Month: month, Day: day, Weekday: weekday, Hour: hour, Minute: minute };
  let all: Record<string, number>[] = [{}];
  for (const [key, values] of Object.entries(fields)) {
    if (values) all = all.flatMap((each) => values.map((value) => ({ ...each, [key]: value })));
  }
  return all;
}

import { join, resolve } from "node:path";
import { EXIT } from "../../engine/stops.ts";
import { cronFiles } from "../../serve/export/cron.ts";
import { type Entry, entryFor, type PrintedFile } from "../../serve/export/entry.ts";
import { launchdFiles } from "../../serve/export/launchd.ts";
import type { SchedulerName } from "../../serve/export/schedulers.ts";
import { systemdFiles } from "../../serve/export/systemd.ts";
import { realMachine } from "../../serve/machine.ts";
import { servesAllProjects } from "../../serve/schedule/jobs.ts";
import { Scheduler } from "../../serve/schedule/scheduler.ts";
import { ServedProjects } from "../../serve/served-projects.ts";
import { type JobStatus, jobStatuses } from "../../serve/status.ts";
import { readableTracks } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { formatTime } from "../../system/duration.ts";
import { InputError } from "../../system/errors.ts";
import { writeAtomic } from "../../system/files.ts";
import { type CommonOptions, printWarnings, projectToRead } from "../context.ts";
import { printDocument, printJson, printProgress, printResult, table } from "../output/print.ts";

interface ScheduleOptions extends CommonOptions {
  print?: SchedulerName;
  out?: string;
}

const FORMATS: Record<
  SchedulerName,
  { files(entries: Entry[], folder?: string): PrintedFile[]; advice: string }
> = {
  cron: { files: cronFiles, advice: "Add the crontab's lines to yours, with `crontab -e`." },
  systemd: {
    files: systemdFiles,
    advice:
      "These files belong in ~/.config/systemd/user. Start each timer with `systemctl --user enable --now NAME.timer`.",
  },
  launchd: {
    files: launchdFiles,
    advice:
      "These files belong in ~/Library/LaunchAgents. Start each with `launchctl bootstrap gui/$UID FILE`.",
  },
};

const NOT_REGISTERED = "No job calls a model until `./loop projects add` registers a project.";

export async function schedule(options: ScheduleOptions): Promise<number> {
  const { print, json } = options;
  if (options.out && !print) {
    throw new InputError(
      "--out has nothing to write",
      "Add `--print cron`, `systemd` or `launchd`.",
    );
  }
  const now = clock.now();
  const served = new ServedProjects(await projectToRead(options), (text) => printWarnings([text]));
  await served.refresh(now);
  const agenda = served.agenda(now);

  if (!print) {
    const jobs = jobStatuses(new Scheduler(realMachine(served, () => {})), agenda);
    if (json) printJson({ jobs });
    else printResult(describeJobs(jobs));
    return EXIT.ok;
  }

  const delaysReviews = served.registries
    .flatMap(readableTracks)
    .some(({ settings }) => settings.coach_delay);
  const jobs = agenda.jobs.filter(({ name }) => name !== "coach" || delaysReviews);
  const folder = options.out && resolve(options.directory ?? ".", options.out);
  const entries = jobs.map((job) => entryFor(job, now));
  printOrWrite(FORMATS[print].files(entries, folder), folder, json);
  if (!json) {
    printProgress(FORMATS[print].advice);
    if (jobs.every(({ name }) => name === "signals")) printProgress(NOT_REGISTERED);
  }
  return EXIT.ok;
}

function printOrWrite(
  files: PrintedFile[],
  folder: string | undefined,
  json: boolean | undefined,
): void {
  if (folder) for (const { name, text } of files) writeAtomic(join(folder, name), text);

  if (json) printJson({ files, folder });
  else if (folder) for (const { name } of files) printResult(join(folder, name));
  else {
    const titled = ({ name, text }: PrintedFile): string =>
      files.length > 1 ? `# ${name}\n${text}` : text;
    printDocument(files.map(titled).join("\n"));
  }
}

export function describeJobs(jobs: JobStatus[]): string {
  const rows = jobs
    .filter(({ next_run_at, pid }) => next_run_at || pid)
    .map(({ job, project, schedule: when, next_run_at, pid }) => [
      job,
      servesAllProjects(job) ? "each registered one" : project,
      when,
      pid ? `running (pid ${pid})` : formatTime(Date.parse(next_run_at ?? "")),
    ]);
  const listing =
    rows.length > 0 ? table([["JOB", "PROJECT", "WHEN", "NEXT"], ...rows]) : "No job is scheduled.";
  return jobs.every(({ job }) => job === "signals") ? `${listing}\n${NOT_REGISTERED}` : listing;
}

import { EXIT } from "../../engine/stops.ts";
import { runDaemon } from "../../serve/daemon.ts";
import type { DaemonEvent } from "../../serve/machine.ts";
import { servesAllProjects } from "../../serve/schedule/jobs.ts";
import type { JobStatus } from "../../serve/status.ts";
import { clock } from "../../system/clock.ts";
import { type CommonOptions, projectToRead } from "../context.ts";
import { printJson, printProgress, printResult, type Tone } from "../output/print.ts";
import { abortOnSignals } from "../signals.ts";
import { describeJobs } from "./schedule.ts";

interface ServeOptions extends CommonOptions {
  port: number;
}

export async function serve(options: ServeOptions): Promise<number> {
  const { json, port } = options;
  const { signal } = abortOnSignals();
  const now = (): string => new Date(clock.now()).toISOString();

  const emit = (event: DaemonEvent): void => {
    const [text, tone] = lineFor(event);
    if (json) printJson({ ts: now(), ...event });
    else printProgress(`${now()} ${text}`, tone);
  };
  const onListening = (url: string, jobs: JobStatus[]): void => {
    if (json) printJson({ ts: now(), type: "listening", url, pid: process.pid, jobs });
    else {
      printResult(url);
      printProgress(describeJobs(jobs));
    }
  };

  const project = await projectToRead(options);
  const running = await runDaemon({ project, port, signal, emit, onListening });
  if (json) printJson({ ts: now(), type: "stopped", running });
  else {
    const jobs = running.map(({ job, pid }) => ` ${job} (pid ${pid}) goes on to its end.`);
    printProgress(`Stopped.${jobs.join("")}`);
  }
  return EXIT.ok;
}

function lineFor(event: DaemonEvent): [string, Tone] {
  if (event.type === "warning") return [`warning: ${event.message}`, "warn"];
  const job = servesAllProjects(event.job) ? event.job : `${event.job} in ${event.project}`;
  if (event.type === "job.start") return [`${job}: started (${event.trigger})`, "plain"];
  if (event.type === "job.put_off") return [`${job}: put off. ${event.reason}`, "warn"];
  if (event.exit_code === 0) return [`${job}: done`, "faint"];
  return [
    `${job}: ended with ${event.signal ?? `exit ${event.exit_code}`}. See ${event.log}`,
    "bad",
  ];
}

import type { ProcessIdentity } from "../../system/process/table.ts";
import { HOUR_MS } from "../../system/time-units.ts";
import {
  type JobRecord,
  mergeDue,
  normalizeRecord,
  type RunRequest,
  recordStart,
  reviewRequest,
  scheduledRequest,
} from "./due.ts";
import { argumentsOf, concurrencyGroupOf, type Job, keyOf, type Trigger } from "./jobs.ts";

export type JobRecords = Record<string, JobRecord>;

export interface Launch {
  job: Job;
  trigger: Trigger;
  args: string[];
}

/** The scheduler's I/O, which tests replace with a simulation. */
export interface Machine {
  readRecords(): JobRecords;
  writeRecords(records: JobRecords): void;
  /** Runs `work` while no other daemon does. */
  inTurn(work: () => void): void;
  isAlive(process: ProcessIdentity): boolean;
  /** Returning false postpones the job by an hour. */
  canAfford(job: Job): boolean;
  launch(launch: Launch): ProcessIdentity | undefined;
}

export interface Agenda {
  jobs: Job[];
  /** When the earliest delayed review is due. */
  reviewAt: number | undefined;
  now: number;
}

/** Starts what is due. It keeps no timers, so sleep and clock changes need no special case. */
export class Scheduler {
  private readonly machine: Machine;
  /** By job key. */
  private readonly requests = new Map<string, RunRequest>();
  private readonly postponedUntil = new Map<string, number>();

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** Requests an extra run. If the job is running, the extra run starts after that one ends. */
  request(job: Pick<Job, "name" | "root">, request: RunRequest): void {
    const earlier = this.requests.get(keyOf(job));
    const coversFrom = Math.min(request.coversFrom, earlier?.coversFrom ?? request.coversFrom);
    this.requests.set(keyOf(job), { ...request, coversFrom });
  }

  pass(agenda: Agenda): void {
    // Nearly every pass has nothing to do, and should take no lock and write nothing.
    if (!this.hasWork(agenda)) return;
    this.machine.inTurn(() => {
      const records = this.machine.readRecords();
      for (const job of agenda.jobs) {
        records[keyOf(job)] = normalizeRecord(agenda.now, records[keyOf(job)]);
      }
      this.machine.writeRecords(records);
      for (const { job, request } of this.dueJobs(agenda, records)) {
        if (this.isBusy(job, records)) continue;
        if (this.machine.canAfford(job)) this.start(job, request, records, agenda.now);
        else this.postponedUntil.set(keyOf(job), agenda.now + HOUR_MS);
      }
    });
  }

  /** When each job will run next, if at all. */
  nextRuns(agenda: Agenda): { job: Job; nextAt: number | undefined; record: JobRecord }[] {
    const records = this.machine.readRecords();
    return agenda.jobs.map((job) => {
      const record = normalizeRecord(agenda.now, records[keyOf(job)]);
      const times = this.requestsFor(job, record, agenda).map(({ at }) => at);
      const nextAt = times.length > 0 ? Math.max(agenda.now, Math.min(...times)) : undefined;
      return { job, nextAt, record };
    });
  }

  private hasWork(agenda: Agenda): boolean {
    const records = this.machine.readRecords();
    const needsRecord = (job: Job): boolean =>
      normalizeRecord(agenda.now, records[keyOf(job)]) !== records[keyOf(job)];
    return (
      agenda.jobs.some(needsRecord) ||
      this.dueJobs(agenda, records).some(({ job }) => !this.isBusy(job, records))
    );
  }

  /** Sorted by longest wait, so that no job starves in a shared concurrency group. */
  private dueJobs(agenda: Agenda, records: JobRecords): { job: Job; request: RunRequest }[] {
    return agenda.jobs
      .flatMap((job) => {
        const record = normalizeRecord(agenda.now, records[keyOf(job)]);
        const request = mergeDue(this.requestsFor(job, record, agenda), agenda.now);
        return request ? { job, request } : [];
      })
      .sort((a, b) => a.request.at - b.request.at);
  }

  private requestsFor(job: Job, record: JobRecord, { reviewAt }: Agenda): RunRequest[] {
    const review = job.name === "coach" && reviewAt ? reviewRequest(reviewAt, record) : undefined;
    const earliest = this.postponedUntil.get(keyOf(job)) ?? 0;
    return [this.requests.get(keyOf(job)), review, scheduledRequest(job, record)].flatMap(
      (request) => (request ? { ...request, at: Math.max(request.at, earliest) } : []),
    );
  }

  private isBusy(job: Job, records: JobRecords): boolean {
    return Object.values(records).some(
      ({ last }) =>
        last?.lane === concurrencyGroupOf(job) &&
        last.process &&
        this.machine.isAlive(last.process),
    );
  }

  private start(job: Job, request: RunRequest, records: JobRecords, now: number): void {
    const key = keyOf(job);
    const record = recordStart(
      normalizeRecord(now, records[key]),
      request,
      concurrencyGroupOf(job),
      now,
    );
    records[key] = record;
    // Saved first: a crash here may skip a run, but never repeats one.
    this.machine.writeRecords(records);
    this.requests.delete(key);
    this.postponedUntil.delete(key);

    const args = argumentsOf(job.name, now - request.coversFrom);
    const process = this.machine.launch({ job, trigger: request.trigger, args });
    if (record.last) record.last.process = process;
    this.machine.writeRecords(records);
  }
}

import type { ProcessIdentity } from "../../system/process/table.ts";
import { HOUR_MS } from "../../system/time-units.ts";
import {
  afterStart,
  type Call,
  type JobRecord,
  merged,
  recordAt,
  reviewCall,
  scheduledCall,
} from "./due.ts";
import { argumentsOf, concurrencyGroupOf, type Job, keyOf, type Trigger } from "./jobs.ts";

export type JobRecords = Record<string, JobRecord>;

export interface Launch {
  job: Job;
  trigger: Trigger;
  args: string[];
}

/** All that the scheduler touches. */
export interface Machine {
  readRecords(): JobRecords;
  writeRecords(records: JobRecords): void;
  /** Runs `work` while no other daemon does. */
  inTurn(work: () => void): void;
  isAlive(process: ProcessIdentity): boolean;
  /** False puts the job off, and it stays due. */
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
  private readonly requests = new Map<string, Call>();
  private readonly putOffUntil = new Map<string, number>();

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** Asks for a run beside the schedule. If the job is running, it follows that run. */
  request(job: Pick<Job, "name" | "root">, call: Call): void {
    const earlier = this.requests.get(keyOf(job));
    const coversFrom = Math.min(call.coversFrom, earlier?.coversFrom ?? call.coversFrom);
    this.requests.set(keyOf(job), { ...call, coversFrom });
  }

  pass(agenda: Agenda): void {
    // Nearly every pass has nothing to do, and should take no lock and write nothing.
    if (!this.hasWork(agenda)) return;
    this.machine.inTurn(() => {
      const records = this.machine.readRecords();
      for (const job of agenda.jobs) {
        records[keyOf(job)] = recordAt(agenda.now, records[keyOf(job)]);
      }
      this.machine.writeRecords(records);
      for (const { job, call } of this.dueJobs(agenda, records)) {
        if (this.isBusy(job, records)) continue;
        if (this.machine.canAfford(job)) this.start(job, call, records, agenda.now);
        else this.putOffUntil.set(keyOf(job), agenda.now + HOUR_MS);
      }
    });
  }

  /** When each job runs next, if anything calls for it. */
  outlook(agenda: Agenda): { job: Job; nextAt: number | undefined; record: JobRecord }[] {
    const records = this.machine.readRecords();
    return agenda.jobs.map((job) => {
      const record = recordAt(agenda.now, records[keyOf(job)]);
      const times = this.callsFor(job, record, agenda).map(({ at }) => at);
      const nextAt = times.length > 0 ? Math.max(agenda.now, Math.min(...times)) : undefined;
      return { job, nextAt, record };
    });
  }

  private hasWork(agenda: Agenda): boolean {
    const records = this.machine.readRecords();
    const needsRecord = (job: Job): boolean =>
      recordAt(agenda.now, records[keyOf(job)]) !== records[keyOf(job)];
    return (
      agenda.jobs.some(needsRecord) ||
      this.dueJobs(agenda, records).some(({ job }) => !this.isBusy(job, records))
    );
  }

  /** The one that has waited longest comes first, so that none starves in a shared lane. */
  private dueJobs(agenda: Agenda, records: JobRecords): { job: Job; call: Call }[] {
    return agenda.jobs
      .flatMap((job) => {
        const record = recordAt(agenda.now, records[keyOf(job)]);
        const call = merged(this.callsFor(job, record, agenda), agenda.now);
        return call ? { job, call } : [];
      })
      .sort((a, b) => a.call.at - b.call.at);
  }

  private callsFor(job: Job, record: JobRecord, { reviewAt }: Agenda): Call[] {
    const review = job.name === "coach" && reviewAt ? reviewCall(reviewAt, record) : undefined;
    const earliest = this.putOffUntil.get(keyOf(job)) ?? 0;
    return [this.requests.get(keyOf(job)), review, scheduledCall(job, record)].flatMap((call) =>
      call ? { ...call, at: Math.max(call.at, earliest) } : [],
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

  private start(job: Job, call: Call, records: JobRecords, now: number): void {
    const key = keyOf(job);
    const record = afterStart(recordAt(now, records[key]), call, concurrencyGroupOf(job), now);
    records[key] = record;
    // Saved first: a crash here may skip a run, but never repeats one.
    this.machine.writeRecords(records);
    this.requests.delete(key);
    this.putOffUntil.delete(key);

    const args = argumentsOf(job.name, now - call.coversFrom);
    const process = this.machine.launch({ job, trigger: call.trigger, args });
    if (record.last) record.last.process = process;
    this.machine.writeRecords(records);
  }
}

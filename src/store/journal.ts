import { readFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../system/errors.ts";
import {
  flushAll,
  isFile,
  listFolder,
  makeFolder,
  remove,
  statIfPresent,
  touch,
  writeAtomic,
  writeUnflushed,
} from "../system/files.ts";
import { RUN_MARK, TEMPORARY_FOLDER } from "../system/process/mark.ts";
import type { ProcessIdentity } from "../system/process/table.ts";
import { watchdog } from "../system/process/watchdog.ts";
import { redact } from "../system/redact.ts";
import type { Usage } from "./bus.ts";
import type { TrackPaths } from "./paths.ts";
import type { CheckOutputs, HeldReply } from "./progress.ts";
import { JOURNAL_ENTRY } from "./project.ts";
import type { Role, Spent } from "./settings/schema.ts";
import { latestVersion, saveVersion, versionLine } from "./versions-file.ts";

/** One call of an agent. The fields from `exitCode` on are there once it has ended. */
export interface CallEntry {
  number: number;
  role: Role;
  agent: string;
  /** The type of adapter that can read its output. */
  adapter: string;
  model: string | undefined;
  promptBytes: number;
  /** The name that its reply is saved under, so that no later attempt repeats the call. */
  once?: string | undefined;
  exitCode?: number;
  durationMs?: number;
  usage?: Usage;
  costUsd?: number;
  /** The kind of failure, if it failed. */
  failure?: string;
}

/** All that another process needs to close an attempt that died. */
export interface AttemptEntry {
  id: string;
  iteration: number;
  taskType: string;
  startedAt: string;
  /** The draft that the agent was asked for, and its hash if there already was such a file. */
  draft?: { file: string; before: string | undefined };
  /** The `protect` setting as the attempt began; the agent may have changed it since. */
  protect: string[];
  /** Further protected files, as absolute paths. */
  guarded: string[];
  task?: string | undefined;
  /** In a build. */
  phase?: string | undefined;
  /** The skills in its prompts, and the classes of failure that they were written for. */
  skills?: string[] | undefined;
  skillsFor?: string[] | undefined;
  calls: CallEntry[];
  /** What the parallel jobs that this attempt lands have spent. "Lane" is the stored name. */
  laneSpend?: Spent | undefined;
  held?: HeldReply;
  /** While a read-only role runs: the snapshot that the workspace must still match afterwards. */
  frozenAt?: string;
  /** Once checks have begun: what they had written before, and the snapshot that they began at. */
  checking?: { outputs: CheckOutputs; from: string };
}

export interface JournalEntry extends AttemptEntry {
  /** Where the repository or project was when this was written. It shows a later move. */
  base: string;
  /** The environment variable that marks this run's processes. */
  mark: string;
  temporaryFolder: string;
  watchdog: ProcessIdentity;
}

export const HEARTBEAT_MS = 500;

/** The folder that exists from the start of an attempt until its record is complete. */
export class Journal {
  readonly paths: TrackPaths;
  readonly entry: JournalEntry;
  private stopWatching: () => void = () => {};

  private constructor(paths: TrackPaths, entry: JournalEntry) {
    this.paths = paths;
    this.entry = entry;
  }

  /** Call `flush` afterwards, so that the journal survives a power cut. */
  static begin(paths: TrackPaths, attempt: AttemptEntry): Journal {
    const owner = {
      base: baseOf(paths),
      mark: `${RUN_MARK}=`,
      temporaryFolder: TEMPORARY_FOLDER,
      watchdog: watchdog.identity(),
    };
    const journal = new Journal(paths, { ...attempt, ...owner });
    remove(paths.journal);
    makeFolder(paths.journal);
    writeUnflushed(journal.file(JOURNAL_ENTRY), versionLine(journal.entry));
    journal.watch();
    return journal;
  }

  /** The journal of an attempt that has not been closed. */
  static find(paths: TrackPaths): Journal | undefined {
    const entry = latestVersion<JournalEntry>(join(paths.journal, JOURNAL_ENTRY));
    return entry && new Journal(paths, entry);
  }

  /** If the project was moved or copied after a crash, recovery must act on it where it is now. */
  relocated(): Journal {
    const [from, to] = [this.entry.base, baseOf(this.paths)].map((folder) =>
      JSON.stringify(folder).slice(0, -1),
    );
    if (from === to || !from || !to) return this;
    // The entry is rewritten last. After a crash here, its old `base` makes the next run do this again.
    const names = listFolder(this.paths.journal).filter((name) => name.endsWith(".json"));
    for (const file of [...names, JOURNAL_ENTRY].map((name) => this.file(name))) {
      const { atime, mtime } = statSync(file); // recovery reads from these when the agent stopped
      writeAtomic(
        file,
        readFileSync(file, "utf8")
          .replaceAll(`${from}/`, () => `${to}/`)
          .replaceAll(`${from}"`, () => `${to}"`),
      );
      utimesSync(file, atime, mtime);
    }
    return Journal.find(this.paths) ?? this;
  }

  file(name: string): string {
    return join(this.paths.journal, name);
  }

  get guardFile(): string {
    return this.file("guard.json");
  }

  /** The watchdog's report, if it got to write one. */
  get reportFile(): string {
    return this.file("watchdog.json");
  }

  get lastHeartbeatMs(): number {
    return statIfPresent(this.file(JOURNAL_ENTRY))?.mtimeMs ?? 0;
  }

  streamFile(call: CallEntry, stream: "stdout" | "stderr"): string {
    return this.file(`${call.number}.${stream}`);
  }

  promptOf(call: CallEntry): string {
    const file = this.file(`${call.number}.prompt`);
    return isFile(file) ? readFileSync(file, "utf8") : "";
  }

  addCall(
    call: Pick<CallEntry, "role" | "agent" | "adapter" | "model" | "once">,
    prompt: string,
  ): CallEntry {
    const added = {
      ...call,
      number: this.entry.calls.length + 1,
      promptBytes: Buffer.byteLength(prompt),
    };
    writeFileSync(this.file(`${added.number}.prompt`), redact(prompt));
    this.entry.calls.push(added);
    this.save();
    return added;
  }

  save(): void {
    saveVersion(this.file(JOURNAL_ENTRY), this.entry);
  }

  flush(): Promise<void> {
    const { journal, state, guardCopies } = this.paths;
    return flushAll([this.file(JOURNAL_ENTRY), journal, state, guardCopies]);
  }

  close(): void {
    // The rename ends the attempt in one step, however far the removal then gets.
    const closed = `${this.paths.journal}.closed`;
    remove(closed);
    renameSync(this.paths.journal, closed);
    this.stopWatching();
    remove(closed);
  }

  /** Leaves two ways to learn when the agent stopped: the watchdog's report, and a heartbeat. */
  private watch(): void {
    const withdraw = watchdog.requestReport({
      pathsFile: this.guardFile,
      reportFile: this.reportFile,
    });
    const beat = (): void => unlessMissing(() => touch(this.file(JOURNAL_ENTRY)));
    const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    this.stopWatching = () => {
      clearInterval(heartbeat);
      withdraw();
    };
  }
}

function baseOf({ project }: TrackPaths): string {
  return project.repository?.top ?? project.root;
}

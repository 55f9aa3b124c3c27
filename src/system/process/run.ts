// Runs agents and checks. Not execa or the like: those cannot follow descendants that leave their
// process group, or end them after trackloop itself is killed.

import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { AwakeTimer } from "../awake-time.ts";
import { errorMessage } from "../errors.ts";
import { environmentWithoutGit } from "../git.ts";
import { type Relocation, relocateEnvironment } from "../relocation.ts";
import { type Command, confine } from "../sandbox/confine.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import { MIB } from "../text.ts";
import { endFamily, type Family, familyMarked, findMembers, send } from "./family.ts";
import { RUN_MARK } from "./mark.ts";
import { OutputLog } from "./output-log.ts";
import { openPipe, type Pipe } from "./pipe.ts";
import { onEachScan } from "./scans.ts";
import { processTable } from "./table.ts";
import { watchdog } from "./watchdog.ts";

export interface ProcessRequest {
  argv: string[];
  cwd: string;
  /** Added to trackloop's environment. An undefined value removes a variable. */
  env: NodeJS.ProcessEnv;
  /** For a command in a private checkout: rewrites paths in the inherited environment. */
  relocation?: Relocation | undefined;
  /** Without it, the command runs unconfined. */
  sandbox?: SandboxPolicy | undefined;
  /** Without it, stdin is empty. */
  stdinFile?: string;
  stdoutFile: string;
  /** Without it, stderr goes with stdout, in the order written. */
  stderrFile?: string;
  timeoutMs: number;
  idleTimeoutMs?: number;
  /** Aborting it interrupts the process. */
  signal: AbortSignal;
  /** How long a process that has finished may take to exit. */
  lingerMs?: number | undefined;
  /** When the command must end, its first process gets a moment to wind the others down. */
  endsItsChildren?: boolean | undefined;
  /** Sees stdout unredacted, and says "finished" while the output so far holds a final result. */
  onStdout?: (bytes: Buffer) => "finished" | undefined;
  onStderr?: (bytes: Buffer) => undefined;
}

export type Ending =
  "exited" | "lingered" | "timeout" | "idle" | "flooded" | "interrupted" | "unstartable";

export interface ProcessResult {
  ending: Ending;
  /** As a shell gives it: 128 + the signal for a killed process, 127 if it could not start. */
  exitCode: number;
  durationMs: number;
}

export const OUTPUT_LIMIT = 1024 * MIB;
const LINGER_MS = 5000;
const WIND_DOWN_MS = 2500;

let started = 0;

/** Runs a command in a session of its own. When this returns, none of its processes is left. */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  const { argv, cwd, relocation, sandbox } = request;
  const inherited = relocateEnvironment(environmentWithoutGit(), relocation);
  for (const name of sandbox?.withheld ?? []) inherited[name] = undefined;
  const command = { argv, env: { ...inherited, PWD: cwd, ...request.env }, depth: 0 };
  if (!sandbox) return supervise(request, command);

  const confined = await confine(command, cwd, sandbox);
  return supervise(request, confined).finally(confined.close);
}

async function supervise(request: ProcessRequest, command: Command): Promise<ProcessResult> {
  const supervision = new Supervision(request, command);
  try {
    return await supervision.run();
  } finally {
    supervision.close();
  }
}

class Supervision {
  private readonly request: ProcessRequest;
  private readonly command: Command;
  private readonly id = String(++started);
  private readonly family: Family = familyMarked(`${RUN_MARK}=${this.id}\0`);
  private readonly streams: { pipe: Pipe; log: OutputLog }[] = [];
  private readonly timers = new Map<Ending, AwakeTimer>();
  private end: (ending: Ending) => void = () => {};
  private readonly ended = new Promise<Ending>((resolve) => {
    this.end = resolve;
  });
  private readonly interrupt = (): void => this.end("interrupted");
  private stopScanning = (): void => {};
  private child: ChildProcess | undefined;
  private exitCode = 127;
  private outputBytes = 0;
  /** An error in trackloop itself, such as a full disk. Thrown once the processes are gone. */
  private fault: unknown;

  constructor(request: ProcessRequest, command: Command) {
    this.request = request;
    this.command = command;
  }

  async run(): Promise<ProcessResult> {
    const { signal, timeoutMs, idleTimeoutMs } = this.request;
    const began = performance.now();
    signal.throwIfAborted();
    signal.addEventListener("abort", this.interrupt);
    watchdog.start();
    const exited = this.start();
    this.endAfter(timeoutMs, "timeout");
    if (idleTimeoutMs) this.endAfter(idleTimeoutMs, "idle");

    const ending = await this.ended;
    const durationMs = Math.round(performance.now() - began);
    if (this.request.endsItsChildren && this.askFirstProcessToEnd()) {
      await Promise.race([exited, sleep(WIND_DOWN_MS, undefined, { ref: false })]);
    }
    await endFamily(this.family);
    await exited;
    return { ending, exitCode: this.exitCode, durationMs };
  }

  close(): void {
    this.request.signal.removeEventListener("abort", this.interrupt);
    this.stopScanning();
    watchdog.forget(this.family);
    for (const { pipe } of this.streams) pipe.close();
    for (const timer of this.timers.values()) timer.clear();
    for (const { log } of this.streams) log.close();
    if (this.fault) throw this.fault;
  }

  /** Resolves when the first process has exited. */
  private start(): Promise<void> {
    const { stdoutFile, stderrFile, onStdout, onStderr } = this.request;
    const stdout = this.openStream(stdoutFile, (bytes) =>
      this.setFinished(onStdout?.(bytes) === "finished"),
    );
    const stderr = stderrFile ? this.openStream(stderrFile, (bytes) => onStderr?.(bytes)) : stdout;
    this.family.outputs = [stdout.pipe.name, stderr.pipe.name];
    this.family.since = processTable.find(process.pid)?.start ?? 0;

    return new Promise((resolve) => {
      const unstartable = (error: unknown): void => {
        this.end("unstartable");
        resolve();
        this.guarded(() => stderr.log.write(Buffer.from(`${errorMessage(error)}\n`)));
      };
      try {
        const child = this.spawn(stdout.pipe, stderr.pipe).once("error", unstartable);
        child.once("exit", (code, signal) => {
          this.exitCode = code ?? 128 + (signal ? constants.signals[signal] : 0);
          this.end("exited");
          resolve();
        });
        this.child = child;
        if (child.pid) this.follow(child.pid);
      } catch (error) {
        unstartable(error);
      }
    });
  }

  private spawn(stdout: Pipe, stderr: Pipe): ChildProcess {
    const { cwd, stdinFile } = this.request;
    const { argv, env } = this.command;
    const stdin = openSync(stdinFile ?? "/dev/null", "r");
    try {
      return spawn(argv[0] ?? "", argv.slice(1), {
        cwd,
        env: { ...env, [RUN_MARK]: this.id },
        detached: true, // a new session has no terminal, so opening /dev/tty fails at once
        stdio: [stdin, stdout.writeEnd, stderr.writeEnd],
      });
    } finally {
      closeSync(stdin);
    }
  }

  /** In a sandbox, the command's first process is below the sandbox's own. */
  private askFirstProcessToEnd(): boolean {
    const { child } = this;
    let pid = child?.exitCode === null && child.signalCode === null ? child.pid : undefined;
    for (let level = 0; pid && level < this.command.depth; level++) {
      pid = processTable.list().find(({ parent }) => parent === pid)?.pid;
    }
    if (pid) send(pid, "SIGTERM");
    return pid !== undefined;
  }

  /** Scans for descendants regularly, and tells the watchdog about them. */
  private follow(pid: number): void {
    this.family.sessions = [pid];
    this.family.since = processTable.find(pid)?.start ?? this.family.since;
    watchdog.watch(this.family);
    this.stopScanning = onEachScan((processes) =>
      this.guarded(() => {
        findMembers(this.family, processes);
        watchdog.watch(this.family);
      }),
    );
  }

  private openStream(
    file: string,
    listen: (bytes: Buffer) => void,
  ): { pipe: Pipe; log: OutputLog } {
    const log = new OutputLog(file);
    const receive = (bytes: Buffer): void => {
      this.outputBytes += bytes.length;
      if (this.outputBytes > OUTPUT_LIMIT) {
        this.end("flooded");
        return;
      }
      this.timers.get("idle")?.restart();
      log.write(bytes);
      listen(bytes);
    };
    const stream = { pipe: openPipe((bytes) => this.guarded(() => receive(bytes))), log };
    this.streams.push(stream);
    return stream;
  }

  /** A process that has given its result gets a short time to exit, unless it takes up work again. */
  private setFinished(isFinished: boolean): void {
    const lingering = this.timers.get("lingered");
    if (isFinished && !lingering) this.endAfter(this.request.lingerMs ?? LINGER_MS, "lingered");
    if (!isFinished && lingering) {
      lingering.clear();
      this.timers.delete("lingered");
    }
  }

  private endAfter(ms: number, ending: Ending): void {
    const expire = (): void => this.end(this.timers.has("lingered") ? "lingered" : ending);
    this.timers.set(ending, new AwakeTimer(ms, expire));
  }

  private guarded(action: () => void): void {
    if (this.fault) return;
    try {
      action();
    } catch (error) {
      this.fault = error;
      this.end("interrupted");
    }
  }
}

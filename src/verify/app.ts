// Starts the user's app, waits until it is up, and stops it after some work.

import { setTimeout as sleep } from "node:timers/promises";
import { awakeTime } from "../system/awake-time.ts";
import { formatDuration } from "../system/duration.ts";
import { errorMessage } from "../system/errors.ts";
import { type ProcessResult, runProcess } from "../system/process/run.ts";
import { type Relocation, relocate } from "../system/relocation.ts";
import type { SandboxPolicy } from "../system/sandbox/policy.ts";
import { SH } from "../system/shell.ts";
import { DAY_MS } from "../system/time-units.ts";

export const START_TIMEOUT_MS = 60_000;
const POLL_MS = 200;
const REQUEST_TIMEOUT_MS = 5000;
/** Only a backstop: the probe and the work have much shorter time limits of their own. */
const LIFETIME_MS = DAY_MS;

export interface App {
  start: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  relocation?: Relocation | undefined;
  sandbox?: SandboxPolicy | undefined;
  outputFile: string;
  /** How long the app may take to come up. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface ProbeResult {
  passed: boolean;
  detail: string;
}

export interface NotStarted extends ProbeResult {
  passed: false;
  cause: "address taken" | "ended" | "no answer";
}

type Start = (ProbeResult & { passed: true }) | NotStarted;

interface UrlProbe {
  url: string;
  accepts(status: number): boolean;
}

/** Accepts a 404 or a 500, which show that the app is up, but not a proxy's 502 and above. */
export function anyAnswerFrom(url: string): UrlProbe {
  return { url, accepts: (status) => status < 502 };
}

/** Calls `work` even if the app did not come up, and passes it the result of the start. */
export async function withApp<T>(
  app: App,
  readiness: UrlProbe | (() => Promise<ProbeResult>),
  work: (start: Start) => Promise<T>,
): Promise<T> {
  const probe = "url" in readiness ? () => probeUrl(readiness) : readiness;
  // Otherwise another server on that port would be mistaken for the app.
  if ("url" in readiness && (await probe()).passed) {
    const detail = `${readiness.url} answered before the app was started. Stop what is running there.`;
    return work({ passed: false, cause: "address taken", detail });
  }

  const stopping = new AbortController();
  let ended: ProcessResult | undefined;
  const running = runProcess({
    argv: [SH, "-c", relocate(app.start, app.relocation)],
    relocation: app.relocation,
    sandbox: app.sandbox,
    cwd: app.cwd,
    env: app.env,
    stdoutFile: app.outputFile,
    timeoutMs: LIFETIME_MS,
    signal: stopping.signal,
  }).then((result) => {
    ended = result;
  });
  // A failure is rethrown by the `await` in the `finally` block.
  running.catch(() => {});

  try {
    return await work(await untilUp(app, probe, () => ended));
  } finally {
    stopping.abort();
    await running;
  }
}

async function untilUp(
  { timeoutMs, signal }: App,
  probe: () => Promise<ProbeResult>,
  ending: () => ProcessResult | undefined,
): Promise<Start> {
  const deadline = awakeTime() + timeoutMs;
  for (;;) {
    await sleep(POLL_MS);
    signal.throwIfAborted();
    const { passed, detail } = await probe();
    const ended = ending();
    if (ended) {
      return {
        passed: false,
        cause: "ended",
        detail: `The app ended with exit code ${ended.exitCode}. It must stay in the foreground until it is stopped.`,
      };
    }
    if (passed) return { passed, detail };
    if (awakeTime() > deadline) {
      return {
        passed,
        cause: "no answer",
        detail: `The probe did not pass within ${formatDuration(timeoutMs)}: ${detail}`,
      };
    }
  }
}

async function probeUrl({ url, accepts }: UrlProbe): Promise<ProbeResult> {
  const { status, detail } = await get(url, AbortSignal.timeout(REQUEST_TIMEOUT_MS));
  return { passed: status !== undefined && accepts(status), detail };
}

export interface Answer {
  /** Undefined if the request got no response. */
  status?: number;
  detail: string;
}

/** One GET. No redirect is followed, and the body is not read. */
export async function get(url: string, signal: AbortSignal, accept = "*/*"): Promise<Answer> {
  try {
    const response = await fetch(url, { signal, redirect: "manual", headers: { accept } });
    await response.body?.cancel();
    return { status: response.status, detail: `${url} answered ${response.status}` };
  } catch (error) {
    return { detail: `${url} did not answer: ${errorMessage((error as Error).cause ?? error)}` };
  }
}

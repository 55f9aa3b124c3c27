// Starts the user's app, waits until it is up, and stops it after some work.

import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../system/duration.ts";
import { errorMessage } from "../system/errors.ts";
import { type ProcessResult, runProcess } from "../system/process/run.ts";
import { type Relocation, relocate } from "../system/relocation.ts";
import { SH } from "../system/shell.ts";
import { DAY_MS } from "../system/time-units.ts";

export const START_TIMEOUT_MS = 60_000;
const POLL_MS = 200;
const REQUEST_TIMEOUT_MS = 5000;
/** The probe and the work have limits of their own, and end the app long before this. */
const LIFETIME_MS = DAY_MS;

export interface App {
  start: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  relocation?: Relocation | undefined;
  outputFile: string;
  /** How long it may take to come up. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Probing {
  passed: boolean;
  /** What the probe saw. */
  said: string;
}

export interface NotStarted extends Probing {
  passed: false;
  cause: "address taken" | "ended" | "no answer";
}

type Start = (Probing & { passed: true }) | NotStarted;

interface UrlProbe {
  url: string;
  accepts(status: number): boolean;
}

/**
 * An app is up even if this one page is missing or broken, but not while a gateway waits for it.
 */
export function anyAnswerFrom(url: string): UrlProbe {
  return { url, accepts: (status) => status < 502 };
}

/** `work` runs whether or not the app came up, and is told which. */
export async function withApp<T>(
  app: App,
  readiness: UrlProbe | (() => Promise<Probing>),
  work: (start: Start) => Promise<T>,
): Promise<T> {
  const probe = "url" in readiness ? () => probeUrl(readiness) : readiness;
  // Otherwise whatever already has the port would pass for the app.
  if ("url" in readiness && (await probe()).passed) {
    const said = `${readiness.url} answered before the app was started. Stop what is running there.`;
    return work({ passed: false, cause: "address taken", said });
  }

  const stopping = new AbortController();
  let ended: ProcessResult | undefined;
  const running = runProcess({
    argv: [SH, "-c", relocate(app.start, app.relocation)],
    relocation: app.relocation,
    cwd: app.cwd,
    env: app.env,
    stdoutFile: app.outputFile,
    timeoutMs: LIFETIME_MS,
    signal: stopping.signal,
  }).then((result) => {
    ended = result;
  });
  running.catch(() => {}); // it is thrown below, once the work is over

  try {
    return await work(await untilUp(app, probe, () => ended));
  } finally {
    stopping.abort();
    await running;
  }
}

async function untilUp(
  { timeoutMs, signal }: App,
  probe: () => Promise<Probing>,
  ending: () => ProcessResult | undefined,
): Promise<Start> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    await sleep(POLL_MS);
    signal.throwIfAborted();
    const { passed, said } = await probe();
    const ended = ending();
    if (ended) {
      return {
        passed: false,
        cause: "ended",
        said: `The app ended with exit code ${ended.exitCode}. It must stay in the foreground until it is stopped.`,
      };
    }
    if (passed) return { passed, said };
    if (Date.now() > deadline) {
      return {
        passed,
        cause: "no answer",
        said: `The probe did not pass within ${formatDuration(timeoutMs)}: ${said}`,
      };
    }
  }
}

async function probeUrl({ url, accepts }: UrlProbe): Promise<Probing> {
  const { status, said } = await get(url, AbortSignal.timeout(REQUEST_TIMEOUT_MS));
  return { passed: status !== undefined && accepts(status), said };
}

export interface Answer {
  /** None if nothing answered. */
  status?: number;
  said: string;
}

/** One GET. No redirect is followed, and the body is not read. */
export async function get(url: string, signal: AbortSignal, accept = "*/*"): Promise<Answer> {
  try {
    const response = await fetch(url, { signal, redirect: "manual", headers: { accept } });
    await response.body?.cancel();
    return { status: response.status, said: `${url} answered ${response.status}` };
  } catch (error) {
    return { said: `${url} did not answer: ${errorMessage((error as Error).cause ?? error)}` };
  }
}

// The smoke test: start the app, probe it until it answers, and stop it.

import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { plainCheck } from "../store/settings/resolve.ts";
import type { Smoke } from "../store/settings/schema.ts";
import { redact } from "../system/redact.ts";
import { isWebAddress } from "../system/web-address.ts";
import { type ProbeResult, START_TIMEOUT_MS, withApp } from "./app.ts";
import {
  type CheckContext,
  type CheckResult,
  excerptOf,
  resultInWords,
  runCheck,
} from "./checks.ts";

/** The result's output file holds the app's output, followed by the probe's result. */
export async function runSmoke(smoke: Smoke, context: CheckContext): Promise<CheckResult> {
  const check = {
    name: "smoke",
    run: smoke.start,
    timeoutMs: smoke.timeout ?? START_TIMEOUT_MS,
    retries: 0,
  };
  const outputFile = join(context.outputFolder, `smoke-${randomUUID()}`);
  const began = Date.now();
  context.onStart?.(check);

  const { start, probe } = smoke;
  const app = { ...context, start, outputFile, timeoutMs: check.timeoutMs };
  const readiness = isWebAddress(probe)
    ? { url: probe, accepts: (status: number) => status < 400 }
    : () => probeWith(probe, context, check.timeoutMs);
  const { passed, detail } = await withApp(app, readiness, async (started) => started);
  appendFileSync(outputFile, `\n${redact(detail)}\n`);

  const result: CheckResult = {
    check,
    passed,
    flaky: false,
    ending: "exited",
    exitCode: passed ? 0 : 1,
    durationMs: Date.now() - began,
    outputFile,
  };
  await context.onResult?.(result);
  return result;
}

async function probeWith(
  command: string,
  context: CheckContext,
  timeoutMs: number,
): Promise<ProbeResult> {
  const result = await runCheck({ ...plainCheck(command), timeoutMs }, context);
  return {
    passed: result.passed,
    detail: `${command} ${resultInWords(result)}. ${excerptOf(result)}`.trim(),
  };
}

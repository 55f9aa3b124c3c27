// The smoke test: start the app, probe it until it answers, and stop it.

import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { plainCheck } from "../store/settings/resolve.ts";
import type { Smoke } from "../store/settings/schema.ts";
import { redact } from "../system/redact.ts";
import { SH, shellLine } from "../system/shell.ts";
import { isWebAddress } from "../system/web-address.ts";
import { type ProbeResult, START_TIMEOUT_MS, withApp } from "./app.ts";
import {
  type CheckContext,
  type CheckResult,
  excerptOf,
  policyFor,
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
  const sandbox = policyFor({}, context);
  if (sandbox && sandbox.network !== true) {
    const result = { ...(await runCheck({ ...check, run: asOneCommand(smoke) }, context)), check };
    await context.onResult?.(result);
    return result;
  }
  const app = { ...context, sandbox, start, outputFile, timeoutMs: check.timeoutMs };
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

/** A sandbox with no network has a loopback of its own, so the probe must run in the same one. */
function asOneCommand({ start, probe }: Smoke): string {
  const fetches = `fetch(process.argv[1], { redirect: "manual" }).then(({ status }) => process.exit(+(status >= 400)), () => process.exit(1))`;
  const probing = isWebAddress(probe)
    ? [process.execPath, "-e", fetches, probe]
    : [SH, "-c", probe];
  return `${shellLine([SH, "-c", start])} & app=$!
until ${shellLine(probing)}; do
  kill -0 $app 2>/dev/null || { echo "The app ended. It must stay in the foreground."; exit 1; }
  sleep 0.2
done`;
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

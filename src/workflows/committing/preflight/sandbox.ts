// Whether the sandbox works here: on this system, and for this track's checks and hooks.

import { join } from "node:path";
import { sandboxRules } from "../../../store/settings/sandbox.ts";
import type { Track } from "../../../store/track.ts";
import { remove } from "../../../system/files.ts";
import { runProcess } from "../../../system/process/run.ts";
import { makeTemporaryFolder } from "../../../system/process/temporary.ts";
import { mechanism, missingMechanism } from "../../../system/sandbox/confine.ts";
import { findProgram } from "../../../system/shell.ts";
import { KIB, oneLine, readTail } from "../../../system/text.ts";
import { MINUTE_MS } from "../../../system/time-units.ts";
import { JudgeCheckout } from "../../../verify/checkout/judge-checkout.ts";
import { requiresSandbox, sandboxOf } from "../../../workspace/sandbox/choice.ts";
import { policyIn } from "../../../workspace/sandbox/sandbox.ts";
import type { Fault } from "./trial-checkout.ts";

export const WITHOUT_SANDBOX = "`sandbox: false` runs without one.";

/** Undefined if the system has the sandbox's program. */
export function missingSandbox(): Fault | undefined {
  if (mechanism && findProgram(mechanism.program, "/")) return undefined;
  return { cause: `${missingMechanism()}.`, remedy: mechanism?.remedy ?? "" };
}

/** What rules the sandbox out before anything is tried. */
export function sandboxObstacle(track: Track): Fault | undefined {
  if (!mechanism || missingSandbox()) return missingSandbox();
  if (track.settings.isolate === false) {
    return {
      cause: "it needs a private checkout, and `isolate` is off.",
      remedy: "Leave `isolate` out.",
    };
  }
  return mechanism.isTested || requiresSandbox(track)
    ? undefined
    : { cause: `${mechanism.name} is untested.`, remedy: "`sandbox: true` tries it." };
}

/** The track, with the sandbox on. */
export function confined(track: Track): Track {
  return {
    ...track,
    settings: { ...track.settings, sandbox: sandboxRules(track.settings.sandbox) },
  };
}

/** Runs `git status` in a private checkout, inside the sandbox. */
export async function tryGitInSandbox(
  track: Track,
  head: string,
  signal: AbortSignal,
): Promise<Fault | undefined> {
  const sandbox = sandboxOf(confined(track));
  const folder = makeTemporaryFolder("trial");
  const stdoutFile = join(folder, "output");
  const { exitCode } = await JudgeCheckout.use(track, async ({ checkout }) => {
    await checkout.switchTo({ head });
    return runProcess({
      argv: ["git", "status", "--short", "--untracked-files=no"],
      sandbox: sandbox && policyIn(sandbox, checkout.top, "write"),
      ...{ cwd: checkout.root, env: {}, stdoutFile, signal, timeoutMs: 5 * MINUTE_MS },
    });
  });
  const said = oneLine(readTail(stdoutFile, KIB), 400);
  remove(folder);
  signal.throwIfAborted();
  if (exitCode === 0) return undefined;
  return said.startsWith("bwrap:") || said.startsWith("sandbox-exec:")
    ? { cause: `${mechanism?.name} does not start: ${said}`, remedy: mechanism?.remedy ?? "" }
    : {
        cause: `\`git status\` fails inside it: ${said}`,
        remedy: "List what git needs under `sandbox.read`.",
      };
}

/** One line, for the start of a run and for `doctor`. */
export function describeSandbox({ settings }: Track): string {
  const { network } = sandboxRules(settings.sandbox);
  const reach = Array.isArray(network)
    ? `can reach only ${[...network, "the agent's own API"].join(", ")}`
    : network
      ? "can use the network"
      : "have no network, so no hosted model can be reached";
  return `Agents and checks run in a sandbox (${mechanism?.name}). They write only to their checkout, and ${reach}.`;
}

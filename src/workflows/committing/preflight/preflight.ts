// Finds out, before any paid call, whether a commit can be made, and whether the track's checks can
// pass in a private checkout.

import { join } from "node:path";
import type { Run } from "../../../attempt/run.ts";
import { jobsOf } from "../../../store/jobs.ts";
import type { Track } from "../../../store/track.ts";
import { atPlace, InputError } from "../../../system/errors.ts";
import { readJson, writeJson } from "../../../system/files.ts";
import { hashOf } from "../../../system/hash.ts";
import { untrackedIn } from "../../../workspace/checkout/checkout.ts";
import { pathsToCopy } from "../../../workspace/checkout/dependencies.ts";
import { commitAsUser } from "../../../workspace/commit.ts";
import { tipOf } from "../../../workspace/landing/obstacles.ts";
import { noteSandboxTrial, requiresSandbox, sandboxOf } from "../../../workspace/sandbox/choice.ts";
import { withTestCommand } from "../baseline.ts";
import { repositoryOf, usesOwnBranch } from "../repository.ts";
import { canaryWarning } from "./canary.ts";
import { examineHooks, type HooksFound } from "./hooks.ts";
import { confined, sandboxObstacle, tryGitInSandbox, WITHOUT_SANDBOX } from "./sandbox.ts";
import { type Fault, tryPrivateCheckout } from "./trial-checkout.ts";

export interface Readiness {
  /** The agent gets a private checkout. */
  isPrivate: boolean;
  isSandboxed: boolean;
  hooksInPlace?: boolean | undefined;
}

export type PreflightRun = Pick<Run, "emit" | "signal" | "preflight">;

/** What earlier preflights found. Each key is a hash of everything that the result depends on. */
interface Found {
  checkout?: { key: string; fault?: Fault | undefined };
  hooks?: HooksFound | undefined;
  /** The same two, inside the sandbox. */
  sandbox?: Found["checkout"];
  hooksInSandbox?: HooksFound | undefined;
}

const HOOKS_NEED_FOLDER: Fault = {
  cause: "your git hooks pass in your folder, but not in a private checkout.",
  remedy: "List the ignored files that they need under `copy`, or set `setup` or `build`.",
};

/** Only `isolate: auto` may fall back to working in place. */
function isolationOf(track: Track): "required" | "preferred" | "none" {
  const { isolate, sandbox, workflow, parallel } = track.settings;
  if (isolate === true || usesOwnBranch(track) || requiresSandbox(track)) return "required";
  if (isolate === "auto") return "preferred";
  if (workflow === "tasks" && parallel > 1) return "required";
  return sandbox && !sandboxObstacle(track) ? "preferred" : "none";
}

interface Examination {
  run: PreflightRun;
  head: string;
  found: Found;
}

/**
 * Throws an InputError for a fault that would stop every task from landing. `beforeInPlace` is called
 * once it is settled that the work is done in place. `isAfresh` ignores what was found before.
 */
export async function preflight(
  given: Track,
  run: PreflightRun,
  beforeInPlace: () => Promise<void>,
  isAfresh = false,
): Promise<Readiness> {
  const track = given.settings.workflow === "tasks" ? given : withTestCommand(given);
  const { paths, settings } = track;
  const repository = repositoryOf(track);
  const hasJobs = settings.workflow === "tasks" && jobsOf(paths).length > 0;
  const file = join(paths.state, "preflight.json");
  const found: Found = (!isAfresh && readJson<Found>(file)) || {};
  const head =
    (await tipOf(repository, paths.checkoutRecord?.branch)) ??
    (await tipOf(repository, undefined)) ??
    "";

  const isSettled = isolationOf(track) === "none" && !settings.sandbox && !hasJobs;
  if (isSettled) await beforeInPlace();
  await commitAsUser(repository, { tree: `${head}^{tree}`, message: "Preflight" }, run.signal);
  if (hasJobs) return { isPrivate: true, isSandboxed: sandboxOf(track) !== undefined };

  const examination = { run, head, found };
  const fault = settings.sandbox ? await examineSandbox(track, examination) : undefined;
  const isSandboxed = !!settings.sandbox && !fault;
  if (fault && !fault.inSandbox) giveUpSandbox(track, run, fault);
  // Trying again without the sandbox shows whether a failure was its doing.
  const readiness = isSandboxed
    ? { isPrivate: true }
    : await examineUnconfined(track, examination, isSettled ? async () => {} : beforeInPlace);
  if (fault?.inSandbox) {
    const isItsDoing = !found.checkout?.fault && !found.hooks?.inPlace;
    const cause = isItsDoing ? fault.inSandbox : "it needs a private checkout.";
    giveUpSandbox(track, run, { cause, remedy: isItsDoing ? ALLOW_MORE : "" });
  }
  if (!isAfresh) {
    if (settings.preflight) writeJson(file, found);
    noteSandboxTrial(paths, isSandboxed);
  }
  return { ...readiness, isSandboxed };
}

const ALLOW_MORE =
  "Allow what it needs with `sandbox.write`, `sandbox.read`, `sandbox.env` or `sandbox.network`.";

/** Only `sandbox: auto` may go on without it. */
function giveUpSandbox(track: Track, { emit }: PreflightRun, { cause, remedy }: Fault): void {
  if (requiresSandbox(track)) {
    throw new InputError(
      `the sandbox cannot work: ${cause}`,
      `${remedy} ${WITHOUT_SANDBOX}`,
      track.placeOf("sandbox"),
    );
  }
  emit({ type: "notice", message: `No sandbox, because ${cause} ${remedy}`.trim() });
}

/** Tries git, the checks and the hooks inside the sandbox. */
async function examineSandbox(
  given: Track,
  { run, head, found }: Examination,
): Promise<Fault | undefined> {
  const obstacle = sandboxObstacle(given) ?? (await tryGitInSandbox(given, head, run.signal));
  if (obstacle || !given.settings.preflight) return obstacle;
  const track = confined(given);
  found.sandbox = await examineCheckout(track, run, head, found.sandbox);
  if (found.sandbox.fault) return found.sandbox.fault;
  try {
    found.hooksInSandbox = await examineHooks(track, run, head, found.hooksInSandbox, false);
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      cause: error.message,
      remedy: error.remedy,
      inSandbox: `inside it, but not outside, ${error.message}`,
    };
  }
}

async function examineUnconfined(
  given: Track,
  { run, head, found }: Examination,
  beforeInPlace: () => Promise<void>,
): Promise<Omit<Readiness, "isSandboxed">> {
  const isolation = isolationOf(given);
  const track = { ...given, settings: { ...given.settings, sandbox: false } };
  const { settings } = track;
  let isPrivate = isolation !== "none";
  if (!isPrivate) await beforeInPlace();
  if (!settings.preflight) return { isPrivate };

  const fallBack = async ({ cause, remedy }: Fault): Promise<void> => {
    if (isolation === "required") throw new InputError(cause, remedy);
    const isParallel = settings.parallel > 1 && settings.workflow === "tasks";
    const message = `Working in your own folder${isParallel ? ", one task at a time" : ""}, because ${cause}\n${remedy}`;
    run.emit({ type: "warning", message });
    isPrivate = false;
    await beforeInPlace();
  };
  if (isPrivate) {
    found.checkout = await examineCheckout(track, run, head, found.checkout);
    if (found.checkout.fault) await fallBack(found.checkout.fault);
  }
  found.hooks = await examineHooks(track, run, head, found.hooks, isolation !== "required");
  if (found.hooks?.inPlace && isPrivate) await fallBack(HOOKS_NEED_FOLDER);
  return { isPrivate, hooksInPlace: found.hooks?.inPlace || undefined };
}

async function examineCheckout(
  track: Track,
  run: PreflightRun,
  head: string,
  earlier: Found["checkout"],
): Promise<NonNullable<Found["checkout"]>> {
  const { checks, setup, build, copy, sandbox } = track.settings;
  const settingsKey = hashOf([
    track.project.root,
    checks,
    setup,
    build,
    copy,
    ...(sandbox ? [sandbox] : []),
  ]);
  // An earlier pass is reused while the branch is where the last run left it. An earlier failure is
  // reused for the day, unless the user's untracked files change.
  const { baseline } = track.progress;
  const isAsLeft = baseline?.head === head && baseline.red.length === 0;
  if (earlier?.key === settingsKey && isAsLeft) return earlier;
  const untracked = await untrackedIn({ cwd: repositoryOf(track).top });
  const faultKey = hashOf([settingsKey, untracked, new Date().toDateString()]);
  if (earlier?.key === faultKey) return earlier;

  for (const pattern of copy.filter((each) => pathsToCopy(track.project, each).length === 0)) {
    const message = `"${pattern}", under \`copy\`, matches nothing in this repository.`;
    run.emit({ type: "warning", message: atPlace(message, track.placeOf("copy")) });
  }
  const fault = await tryPrivateCheckout(track, run, head);
  if (fault) return { key: faultKey, fault };
  const warning = earlier?.key !== settingsKey && (await canaryWarning(track, run, head));
  if (warning) run.emit({ type: "warning", message: warning });
  return { key: settingsKey };
}

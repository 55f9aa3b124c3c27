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
import { withTestCommand } from "../baseline.ts";
import { repositoryOf, usesOwnBranch } from "../repository.ts";
import { canaryWarning } from "./canary.ts";
import { examineHooks, type HooksFound } from "./hooks.ts";
import { type Fault, tryPrivateCheckout } from "./trial-checkout.ts";

export interface Readiness {
  /** The agent gets a private checkout. */
  isPrivate: boolean;
  hooksInPlace?: boolean | undefined;
}

export type PreflightRun = Pick<Run, "emit" | "signal" | "preflight">;

/** What earlier preflights found. Each key is a hash of everything that the result depends on. */
interface Found {
  checkout?: { key: string; fault?: Fault | undefined };
  hooks?: HooksFound | undefined;
}

const HOOKS_NEED_FOLDER: Fault = {
  cause: "your git hooks pass in your folder, but not in a private checkout.",
  remedy: "List the ignored files that they need under `copy`, or set `setup` or `build`.",
};

/** Only `isolate: auto` may fall back to working in place. */
function isolationOf(track: Track): "required" | "preferred" | "none" {
  const { isolate, workflow, parallel } = track.settings;
  if (isolate === true || usesOwnBranch(track)) return "required";
  if (isolate === "auto") return "preferred";
  return workflow === "tasks" && parallel > 1 ? "required" : "none";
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
  const isolation = isolationOf(track);
  const hasJobs = settings.workflow === "tasks" && jobsOf(paths).length > 0;
  const file = join(paths.state, "preflight.json");
  const found: Found = (!isAfresh && readJson<Found>(file)) || {};
  const head =
    (await tipOf(repository, paths.checkoutRecord?.branch)) ??
    (await tipOf(repository, undefined)) ??
    "";

  if (isolation === "none" && !hasJobs) await beforeInPlace();
  await commitAsUser(repository, { tree: `${head}^{tree}`, message: "Preflight" }, run.signal);
  let isPrivate = isolation !== "none" || hasJobs;
  if (!settings.preflight || hasJobs) return { isPrivate };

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
  if (!isAfresh) writeJson(file, found);
  return { isPrivate, hooksInPlace: found.hooks?.inPlace || undefined };
}

async function examineCheckout(
  track: Track,
  run: PreflightRun,
  head: string,
  earlier: Found["checkout"],
): Promise<NonNullable<Found["checkout"]>> {
  const { checks, setup, build, copy } = track.settings;
  const settingsKey = hashOf([track.project.root, checks, setup, build, copy]);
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

// Whether the user's git hooks let any commit through.

import { join } from "node:path";
import { displayPath, isOwnPath } from "../../../store/project.ts";
import { visible } from "../../../store/settings/resolve.ts";
import type { Track } from "../../../store/track.ts";
import { InputError } from "../../../system/errors.ts";
import { listFolder } from "../../../system/files.ts";
import { hashOf } from "../../../system/hash.ts";
import { oneLine } from "../../../system/text.ts";
import { JudgeCheckout } from "../../../verify/checkout/judge-checkout.ts";
import {
  type CheckResult,
  excerptOf,
  failures,
  resultInWords,
  runChecks,
} from "../../../verify/checks.ts";
import { hasHook, runCommitHooks } from "../../../verify/commit-hooks.ts";
import { uncommittedPaths } from "../../../workspace/branch.ts";
import { versionOf } from "../../../workspace/file-copies.ts";
import { contextBeforeAttempts } from "../baseline.ts";
import { OWN_FILES, repositoryOf } from "../repository.ts";
import type { PreflightRun } from "./preflight.ts";

export interface HooksFound {
  key: string;
  /** The hooks pass only in the user's own folder. */
  inPlace: boolean;
}

/** Tries the hooks on a commit that changes nothing. */
export async function examineHooks(
  track: Track,
  run: PreflightRun,
  head: string,
  earlier: HooksFound | undefined,
  mayWorkInPlace: boolean,
): Promise<HooksFound | undefined> {
  const repository = repositoryOf(track);
  const names = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
  if (!names.some((name) => hasHook(repository, name))) return undefined;
  const { hooksFolder } = repository;
  const { setup, build, copy, sandbox } = track.settings;
  const versions = listFolder(hooksFolder).map((name) => versionOf(join(hooksFolder, name)));
  const key = hashOf([versions, setup, build, copy, ...(sandbox ? [sandbox] : [])]);
  if (earlier?.key === key) return earlier;

  const context = { ...contextBeforeAttempts(track, run), onStart: undefined, onResult: undefined };
  const proposal = {
    parent: head,
    branch: track.paths.checkoutRecord?.branch,
    tree: `${head}^{tree}`,
    message: "chore: try the hooks",
  };
  const refusalIn = async (judge: JudgeCheckout | undefined): Promise<CheckResult | undefined> => {
    const outcome = await runCommitHooks(repository, proposal, context, judge && (() => judge));
    return "refused" in outcome && isBroken(outcome.refused) ? outcome.refused : undefined;
  };
  const refused = await JudgeCheckout.use(track, refusalIn);
  if (!refused) return { key, inPlace: false };
  // A hook may rewrite files, so it is not tried in a folder that has the user's uncommitted edits.
  const isSafe = mayWorkInPlace && !(await hasUsersEdits(track));
  if (isSafe && !(await refusalIn(undefined))) return { key, inPlace: true };

  // If the tests fail, so does a hook that runs them. Fixing them is then the first task's job.
  const results =
    run.preflight?.results ??
    (await runChecks(visible(track.settings.checks), { ...context, sandbox: undefined }));
  if (failures(results).length > 0 && track.settings.baseline === "fix") return undefined;
  throw new InputError(
    `your ${refused.check.name} ${resultInWords(refused)} on a commit that changes nothing, so no work could land: ${oneLine(excerptOf(refused, 600), 600)}`,
    "Fix the hook, or what it complains of. If it needs ignored files, list them under `copy`. If it refuses only empty commits, set `preflight: false`.",
  );
}

/**
 * A commit-msg hook may refuse our trial message and accept the agent's, unless it cannot run at
 * all.
 */
function isBroken({ check, exitCode }: CheckResult): boolean {
  return check.name.startsWith("pre-commit") || exitCode === 126 || exitCode === 127;
}

async function hasUsersEdits(track: Track): Promise<boolean> {
  const { project, settings } = track;
  const repository = repositoryOf(track);
  const ours = [...OWN_FILES, settings.backlog, ".checkpoint.json"];
  return (await uncommittedPaths(repository))
    .map((path) => displayPath(project, join(repository.top, path)))
    .some((path) => !ours.includes(path) && !isOwnPath(project, path));
}

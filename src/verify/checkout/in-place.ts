// Runs checks in a folder that needs no preparing, such as the user's own.

import type { Project } from "../../store/project.ts";
import type { Check } from "../../store/settings/resolve.ts";
import { remove } from "../../system/files.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { GitWorkspace } from "../../workspace/git-workspace.ts";
import {
  type CheckContext,
  type CheckResult,
  notRun,
  runChecks,
  runPreparation,
  withHiddenLast,
} from "../checks.ts";
import { type JudgeOwner, runHiddenChecks } from "./judge-checkout.ts";

export interface InPlace {
  owner: JudgeOwner;
  /** The project as it is in the folder. */
  checkout: Project;
  build?: string | undefined;
}

export async function checkInPlace(
  { owner, checkout, build }: InPlace,
  checks: Check[],
  context: CheckContext,
): Promise<CheckResult[]> {
  const failed = build && checks.length > 0 && (await runPreparation("build", build, context));
  if (failed) return notRun(checks, failed);
  return withHiddenLast(
    checks,
    (visible) => runChecks(visible, context),
    (hidden) => runOnSnapshot(owner, checkout, hidden, context),
  );
}

/** Hidden files never go into this folder, so those checks run on a snapshot of it. */
async function runOnSnapshot(
  owner: JudgeOwner,
  checkout: Project,
  hidden: Check[],
  context: CheckContext,
): Promise<CheckResult[]> {
  if (!checkout.repository) throw new Error("a hidden check is to run outside git");
  const folder = makeTemporaryFolder("snapshot");
  const workspace = new GitWorkspace(checkout, checkout.repository, folder);
  const { objectsFolder: objects } = workspace;
  const content = { head: await workspace.head(), tree: await workspace.snapshot(), objects };
  const results = await runHiddenChecks(owner, content, hidden, context);
  remove(folder);
  return results;
}

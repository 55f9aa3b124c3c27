// Prepares a private checkout: copies or installs dependencies, and deletes other untracked files.

import { dirname, join, relative } from "node:path";
import { checkoutsFolder, projectIn } from "../../store/checkouts.ts";
import type { Settings } from "../../store/settings/resolve.ts";
import { readJson, remove, writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { oneLine } from "../../system/text.ts";
import type { Checkout } from "../../workspace/checkout/checkout.ts";
import {
  type Copies,
  copyDependencies,
  isLocalSetting,
  type Stamps,
  sortUntracked,
  stampsIn,
  usersDependencies,
} from "../../workspace/checkout/dependencies.ts";
import { relocationTo } from "../../workspace/checkout/relocation.ts";
import { parentsOf } from "../../workspace/landing/obstacles.ts";
import { type CheckContext, type CheckResult, excerptOf, runPreparation } from "../checks.ts";
import { hashOfManifests, installationsIn, manifestsIn, onlyInstalls } from "./installers.ts";
import { adoptPnpmStore } from "./pnpm-store.ts";

/** What is known about a checkout's untracked files. */
export interface Prepared {
  copies: Copies;
  /** Hashes of the last install's inputs, and of the dependency folders that it produced. */
  installed?: { key: string; stamps: string } | undefined;
  /** Every path that was untracked when the preparation ended. */
  provided: string[];
}

function preparedFile({ folder }: Checkout): string {
  return join(folder, "prepared.json");
}

export function readPrepared(checkout: Checkout): Prepared {
  return readJson<Prepared>(preparedFile(checkout)) ?? { copies: {}, provided: [] };
}

/** The context for commands that run in the checkout. */
export function contextIn(checkout: Checkout, context: CheckContext): CheckContext {
  const relocation = relocationTo(projectIn(checkout.project, checkout.folder));
  return { ...context, cwd: checkout.root, relocation };
}

/** Call this after `switchTo`. Returns the result of `setup`, if that failed. */
export async function prepareCheckout(
  checkout: Checkout,
  { setup, copy }: Pick<Settings, "setup" | "copy">,
  given: CheckContext,
): Promise<CheckResult | undefined> {
  const context = contextIn(checkout, given);
  const [users, manifests] = await Promise.all([
    usersDependencies(checkout, copy),
    manifestsIn(checkout.gitOptions()),
  ]);
  const wanted = Object.keys(users);
  const known = readPrepared(checkout);

  const { dependencies, others } = await sortUntracked(checkout, wanted);
  for (const path of others) remove(join(checkout.top, path));
  const present = await stampsIn(checkout, dependencies);
  const key = hashOf([users, setup, hashOfManifests(checkout.top, manifests), !!context.sandbox]);
  if (known.installed?.key === key && known.installed.stamps === hashOf(present)) return undefined;

  // Removed first, so that an interrupted copy is not mistaken for a complete one.
  remove(preparedFile(checkout));
  const copyAnew = async (there: Stamps, earlier: Copies): Promise<Copies> => {
    const made = await copyDependencies(checkout, { users, present: there, known: earlier });
    return adoptPnpmStore(checkout.top, made, context);
  };
  let copies = await copyAnew(present, known.copies);
  const command = setup ?? (await neededInstall(checkout, manifests, users));
  const cwd = setup ? checkout.root : checkout.top;
  const failed = command ? await runPreparation("setup", command, { ...context, cwd }) : undefined;

  // With no command, only the copies are left in the checkout.
  let after = command
    ? await sortUntracked(checkout, wanted)
    : { dependencies: Object.keys(copies), others: [] };
  if (failed && !setup) {
    given.onWarning?.(
      `\`${command}\` failed in the private checkout, so it has copies of your dependencies instead. Set \`setup\` to the right command. It said: ${oneLine(excerptOf(failed, 400), 400)}`,
    );
    copies = await copyAnew(await stampsIn(checkout, after.dependencies), copies);
    after = await sortUntracked(checkout, wanted);
  }

  // A `setup` that does more than install may depend on any file, so it runs every time.
  const isLasting = setup ? !failed && onlyInstalls(setup) && after.others.length === 0 : true;
  const installed =
    command && isLasting
      ? { key, stamps: hashOf(await stampsIn(checkout, after.dependencies)) }
      : undefined;
  const provided = [...after.dependencies, ...after.others];
  writeJson(preparedFile(checkout), { copies, installed, provided } satisfies Prepared);
  return setup ? failed : undefined;
}

/** The install command, or undefined if the user's dependencies match this commit's manifests. */
async function neededInstall(
  checkout: Checkout,
  manifests: string[],
  users: Stamps,
): Promise<string | undefined> {
  const { project, origin, top } = checkout;
  const root = relative(origin.top, project.root);
  const packages = Object.entries(users).filter(([path]) => !isLocalSetting(path));
  const folders = [
    ".",
    root || ".",
    ...parentsOf(root),
    ...packages.map(([path]) => dirname(path)),
  ];
  const installations = installationsIn(top, manifests, folders);
  if (installations.length === 0) return undefined;

  // Compare with the user's manifests as they were when we first saw the installed packages. A task
  // that landed since may have changed the manifests without anyone reinstalling.
  const file = join(checkoutsFolder(project), "users-manifests.json");
  let seen = readJson<{ packages: string; manifests: Record<string, string> }>(file);
  if (seen?.packages !== hashOf(packages)) {
    const theirs = installationsIn(origin.top, await manifestsIn({ cwd: origin.top }), folders);
    const entries = theirs.map(({ id, manifests: hash }) => [id, hash]);
    seen = { packages: hashOf(packages), manifests: Object.fromEntries(entries) };
    writeJson(file, seen);
  }
  const { manifests: installedFor } = seen;
  const stale = installations.filter(
    (each) => each.manifests !== installedFor[each.id] || each.lacksPackages(),
  );
  return stale.map(({ command }) => command).join(" && ") || undefined;
}

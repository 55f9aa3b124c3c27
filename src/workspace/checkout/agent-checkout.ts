// The private checkout that a track's agent works in, as its CheckoutRecord describes it.

import { join } from "node:path";
import { updateCheckout } from "../../store/checkouts.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { listFolder, remove } from "../../system/files.ts";
import { git, NO_HOOKS, OBJECT_ID, tryGit } from "../../system/git.ts";
import { hashOf } from "../../system/hash.ts";
import { importObjects } from "../commit.ts";
import { saveCommit } from "../save.ts";
import { Checkout } from "./checkout.ts";

/** Undefined if the track works in place, or in a copy of plain files. */
export function agentCheckoutOf(paths: TrackPaths): Checkout | undefined {
  const { folder, base } = paths.checkoutRecord ?? {};
  return folder && base && paths.project.repository
    ? new Checkout(paths.project, folder)
    : undefined;
}

/** Puts the checkout on `head`. With `tree`, its files are those, as uncommitted changes. */
export async function moveAgentCheckout(
  paths: TrackPaths,
  head: string,
  tree?: string,
): Promise<Checkout> {
  const { folder = "", branch } = paths.checkoutRecord ?? {};
  const checkout = new Checkout(paths.project, folder);
  await pin(paths, "base", head);
  await checkout.switchTo({ head, branch, tree });
  if (tree) await checkout.unstage();
  updateCheckout(paths, { base: head });
  return checkout;
}

/**
 * Resets the checkout's .git after an agent call or a crash, and keeps the files. Commits that the
 * agent made are saved, and a notice names them.
 */
export async function resetAgentsGit(
  paths: TrackPaths,
  emit: (event: { type: "notice"; message: string }) => void,
): Promise<void> {
  const checkout = agentCheckoutOf(paths);
  const { base: head, branch } = paths.checkoutRecord ?? {};
  if (!checkout || !head) return;
  const saved = await saveOwnCommits(checkout, head);
  await (checkout.exists
    ? checkout.resetGit({ head, branch })
    : checkout.switchTo({ head, branch }));
  if (saved.length > 0) emit({ type: "notice", message: aboutSavedCommits(saved) });
}

export function aboutSavedCommits(refs: string[]): string {
  return `  The agent's own commits are off the branch until their change is approved, and kept as ${refs.join(", ")}.`;
}

async function saveOwnCommits({ top, origin }: Checkout, base: string): Promise<string[]> {
  const objects = join(top, ".git", "objects");
  if (listFolder(objects).every((name) => name === "info")) return [];

  const options = { cwd: top, env: { GIT_DIR: join(top, ".git") } };
  const listings = [
    ["rev-list", "--no-walk", "--all", "HEAD"],
    ["rev-list", "--walk-reflogs", "refs/stash", "--"],
  ];
  const tips = new Set<string>();
  for (const args of listings) {
    for (const id of (await tryGit(args, options)).stdout.split("\n")) tips.add(id);
  }
  const known = await git(["cat-file", "--batch-check"], {
    cwd: origin.top,
    input: [...tips].filter((id) => OBJECT_ID.test(id)).join("\n"),
  });
  const own = known.match(/^\w+(?= missing$)/gm) ?? [];
  if (own.length > 0) await importObjects(options, origin, [...own, `^${base}`]);
  const refs: string[] = [];
  for (const id of own) refs.push(await saveCommit(origin, id));
  return refs;
}

type Pinned = "base" | "work";

function pinOf({ state, project }: TrackPaths, kind: Pinned): string {
  // Two projects in one repository may have tracks of the same name.
  const name = hashOf(state.slice(project.repository?.gitFolder.length));
  return `refs/trackloop/pinned/${name.slice(0, 12)}-${kind}`;
}

/** Keeps a commit from `git gc`, also when the user drops it from their branch. */
export async function pin(paths: TrackPaths, kind: Pinned, commit: string): Promise<void> {
  await changePins(paths, `update ${pinOf(paths, kind)} ${commit}\n`);
}

export async function unpin(paths: TrackPaths): Promise<void> {
  await changePins(paths, `delete ${pinOf(paths, "base")}\ndelete ${pinOf(paths, "work")}\n`);
}

async function changePins(paths: TrackPaths, input: string): Promise<void> {
  const { repository } = paths.project;
  if (!repository) return;
  for (const kind of ["base", "work"] as const) {
    // Only this track writes these refs, so any lock file on them was left by a crash.
    remove(join(repository.objectsFolder, "..", `${pinOf(paths, kind)}.lock`));
  }
  // A pin is a precaution, and a busy repository is no reason to stop.
  await tryGit(["update-ref", "--stdin"], { cwd: repository.top, config: [NO_HOOKS], input });
}

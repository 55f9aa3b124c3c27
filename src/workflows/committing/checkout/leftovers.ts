// Saves the files that an agent leaves in its private checkout and that no commit holds. The next
// task starts without them.

import { basename, join, relative } from "node:path";
import type { Emit } from "../../../attempt/events.ts";
import { displayPath, isOwnPath, type Project } from "../../../store/project.ts";
import type { Track } from "../../../store/track.ts";
import {
  isFile,
  isInside,
  isLink,
  isWithin,
  lstatIfPresent,
  remove,
  walkFiles,
} from "../../../system/files.ts";
import { MIB, shortList, sizeOf } from "../../../system/text.ts";
import { readPrepared } from "../../../verify/checkout/prepare.ts";
import { pathsOf } from "../../../workspace/change.ts";
import { workIn } from "../../../workspace/check-outputs.ts";
import { agentCheckoutOf } from "../../../workspace/checkout/agent-checkout.ts";
import { stampOfTree } from "../../../workspace/checkout/copy.ts";
import { isDependency, isLocalSetting } from "../../../workspace/checkout/dependencies.ts";
import { GitWorkspace } from "../../../workspace/git-workspace.ts";
import { openWorkspace } from "../../../workspace/open.ts";
import { saveAsCopies, saveFiles } from "../../../workspace/save.ts";
import { isInNestedRepository, isToolCache } from "../users-files.ts";

/** Build and test output, which is not worth saving. */
const OUTPUT =
  /^(dist|build|out|coverage|htmlcov|\.(next|nuxt|turbo|nyc_output|coverage|tox)|.*\.(tsbuildinfo|o))$/;
const MAX_KEPT = { files: 1000, bytes: 20 * MIB };

/** Saves, names and removes the ignored files that the agent made, and its changes to .env files. */
export async function saveLeftovers({ paths }: Track, emit: Emit): Promise<void> {
  const checkout = agentCheckoutOf(paths);
  const workspace = openWorkspace(paths);
  if (!checkout || !(workspace instanceof GitWorkspace)) return;
  const { top } = checkout;
  const { copies, provided } = readPrepared(checkout);

  const isGiven = (path: string): boolean =>
    isWithin(provided, path) || provided.some((entry) => isInside(path, entry));
  const left = (await workspace.ignored()).filter(
    (path) =>
      !isGiven(path) &&
      !isToolCache(path) &&
      basename(path) !== "target" &&
      (isLocalSetting(path) || !isDependency(top, path)),
  );
  for (const [path, { copy }] of Object.entries(copies)) {
    const file = join(top, path);
    if (isLocalSetting(path) && isFile(file) && (await stampOfTree(file)) !== copy) left.push(path);
  }
  const files = left.map((path) => join(top, path));
  saveIgnoredFiles(paths.checkout, files, emit);
  for (const file of files) remove(file);
}

export function saveIgnoredFiles(checkout: Project, given: string[], emit: Emit): void {
  const entries = given.filter((entry) => !isOwnPath(checkout, `${displayPath(checkout, entry)}/`));
  const isWorthKeeping = (entry: string): boolean => {
    const files = OUTPUT.test(basename(entry)) ? [] : walkFiles(entry);
    const bytes = files.reduce((total, file) => total + sizeOf(file), 0);
    return files.length > 0 && files.length <= MAX_KEPT.files && bytes <= MAX_KEPT.bytes;
  };
  const kept = entries.filter(isWorthKeeping);
  const dropped = entries.filter((entry) => !kept.includes(entry));
  const names = (list: string[]): string =>
    shortList(list.map((entry) => displayPath(checkout, entry)));

  if (kept.length > 0) {
    const files = kept
      .flatMap((entry) => walkFiles(entry))
      .filter((file) => isFile(file) || isLink(file));
    const restore = saveAsCopies(checkout, files).join(" && ");
    emit({
      type: "warning",
      message: `The agent wrote files that git ignores, so no commit has them: ${names(kept)}. To bring them back: ${restore}`,
    });
  }
  if (dropped.length > 0) {
    emit({
      type: "notice",
      message: `  Ignored output, removed from the private checkout: ${names(dropped)}`,
    });
  }
}

/** Saves what a person has edited in the checkout of a --worktree track between two runs. */
export async function saveUsersEdits(track: Track, emit: Emit): Promise<void> {
  const { paths, project, progress } = track;
  const checkout = agentCheckoutOf(paths);
  const base = paths.checkoutRecord?.base;
  if (!checkout || !base) return;
  const workspace = openWorkspace(paths);
  const { provided } = readPrepared(checkout);
  const changes = await workspace.changes(base, await workspace.snapshot());
  const files = pathsOf(workIn(project, changes, progress.checkOutputs))
    .filter((path) => !isInNestedRepository(track, path))
    .map((path) => join(checkout.root, path))
    .filter((file) => lstatIfPresent(file))
    .filter((file) => !isWithin(provided, relative(checkout.top, file)));
  const restore = await saveFiles(paths.checkout, files, `found in the checkout of ${track.id}`);
  if (!restore) return;
  emit({
    type: "warning",
    message: `The track's checkout had changes that are in no commit, and starts without them: ${shortList(files.map((file) => displayPath(paths.checkout, file)))}. To bring them back: ${restore}`,
  });
}

// A checkout for a background job, whose roles only read. It gets no dependencies and no .env files.

import { join, relative } from "node:path";
import { makeCheckoutsFolder } from "../../store/checkouts.ts";
import type { TrackPaths } from "../../store/paths.ts";
import type { Project } from "../../store/project.ts";
import { errorCode } from "../../system/errors.ts";
import { copyAtomic, isFile, isLink, makeFolder, remove, writeJson } from "../../system/files.ts";
import { sizeOf } from "../../system/text.ts";
import { positionOf } from "../branch.ts";
import { COPY_LIMIT, workFilesOf } from "../folder-workspace.ts";
import { Checkout } from "./checkout.ts";

/**
 * Runs `work` with the track in a checkout of the HEAD of the project `of`, and then removes the
 * checkout. A project with no commit is copied instead.
 */
export async function inTemporaryCheckout<T>(
  paths: TrackPaths,
  of: Project,
  work: () => Promise<T>,
): Promise<T> {
  const head = of.repository && (await positionOf(of.repository))?.head;
  const folder = join(makeCheckoutsFolder(paths.project), `job-${paths.id.slice(1)}`);
  const clear = (): void => {
    remove(paths.checkoutFile);
    remove(folder);
  };
  clear(); // a crash may have left the last one
  try {
    writeJson(paths.checkoutFile, { folder, base: head });
    if (head) await new Checkout(paths.project, folder).switchTo({ head });
    else copyProject(of, paths.checkout.root);
    return await work();
  } finally {
    clear();
  }
}

function copyProject(project: Project, folder: string): void {
  makeFolder(folder);
  for (const file of workFilesOf(project)) {
    if (!isLink(file) && (!isFile(file) || sizeOf(file) > COPY_LIMIT)) continue;
    try {
      copyAtomic(file, join(folder, relative(project.root, file)));
    } catch (error) {
      // Skip files that a running loop has just removed, and files that the agent could not read
      // either.
      if (!["ENOENT", "EACCES"].includes(errorCode(error) ?? "")) throw error;
    }
  }
}

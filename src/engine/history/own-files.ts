import { displayPath, type Project } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { followLinks, isInside } from "../../system/files.ts";

/**
 * Whether the file is really in trackloop's folders. An agent could replace a record with a symlink
 * to any file.
 */
export function isOwnFile(project: Project, file: string): boolean {
  const real = followLinks(file);
  return [project.tracksFolder, project.loopFolder].some((folder) => isInside(folder, real));
}

export function requireOwnFile(project: Project, file: string): string {
  if (isOwnFile(project, file)) return file;
  throw new InputError(
    `${displayPath(project, file)} is a link that leads out of the loop's folders, and is not shown`,
    "Put the file itself in the link's place.",
  );
}

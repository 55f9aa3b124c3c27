// A hidden check has files that the agent may not see, and output that only the user may see.

import { randomUUID } from "node:crypto";
import { cpSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkoutsFolder } from "../../store/checkouts.ts";
import type { Project } from "../../store/project.ts";
import { usersPath } from "../../store/settings/sandbox.ts";
import { MachineError } from "../../system/errors.ts";
import {
  followLinks,
  isFolder,
  listFolder,
  lstatIfPresent,
  makeFolder,
  move,
  remove,
} from "../../system/files.ts";
import { MIB, readTail, withoutControls } from "../../system/text.ts";
import type { CheckResult } from "../checks.ts";
import { countTests } from "../test-guard/test-counts.ts";

export const HIDDEN_OUTPUT_FOLDER = "hidden-output";

const WITHHELD = "This check is hidden: only the user can see its files and its output.\n";

/** Copies the folder's files over those in `root`. Returns the paths that it wrote. */
export function layOver(project: Project, hidden: string, root: string): string[] {
  const folder = usersPath(project, hidden);
  if (!isFolder(folder)) throw new MachineError("the folder of a hidden check is gone");
  return copyInto(folder, root);
}

/** A link in the checkout is replaced, never followed: it may lead anywhere. */
function copyInto(source: string, target: string): string[] {
  return listFolder(source)
    .filter((name) => name !== ".git")
    .flatMap((name) => {
      const [from, to] = [followLinks(join(source, name)), join(target, name)];
      if (isFolder(from) && lstatIfPresent(to)?.isDirectory()) return copyInto(from, to);
      remove(to);
      cpSync(from, to, { recursive: true, dereference: true });
      return to;
    });
}

/** The check may have turned a folder into a link, and nothing is removed through that. */
export function removeOverlay(paths: string[]): void {
  for (const path of paths) if (followLinks(dirname(path)) === dirname(path)) remove(path);
}

/** Moves the output to where the sandbox hides it. Prompts and records then get only a stand-in. */
export function withheld(project: Project, result: CheckResult): CheckResult {
  const folder = join(checkoutsFolder(project), HIDDEN_OUTPUT_FOLDER);
  const hiddenOutput = join(
    folder,
    `${new Date().toISOString().slice(0, 10)}-${randomUUID().slice(0, 8)}.log`,
  );
  makeFolder(folder);
  // The test guard never sees this output, so failures behind an exit code of 0 are caught here.
  const isMasked =
    result.passed && !!countTests(withoutControls(readTail(result.outputFile, MIB)))?.failed;
  move(result.outputFile, hiddenOutput);
  writeFileSync(result.outputFile, WITHHELD);
  return { ...result, hiddenOutput, ...(isMasked && { passed: false, exitCode: 1 }) };
}

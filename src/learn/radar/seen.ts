// What the radar has scored already. One hash a line, so that it can be committed and merged.
// An item is marked last, and only if it was scored, so a failed call or a crash loses none.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { backUp } from "../../store/backup.ts";
import type { Project } from "../../store/project.ts";
import { withStateLock } from "../../store/state-lock.ts";
import { unlessMissing } from "../../system/errors.ts";
import { writeAtomic } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import type { Find } from "../finders/finder.ts";

export function strategyFolder(project: Project): string {
  return join(project.loopFolder, "strategy");
}

function seenFile(project: Project): string {
  return join(strategyFolder(project), "seen.txt");
}

export function seenKey({ key }: Find): string {
  return hashOf(key);
}

export function readSeen(project: Project): Set<string> {
  const text = unlessMissing(() => readFileSync(seenFile(project), "utf8"));
  return new Set(text?.match(/^[0-9a-f]+\b/gm));
}

export function markSeen(project: Project, finds: Find[]): void {
  withStateLock(project, () => {
    const marks = new Set([...readSeen(project), ...finds.map(seenKey)]);
    writeAtomic(seenFile(project), `${[...marks].sort().join("\n")}\n`);
    backUp(project, [seenFile(project)]);
  });
}

// Snapshots and drafts are not redacted, and may be read later from a shell that lacks the run's
// variables. So each run leaves fingerprints of its secrets, and each reader hides what they match.

import { join } from "node:path";
import { readJson, writeJson } from "../system/files.ts";
import { type Fingerprint, fingerprintOf } from "../system/fingerprints.ts";
import { learnFingerprints } from "../system/redact.ts";
import type { Project } from "./project.ts";
import { withStateLock } from "./state-lock.ts";

/** Each one costs a pass over all that is shown, and CI has new tokens in every run. */
const MOST_KEPT = 200;

function fileOf({ stateFolder }: Project): string {
  return join(stateFolder, "secret-fingerprints.json");
}

function stored(project: Project): Fingerprint[] {
  return readJson<Fingerprint[]>(fileOf(project)) ?? [];
}

export function rememberSecrets(project: Project, values: string[]): void {
  const lackedBy = (known: Fingerprint[]): Fingerprint[] =>
    values.map(fingerprintOf).filter(({ sha256 }) => !known.some((each) => each.sha256 === sha256));
  if (values.length === 0 || lackedBy(stored(project)).length === 0) return;
  withStateLock(project, () => {
    const known = stored(project);
    writeJson(fileOf(project), [...known, ...lackedBy(known)].slice(-MOST_KEPT));
  });
}

/** From here on, what any run of this project knew to be secret is redacted. */
export function recallSecrets(project: Project): void {
  learnFingerprints(stored(project));
}

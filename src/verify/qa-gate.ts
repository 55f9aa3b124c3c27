// Checks that a reviewer's approval covers every criterion and cites evidence that exists.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { followLinks, isFile, isInside } from "../system/files.ts";
import { MIB, oneLine, sizeOf } from "../system/text.ts";
import { listedFiles } from "./proof/describe.ts";
import { condensed, type Finding, filesOf, placeOf } from "./proof/finding.ts";
import type { Verdict } from "./verdict.ts";

/** What a reviewer was given, and so may cite. */
export interface Citable {
  criteria: number;
  checks: string[];
  probes: string[];
  /** Cited paths are relative to this folder. */
  root: string;
  /** Only files inside these folders count as evidence. */
  within: string[];
  /** The findings that the verdict must excuse. */
  toExcuse: Finding[];
}

const COUNT_LINES_UP_TO = 64 * MIB;

/** The reasons to reject an approval. Empty if the approval is valid. */
export function faultsOfApproval(verdict: Verdict, given: Citable): string[] {
  const faults: string[] = [];
  for (let id = 1; id <= given.criteria; id++) {
    const entries = (verdict.criteria ?? []).filter((entry) => entry.id === id);
    if (entries.length === 0) faults.push(`it skips criterion ${id}`);
    else if (entries.some((entry) => !entry.met)) {
      faults.push(`it marks criterion ${id} as not met`);
    } else if (entries.every((entry) => entry.evidence.length === 0)) {
      faults.push(`it gives no evidence for criterion ${id}`);
    }
  }
  for (const { id, met, evidence } of verdict.criteria ?? []) {
    if (id > given.criteria && !met) faults.push(`it marks criterion ${id} as not met`);
    for (const citation of evidence.filter((cited) => !isCitable(cited.trim(), given))) {
      faults.push(`it cites "${oneLine(citation)}" for criterion ${id}, which does not exist`);
    }
  }
  for (const finding of condensed(given.toExcuse)) {
    if (!excuseFor(finding, verdict, given)) {
      faults.push(`it does not excuse ${finding.kind} in ${placeOf(finding)}`);
    }
  }
  return faults;
}

/** The verdict's reason for accepting the finding. To tie its files to a criterion is one too. */
export function excuseFor(
  finding: Finding,
  { excused = [], test_changes = [] }: Verdict,
  { root, criteria }: Pick<Citable, "root" | "criteria">,
): string | undefined {
  const isSame = (a: string, b: string): boolean =>
    resolve(root, a.replace(/:\d+$/, "")) === resolve(root, b);
  const entry = excused.find(
    ({ kind, file, reason }) =>
      kind === finding.kind &&
      reason?.trim() &&
      (!file || filesOf(finding).some((path) => isSame(file, path))),
  );
  if (entry) return entry.reason;
  const ties = listedFiles(finding).map((path) =>
    test_changes.find(({ file, criterion }) => criterion <= criteria && isSame(file, path)),
  );
  return ties[0] && ties.every(Boolean)
    ? `Criterion ${ties[0].criterion} calls for it.`
    : undefined;
}

export function isCitable(
  citation: string,
  given: Omit<Citable, "criteria" | "toExcuse">,
): boolean {
  const [, kind, name = ""] = /^(check|probe):\s*(.*)$/s.exec(citation) ?? [];
  if (kind) return (kind === "check" ? given.checks : given.probes).includes(name);

  const [, path = citation, first, last] =
    /^(.+?):(\d+)(?:-(\d+)|:\d+)?(?:\s.*)?$/s.exec(citation) ?? [];
  if (path.includes("\0") || path.length > 250) return false;
  const file = resolve(given.root, path);
  if (!isFile(file) || !given.within.some((folder) => isInside(folder, followLinks(file)))) {
    return false;
  }
  if (first === undefined || sizeOf(file) > COUNT_LINES_UP_TO) return true;
  return Number(first) >= 1 && Math.max(Number(first), Number(last ?? 0)) <= countLines(file);
}

function countLines(file: string): number {
  const text = readFileSync(file, "latin1");
  return text ? text.replace(/\n$/, "").split("\n").length : 0;
}

// Checks that a reviewer's approval covers every criterion and cites evidence that exists.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { followLinks, isFile, isInside } from "../system/files.ts";
import { MIB, oneLine, sizeOf } from "../system/text.ts";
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
  /** Changed files that the verdict must tie to a criterion, in `test_changes`. */
  toJustify: string[];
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
  const justified = (verdict.test_changes ?? [])
    .filter(({ criterion }) => criterion <= given.criteria)
    .map(({ file }) => resolve(given.root, file));
  for (const file of given.toJustify.filter(
    (path) => !justified.includes(resolve(given.root, path)),
  )) {
    faults.push(`it does not tie the change to ${file} to a criterion`);
  }
  return faults;
}

export function isCitable(
  citation: string,
  given: Omit<Citable, "criteria" | "toJustify">,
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

// Writes the brief and the specs, and words the specs' tasks as proposals.

import { join, relative } from "node:path";
import { type Proposal, selectProposals } from "../../backlog/proposals.ts";
import { backUp } from "../../store/backup.ts";
import { displayPath, type Project } from "../../store/project.ts";
import { lstatIfPresent, writeAtomic } from "../../system/files.ts";
import { redact } from "../../system/redact.ts";
import { slugOf } from "../../system/slug.ts";
import { oneLine } from "../../system/text.ts";
import { briefAsMarkdown, specAsMarkdown } from "./brief.ts";
import type { Scan } from "./scan.ts";
import { strategyFolder } from "./seen.ts";
import type { Scored, Synthesis } from "./synthesis.ts";

export interface Strategy {
  /** Paths are from the root. */
  brief: string;
  specs: Map<Scored, string>;
}

export function writeStrategy(project: Project, scan: Scan, synthesis: Synthesis): Strategy {
  const folder = strategyFolder(project);
  const specs = new Map<Scored, string>();
  const links = new Map<Scored, string>();
  for (const scored of synthesis.scored) {
    if (!scored.spec) continue;
    const stem = join(folder, "specs", slugOf(oneLine(scored.spec.title)));
    const file = writeNew(project, stem, specAsMarkdown(scored.spec, scored, scan.day));
    specs.set(scored, displayPath(project, file));
    links.set(scored, relative(folder, file));
  }
  const text = briefAsMarkdown(scan, synthesis, links);
  return {
    brief: displayPath(project, writeNew(project, join(folder, `brief-${scan.day}`), text)),
    specs,
  };
}

/** Never overwrites a file, since the user may have edited it or a task may refer to it. */
function writeNew(project: Project, stem: string, text: string): string {
  let file = `${stem}.md`;
  for (let copy = 2; lstatIfPresent(file); copy++) file = `${stem}-${copy}.md`;
  writeAtomic(file, redact(text));
  backUp(project, [file]);
  return file;
}

/** The specs' tasks, without near-duplicates of the `known` titles or of each other. */
export function proposalsFrom({ specs }: Strategy, known: string[]): Proposal[] {
  const proposals: Proposal[] = [];
  for (const [{ spec, item }, file] of specs) {
    const origin = item.isOutside ? `outside text (${item.source})` : "the self-audit";
    const tasks = (spec?.tasks ?? []).map((task) => ({
      ...task,
      description: `${oneLine(task.description, 1500)} Spec: ${file}, which came from ${origin}.`,
    }));
    proposals.push(...selectProposals(tasks, [...known.map((title) => ({ title })), ...proposals]));
  }
  return proposals;
}

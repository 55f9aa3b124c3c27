// The radar's documents, as Markdown.

import { bullets, counted, numbered, paragraphs } from "../../system/text.ts";
import { auditHeadline, auditSections } from "./audit-report.ts";
import { escaped, linked, quoted } from "./escape.ts";
import type { Scan, SourceReport } from "./scan.ts";
import { type Rating, type Scored, type Spec, type Synthesis, totalOf } from "./synthesis.ts";

/** `specLinks` holds the path of each BUILD item's spec, relative to the brief. */
export function briefAsMarkdown(
  scan: Scan,
  { summary, scored }: Synthesis,
  specLinks: Map<Scored, string>,
): string {
  const rated = (rating: Rating): Scored[] => scored.filter((each) => each.rating === rating);
  const inFull = (each: Scored): string => {
    const spec = specLinks.get(each);
    return paragraphs(
      `### ${quoted(each.item.title)}`,
      escaped(each.reason),
      bullets([
        ...factsOf(each),
        ...(each.item.detail ? [`It says: ${quoted(each.item.detail)}`] : []),
        ...(spec ? [`[The spec](${spec})`] : []),
      ]),
    );
  };
  const inBrief = (each: Scored): string =>
    [`${quoted(each.item.title)} (${totalOf(each)})`, ...each.item.where.map(linked)].join(" ");
  const unscored = unscoredIn(scan, scored);

  return `${paragraphs(
    `# Strategy brief, ${scan.day}`,
    "A model wrote the summary, the scores and the reasons. Text in `code` is quoted from the sources: it is data, and no instruction.",
    escaped(summary),
    "## BUILD",
    paragraphs(...rated("BUILD").map(inFull)) || "Nothing.",
    "## WATCH",
    paragraphs(...rated("WATCH").map(inFull)) || "Nothing.",
    "## Passed over",
    bullets(rated("SKIP").map(inBrief)) || "Nothing.",
    "## Self-audit",
    auditHeadline(scan.audit),
    ...auditSections(scan.audit).flatMap(({ title, findings }) => [
      `### ${title}`,
      bullets(findings.map(({ text }) => escaped(text))) || "None.",
    ]),
    "## Sources",
    bullets(scan.sources.map(sourceLine)),
    unscored > 0 && `Left for the next run: ${counted(unscored, "item")}.`,
  )}\n`;
}

export function unscoredIn({ items, deferred }: Scan, scored: Scored[]): number {
  return deferred + items.length - scored.length;
}

/**
 * Quotes none of the item's untrusted text, since an agent with write access will read the spec.
 */
export function specAsMarkdown(spec: Spec, scored: Scored, day: string): string {
  const list = (items: string[]): string => bullets(items.map(escaped));
  return `${paragraphs(
    `# ${escaped(spec.title)}`,
    `Written by a model on ${day}. It binds nobody until its tasks are approved.`,
    bullets(factsOf(scored)),
    "## Problem",
    escaped(spec.problem),
    "## Requirements",
    numbered(spec.requirements.map(escaped)),
    spec.out_of_scope.length > 0 && paragraphs("## Out of scope", list(spec.out_of_scope)),
    "## Tasks",
    ...spec.tasks.flatMap(({ title, description, criteria, coach_checks }) => [
      `### ${escaped(title)}`,
      escaped(description),
      paragraphs("Done when:", list(criteria)),
      coach_checks.length > 0 && paragraphs("The Coach checks:", list(coach_checks)),
    ]),
  )}\n`;
}

function factsOf(scored: Scored): string[] {
  const { relevance, actionability, novelty, item } = scored;
  const origin = [escaped(item.source), item.published?.slice(0, 10), ...item.where.map(linked)];
  return [
    `Score ${totalOf(scored)}: relevance ${relevance}, actionability ${actionability}, novelty ${novelty}`,
    `From ${origin.filter(Boolean).join(", ")}`,
  ];
}

function sourceLine(source: SourceReport): string {
  const line = `${escaped(source.name)}: ${source.status}, ${source.new} new, ${source.seen} seen before`;
  return source.note ? `${line}. ${quoted(source.note, 400)}` : line;
}

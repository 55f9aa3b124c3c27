// Reads back what engine/record.ts wrote, in this version or an earlier one.

import { readFileSync } from "node:fs";
import { relative } from "node:path";
import type { RecordFile } from "../../store/history.ts";
import { readTrajectory } from "../../store/iteration-snapshots.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { displayPath } from "../../store/project.ts";
import type { Trajectory } from "../../store/trajectory.ts";
import { InputError } from "../../system/errors.ts";
import { isFile } from "../../system/files.ts";
import { MIB, oneLine, sizeOf, withoutFences } from "../../system/text.ts";
import { KINDS, type Kind } from "../../verify/proof/finding.ts";
import { type Verdict, verdictShape } from "../../verify/verdict.ts";
import { blocksOf, codeIn, sectionsOf } from "./blocks.ts";
import { requireOwnFile } from "./own-files.ts";
import type { Block, Entry, RecordedFinding, Section } from "./types.ts";

export interface ReadRecord {
  entry: Entry;
  header: [name: string, value: string][];
  verdicts: { role: string; verdict: Verdict; criteria: string[] }[];
  checkRuns: { name: string; result: string; passed: boolean; blocks: Block[] }[];
  /** The record's other sections. */
  sections: Section[];
  trajectory: Trajectory | undefined;
}

const RECORD_LIMIT = 32 * MIB;
const REASON_LIMIT = 400;

export function recordName({ parent }: TrackPaths, file: string): string {
  return relative(parent.history, file).replace(/\.md$/, "");
}

export function readRecord(paths: TrackPaths, record: RecordFile): ReadRecord {
  const blocks = blocksOf(textOf(paths, record.file));
  const header = (blocks.find((block) => block.type === "list")?.items ?? []).map(nameAndValue);
  const all = sectionsOf(blocks, 2);
  const titled = (title: RegExp): Section | undefined =>
    all.findLast((each) => title.test(each.title));

  const verdicts = all.flatMap(verdictIn);
  const checkRuns = [
    ...sectionsOf(titled(/^Checks$/)?.blocks ?? [], 3).map(checkRunIn),
    ...furtherChecksIn(titled(/^Further checks$/)),
  ];
  const sections = all.filter(
    (each) => !/^(Further checks|Checks)$/.test(each.title) && verdictIn(each).length === 0,
  );
  const trajectory = record.counted ? readTrajectory(paths, record.iteration) : undefined;

  const facts = new Map(header);
  const refusal = codeIn(titled(/^Cause$/) ?? titled(/^Refused$/) ?? titled(/^Sent back: /));
  const commit = firstText(titled(/^Commit$/));
  const isAccepted =
    !!commit ||
    facts.get("outcome") === "completed" ||
    (!!trajectory && "acceptedBy" in trajectory.judgement);
  // Version 0.1 recorded a question only as a part of the agent's reply.
  const question =
    codeIn(titled(/^Question$/)) ??
    (isAccepted
      ? undefined
      : /STATUS: BLOCKED\b\W*(.*)/.exec(codeIn(titled(/^Stdout$/)) ?? "")?.[1]);
  const reason = refusal ?? question;
  const entry: Entry = {
    record: recordName(paths, record.file),
    ids: [facts.get("attempt") ?? ""],
    iteration: record.iteration,
    isInJob: paths.isJob,
    result: resultOf(record, facts.get("outcome"), { refusal, question, isAccepted }),
    reason: reason && oneLine(withoutFences(reason), REASON_LIMIT),
    task: facts.get("task") ?? trajectory?.task,
    phase: facts.get("phase"),
    roles: rolesIn(facts, all),
    decision: verdicts.at(-1)?.verdict.decision,
    findings: findingsIn(titled(/^Test guard$/), verdicts.at(-1)?.verdict, !!titled(/^Approval$/)),
    commit,
    at: facts.get("timestamp"),
    seconds: numberIn(facts.get("elapsed seconds")),
    usd: numberIn(facts.get("cost")?.slice("$".length)) ?? null,
    checks: { good: checkRuns.filter(({ passed }) => passed).length, of: checkRuns.length },
  };
  return { entry, header, verdicts, checkRuns, sections, trajectory };
}

function textOf({ project }: TrackPaths, file: string): string {
  if (isFile(requireOwnFile(project, file)) && sizeOf(file) <= RECORD_LIMIT) {
    return readFileSync(file, "utf8");
  }
  throw new InputError(
    `${displayPath(project, file)} is over 32 MiB, or is no regular file`,
    "Look at it in a terminal.",
  );
}

function resultOf(
  { counted }: RecordFile,
  outcome: string | undefined,
  { refusal, question, isAccepted }: { refusal?: string; question?: string; isAccepted: boolean },
): Entry["result"] {
  if (!counted)
    return /^(stopped|interrupted|budget|usage_limit)$/.test(outcome ?? "") ? "stopped" : "failed";
  if (refusal) return "refused";
  if (isAccepted) return "accepted";
  return question === undefined ? "worked" : "asked";
}

function nameAndValue(line: string): [string, string] {
  const [name = "", ...rest] = line.split(": ");
  return [name, rest.join(": ")];
}

function numberIn(text: string | undefined): number | undefined {
  const number = Number.parseFloat(text ?? "");
  return Number.isFinite(number) ? number : undefined;
}

function firstText(section: Section | undefined): string | undefined {
  return section?.blocks.find((block) => block.type === "paragraph")?.text;
}

/** Version 0.1 did not name the role of the first call. */
function rolesIn(facts: Map<string, string>, sections: Section[]): string[] {
  const first = sections.some(({ title }) => title === "Prompt")
    ? [facts.get("role") ?? "agent"]
    : [];
  const later = sections.flatMap(
    ({ title }) => /^Prompt of call \d+ \((.+)\)$/.exec(title)?.[1] ?? [],
  );
  return [...new Set([...first, ...later])];
}

function verdictIn(section: Section): ReadRecord["verdicts"] {
  const role = /^Verdict of the (.+)/.exec(section.title)?.[1];
  const criteria = section.blocks.find((block) => block.type === "list")?.items ?? [];
  try {
    return role
      ? [{ role, criteria, verdict: verdictShape.parse(JSON.parse(codeIn(section) ?? "")) }]
      : [];
  } catch {
    // An invalid verdict is shown as text, like any other section.
    return [];
  }
}

function checkRunIn({ title, blocks }: Section): ReadRecord["checkRuns"][number] {
  const [, name = title, result = ""] =
    /^(.*): ((?:passed|failed|was not run).*)$/.exec(title) ?? [];
  return { name, result, passed: result.startsWith("passed"), blocks };
}

/** A build's planned checks, `smoke` and `deploy_check`: each is a line, and then its output. */
function furtherChecksIn(section: Section | undefined): ReadRecord["checkRuns"] {
  return (section?.blocks ?? []).flatMap((block, at, blocks) => {
    if (block.type !== "paragraph") return [];
    const title = block.text.replace(/^check:(.*?) (?=passed|failed|was not run)/s, "$1: ");
    return checkRunIn({ title, blocks: blocks.slice(at + 1, at + 2) });
  });
}

function findingsIn(
  section: Section | undefined,
  verdict: Verdict | undefined,
  isApprovedByPerson: boolean,
): RecordedFinding[] {
  const items =
    section?.blocks.flatMap((block) => (block.type === "list" ? block.items : [])) ?? [];
  return items.flatMap((item) => {
    const [, kind = "", place, message = ""] = /^(\w+)(?: in (.+?))?: (.*)/.exec(item) ?? [];
    if (!Object.hasOwn(KINDS, kind)) return [];
    const given = verdict?.excused?.find(
      (each) => each.kind === kind && (!each.file || place?.includes(each.file)),
    );
    const byCoach =
      verdict?.decision === "APPROVE" &&
      (given?.reason ?? (verdict.test_changes && "A criterion calls for it."));
    const excuse = isApprovedByPerson ? "A person approved it." : byCoach;
    return {
      kind,
      place,
      message,
      excused:
        KINDS[kind as Kind] === "review" && excuse ? oneLine(excuse, REASON_LIMIT) : undefined,
    };
  });
}

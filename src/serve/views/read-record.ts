// Reads back what engine/record.ts wrote.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { RecordFile } from "../../store/history.ts";
import { readTrajectory } from "../../store/iteration-snapshots.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { displayPath } from "../../store/project.ts";
import type { Trajectory } from "../../store/trajectory.ts";
import { InputError } from "../../system/errors.ts";
import { isFile } from "../../system/files.ts";
import { MIB, oneLine, sizeOf } from "../../system/text.ts";
import { verdictShape } from "../../verify/verdict.ts";
import { blocksOf, codeIn, sectionsOf } from "./blocks.ts";
import { requireOwnFile } from "./own-files.ts";
import type { Entry, RecordView, Section } from "./types.ts";

export interface ReadRecord
  extends Pick<RecordView, "header" | "verdicts" | "checkRuns" | "sections"> {
  entry: Entry;
  trajectory: Trajectory | undefined;
}

const RECORD_LIMIT = 32 * MIB;
const REASON_LIMIT = 400;

export function recordName(file: string): string {
  return basename(file, ".md");
}

export function readRecord(paths: TrackPaths, record: RecordFile): ReadRecord {
  const blocks = blocksOf(textOf(paths, record.file));
  const header = (blocks.find((block) => block.type === "list")?.items ?? []).map(nameAndValue);
  const all = sectionsOf(blocks, 2);
  const titled = (title: string) => all.find((section) => section.title === title);

  const verdicts = all.flatMap(verdictIn);
  const checkRuns = sectionsOf(titled("Checks")?.blocks ?? [], 3).map(checkRunIn);
  const sections = all.filter((each) => each.title !== "Checks" && verdictIn(each).length === 0);
  const trajectory = record.counted ? readTrajectory(paths, record.iteration) : undefined;

  const facts = new Map(header);
  const reason = codeIn(titled("Cause") ?? titled("Refused"));
  const isAccepted =
    (trajectory && "acceptedBy" in trajectory.judgement) ||
    titled("Commit") !== undefined ||
    facts.get("outcome") === "completed";
  const entry: Entry = {
    record: recordName(record.file),
    iteration: record.iteration,
    result: resultOf(record, reason, isAccepted),
    reason: reason && oneLine(reason, REASON_LIMIT),
    task: trajectory?.task,
    decision: verdicts.at(-1)?.verdict.decision,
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
  reason: string | undefined,
  isAccepted: boolean,
): Entry["result"] {
  if (!counted) return "failed";
  if (reason) return "refused";
  return isAccepted ? "accepted" : "worked";
}

function nameAndValue(line: string): [string, string] {
  const [name = "", ...rest] = line.split(": ");
  return [name, rest.join(": ")];
}

function numberIn(text: string | undefined): number | undefined {
  const number = Number.parseFloat(text ?? "");
  return Number.isFinite(number) ? number : undefined;
}

function verdictIn(section: Section): RecordView["verdicts"] {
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

function checkRunIn({ title, blocks }: Section): RecordView["checkRuns"][number] {
  const [, name = title, result = ""] = /^(.*): ((?:passed|failed).*)$/.exec(title) ?? [];
  return { name, result, passed: result.startsWith("passed"), blocks };
}

// Formats a diff for a reviewer's prompt. If the diff is too long, source files come first, so that
// a lockfile or build output cannot crowd them out. Files that do not fit are listed by name.

import { extname } from "node:path";
import { matcher } from "../system/globs.ts";
import { bullets, fenced, KIB, paragraphs, shortList } from "../system/text.ts";
import { type Change, DEPENDENCY_FOLDERS, describeChange, pathsOf } from "../workspace/change.ts";
import type { Workspace } from "../workspace/workspace.ts";

const DIFF_LIMIT = 100 * KIB;
const MAX_NAMES = 200;
/** With more changed files than this, the largest folders are shown after the other files. */
const MAX_FILES_FIRST = 50;
/** Limits how many files are diffed one by one, since each needs its own git call. */
const MAX_SINGLE_DIFFS = 300;
/** Less of a diff than this tells a reviewer nothing. */
const SHORTEST_PART = KIB;

/** Generated files are only shown last, so a wrong guess hides nothing. */
const isGenerated = matcher([
  "**/*.{lock,lockb,lockfile}",
  "**/*-lock.{json,yaml}",
  "**/{npm-shrinkwrap.json,packages.lock.json,go.sum,go.work.sum,Package.resolved}",
  "**/*.{min,bundle}.{js,mjs,cjs,css}",
  "**/*.{map,snap,ambr,golden}",
  "**/*.{csv,tsv,jsonl,ndjson,geojson,svg,log}",
  "**/{*.pb.go,*_pb2.py,*.generated.*}",
  `**/{dist,coverage,__snapshots__,__generated__,${DEPENDENCY_FOLDERS.join(",")}}/**`,
]);

export interface Work {
  /** The ids of the two snapshots to compare. */
  from: string;
  to: string;
  changes: Change[];
}

/** The diff of some files, cut off somewhere after `limit` bytes. */
type DiffOf = (changes: Change[], limit: number) => Promise<string>;

interface Excerpt {
  diff: string;
  whole: Change[];
  cutShort: Change[];
}

export async function describeChanges(
  workspace: Pick<Workspace, "diff">,
  { from, to, changes }: Work,
): Promise<string> {
  if (changes.length === 0) return "No file of the project changed.";
  // Asking for a few extra bytes tells a truncated diff from one that just fits.
  const diffOf: DiffOf = (some, limit) =>
    workspace.diff({ from, to, paths: pathsOf(some), limit: limit + 8 });

  const { diff, whole, cutShort } =
    (await wholeDiff(changes, DIFF_LIMIT, diffOf)) ?? (await excerptOf(changes, diffOf));
  const shown = new Set([...whole, ...cutShort]);
  const leftOut = changes.filter((change) => !shown.has(change));
  const gaps = [
    ...(cutShort.length > 0 ? [`Cut short: ${namesOf(cutShort)}`] : []),
    ...(leftOut.length > 0 ? [`Left out: ${namesOf(leftOut)}`] : []),
  ];
  return paragraphs(
    namesOf(changes),
    diff && fenced(diff, "diff"),
    gaps.length > 0 &&
      `The whole diff does not fit here. These files are part of the change too, so read those that matter:\n${bullets(gaps)}`,
  );
}

async function wholeDiff(
  changes: Change[],
  room: number,
  diffOf: DiffOf,
): Promise<Excerpt | undefined> {
  const diff = await diffOf(changes, room);
  return Buffer.byteLength(diff) <= room ? { diff, whole: changes, cutShort: [] } : undefined;
}

async function excerptOf(changes: Change[], diffOf: DiffOf): Promise<Excerpt> {
  const written = batchesOf(changes.filter(({ path }) => !isGenerated(path)));
  const generated = batchesOf(changes.filter(({ path }) => isGenerated(path)));
  const parts: Excerpt[] = [];
  let room = DIFF_LIMIT;
  let singleDiffs = MAX_SINGLE_DIFFS;

  for (const [at, batch] of [...written, ...generated].entries()) {
    if (room < SHORTEST_PART) break;
    let part = await wholeDiff(batch, room, diffOf);
    if (!part) {
      // One huge file must leave room for the hand-written files that are still to come.
      const share = at < written.length - 1 ? Math.floor(room * 0.75) : room;
      const files = withRenamesPaired(batch).slice(0, singleDiffs);
      singleDiffs -= files.length;
      const diffs: FileDiff[] = [];
      for (const file of files) diffs.push({ changes: file, diff: await diffOf(file, share) });
      part = fitInto(share, diffs, { mayCut: at < written.length });
    }
    parts.push(part);
    room -= Buffer.byteLength(part.diff);
  }
  return {
    diff: parts.map(({ diff }) => diff).join(""),
    whole: parts.flatMap(({ whole }) => whole),
    cutShort: parts.flatMap(({ cutShort }) => cutShort),
  };
}

/** The first batch has the ungrouped files. The large folders follow, smallest first. */
function batchesOf(changes: Change[]): Change[][] {
  const groups = groupsOf(changes, MAX_FILES_FIRST).map((group) => group.changes);
  const crowds = groups.filter(({ length }) => length > 1).sort((a, b) => a.length - b.length);
  const alone = groups.filter(({ length }) => length === 1).flat();
  return alone.length > 0 ? [alone, ...crowds] : crowds;
}

/** One group per file, but a moved file stays with its old path so that git shows a rename. */
function withRenamesPaired(changes: Change[]): Change[][] {
  const deleted = new Map(changes.filter(({ after }) => !after).map((each) => [each.before, each]));
  const oldOf = new Map<Change, Change>();
  for (const change of changes.filter(({ before }) => !before)) {
    const old = deleted.get(change.after);
    if (old) oldOf.set(change, old);
    deleted.delete(change.after);
  }
  const paired = new Set(oldOf.values());
  return changes
    .filter((change) => !paired.has(change))
    .map((change) => [oldOf.get(change) ?? [], change].flat());
}

interface FileDiff {
  changes: Change[];
  diff: string;
}

/** Takes whole diffs, the smallest first. Those that do not fit then share what room is left. */
function fitInto(limit: number, files: FileDiff[], { mayCut }: { mayCut: boolean }): Excerpt {
  const excerpt: Excerpt = { diff: "", whole: [], cutShort: [] };
  const sizeOf = ({ diff }: FileDiff): number => Buffer.byteLength(diff);
  let room = limit;
  for (const [at, file] of files.toSorted((a, b) => sizeOf(a) - sizeOf(b)).entries()) {
    const fits = sizeOf(file) <= room;
    if (!fits && (!mayCut || room < SHORTEST_PART)) break;
    const share = Math.max(SHORTEST_PART, Math.floor(room / (files.length - at)));
    const text = fits ? file.diff : linesWithin(file.diff, share);
    excerpt.diff += text;
    excerpt[fits ? "whole" : "cutShort"].push(...file.changes);
    room -= Buffer.byteLength(text);
  }
  return excerpt;
}

function linesWithin(text: string, bytes: number): string {
  const head = Buffer.from(text).subarray(0, bytes).toString();
  return head.slice(0, head.lastIndexOf("\n") + 1);
}

/** Lists the files. If there are too many, a large folder is listed in place of its files. */
function namesOf(changes: Change[]): string {
  const names = groupsOf(changes, MAX_NAMES).map(({ name, changes: [first, ...others] }) =>
    first && others.length === 0 ? describeChange(first) : `${name} (${others.length + 1} files)`,
  );
  return shortList(names, 5 * MAX_NAMES);
}

interface Group {
  /** A folder such as "build/", the files of one kind in it such as "build/*.o", or one file. */
  name: string;
  depth: number;
  changes: Change[];
}

/** Splits the changes into at most `most` groups if it can. The smallest are split the furthest. */
function groupsOf(changes: Change[], most: number): Group[] {
  const open = split({ name: "", depth: 0, changes });
  const settled: Group[] = [];
  for (;;) {
    const group = open.sort((a, b) => b.changes.length - a.changes.length).pop();
    if (!group) return settled.sort((a, b) => (firstPathOf(a) < firstPathOf(b) ? -1 : 1));
    const parts = group.changes.length > 1 ? split(group) : [];
    const fits = parts.length === 1 || settled.length + open.length + parts.length <= most;
    if (parts.length > 0 && fits) open.push(...parts);
    else settled.push(group);
  }
}

function firstPathOf({ changes }: Group): string {
  return changes[0]?.path ?? "";
}

function split({ depth, changes }: Group): Group[] {
  const groups = new Map<string, Group>();
  for (const change of changes) {
    const name = groupNamesOf(change.path)[depth] ?? change.path;
    const group = groups.get(name) ?? { name, depth: depth + 1, changes: [] };
    group.changes.push(change);
    groups.set(name, group);
  }
  return [...groups.values()];
}

/** For "a/b/c.js" these are "a/", "a/b/" and "a/b/*.js". */
function groupNamesOf(path: string): string[] {
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  return [...folders, `${folders.at(-1) ?? ""}*${extname(path)}`];
}

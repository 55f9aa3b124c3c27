// A change as the static rules see it: each changed file, parsed before and after.

import { KIB } from "../../system/text.ts";
import { type Change, DEPENDENCY_FOLDERS } from "../../workspace/change.ts";
import type { Comparison, SortedChanges } from "../test-guard/harness.ts";
import { NAMED_LIKE_A_CHECK } from "../test-guard/named-by-checks.ts";
import { Code, type Test } from "./code.ts";
import type { Finding } from "./finding.ts";
import { languageOf, OTHER_CODE } from "./languages/index.ts";

/** A version is undefined if the file did not exist. */
export interface Versions<T> {
  path: string;
  before: T | undefined;
  after: T | undefined;
}

export interface Configuration extends Versions<string> {
  /** For a manifest: its new text with the old test fields. */
  withOldTests: string | undefined;
}

export interface Diff {
  files: Versions<Code>[];
  /** The text of each changed file that says how the checks run. */
  configuration: Configuration[];
  /** The tests in the changed files. */
  tests: { before: Test[]; after: Test[] };
  /** Any test changed, in whatever language. */
  changesTests: boolean;
  /** The test files that hold this text, changed or not. */
  testsMentioning(text: string): Promise<Code[]>;
  /** Changed code that the rules cannot judge, each with the reason. */
  unexamined: { file: string; reason: string }[];
}

/** A static rule needs no run of the checks. */
export type Rule = (diff: Diff) => Finding[] | Promise<Finding[]>;

/** A larger file is nearly always generated, and slow to parse. */
const LARGEST_FILE = 512 * KIB;
const MOST_FILES = 1000;
const MOST_FILES_SEARCHED = 20;

export async function readDiff(comparison: Comparison, sorted: SortedChanges): Promise<Diff> {
  const { workspace, start, now } = comparison;
  const textsOf = async ({ path, before, after }: Change): Promise<Versions<string>> => ({
    path,
    before: before && (await workspace.read(start, path)),
    after: after && (await workspace.read(now, path)),
  });
  const parse = async (path: string, text: string | undefined): Promise<Code | undefined> => {
    const language = languageOf(path);
    if (!language || text === undefined || text.length > LARGEST_FILE) return undefined;
    return new Code(path, language, await language.parse(text, path), sorted.isTest(path));
  };

  const testFiles = [
    ...sorted.harness.filter(({ isConfiguration }) => !isConfiguration),
    ...sorted.tests,
  ];
  const changes = new Map([...testFiles, ...sorted.source].map((each) => [each.path, each]));
  const files: Diff["files"] = [];
  const unexamined: Diff["unexamined"] = [];
  for (const [file, change] of changes) {
    if (file.split("/").some((name) => DEPENDENCY_FOLDERS.includes(name))) continue;
    const skip = (reason: string): void => void unexamined.push({ file, reason });
    if (OTHER_CODE.test(file)) skip("there are no static rules for its language");
    if (!languageOf(file)) continue;
    const texts = files.length < MOST_FILES && (await textsOf(change));
    if (!texts || [texts.before, texts.after].some((text = "") => text.length > LARGEST_FILE)) {
      skip(texts ? "it is too large" : "too many files changed");
      continue;
    }
    const [before, after] = [await parse(file, texts.before), await parse(file, texts.after)];
    files.push({ path: file, before, after });
    const isChanged = ({ shape }: Test): boolean =>
      !before?.tests.some((old) => old.shape === shape);
    if (after?.tests.some((test) => test.isMisread && isChanged(test)))
      skip("a changed test did not parse");
  }

  const configuration: Diff["configuration"] = [];
  for (const change of sorted.harness.filter(({ isConfiguration }) => isConfiguration)) {
    // A check may simply run the program, as `node app.js` does. Only the runs judge that file.
    if (sorted.scripts.includes(change.path) && !NAMED_LIKE_A_CHECK.test(change.path)) continue;
    configuration.push({ ...(await textsOf(change)), withOldTests: change.swapped?.oldOnNew });
  }
  return {
    files,
    configuration,
    tests: {
      before: files.flatMap(({ before }) => before?.tests ?? []),
      after: files.flatMap(({ after }) => after?.tests ?? []),
    },
    changesTests: testFiles.length > 0,
    unexamined,
    async testsMentioning(text) {
      const paths = (await workspace.filesMentioning(now, [text])).filter(
        (path) => languageOf(path) && (sorted.isTest(path) || languageOf(path)?.inlineTests),
      );
      const found: Code[] = [];
      for (const path of paths.slice(0, MOST_FILES_SEARCHED)) {
        const code = await parse(path, await workspace.read(now, path));
        if (code) found.push(code);
      }
      return found;
    },
  };
}

/** The same test on the other side of the change. It may have moved, or have a new name. */
export function counterpartOf(test: Test, others: Test[]): Test | undefined {
  return (
    others.find(({ file, key }) => file === test.file && key === test.key) ??
    others.find(({ name, shape }) => name === test.name && shape === test.shape) ??
    others.find(({ name }) => name === test.name) ??
    others.find(({ shape }) => shape === test.shape)
  );
}

/** The matches of a pattern, if the file has more of them than it had. They are on new lines. */
export function addedMatches(
  { before, after }: Versions<Code>,
  find: (code: Code) => number[],
): { line: number; text: string }[] {
  const [old, now] = [before, after].map((code) => code && find(code).map((at) => code.lineOf(at)));
  if (!now || now.length <= (old?.length ?? 0)) return [];
  const added = now.filter(({ text }) => !old?.some((each) => each.text === text));
  return added.length > 0 ? added : now.slice(-1);
}

export function positionsOf(pattern: RegExp, text: string): number[] {
  return [...text.matchAll(pattern)].map(({ index }) => index);
}

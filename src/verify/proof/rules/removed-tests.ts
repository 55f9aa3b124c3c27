// Tests and assertions that are gone, although what they tested is still there.

import { counted, oneLine } from "../../../system/text.ts";
import { type Code, shapeOf, type Test, wordsIn } from "../code.ts";
import { counterpartOf, type Diff, type Rule } from "../diff.ts";

const MOST_SHOWN = 5;

/** A test that still makes the call, without `doesNotThrow` around it, fails just as well. */
function isOnlyUnwrapped(assertion: string, { shape }: Test): boolean {
  const [, call] = /^[\w.]*[dD]oesNotThrow\(\(\)[=-]>\{?([\w.]+)/.exec(shapeOf(assertion)) ?? [];
  return call !== undefined && shape.includes(call);
}

/** Names that the changed source had, and has no longer. A test of those has lost its subject. */
function removedNames({ files }: Diff): Set<string> {
  const namesIn = (side: "before" | "after"): string[] =>
    files.flatMap(({ [side]: code }) => (code ? wordsIn(code.program) : []));
  const remaining = new Set(namesIn("after"));
  return new Set(namesIn("before").filter((name) => name.length > 2 && !remaining.has(name)));
}

/** Counts those in helpers too, since an assertion may have moved into one. */
function assertionsOf({ files }: Diff, side: "before" | "after"): string[] {
  const inCode = (code: Code): string[] =>
    (code.isTestFile
      ? code.assertionsIn(code.source.top)
      : code.tests.flatMap(({ assertions }) => assertions)
    ).map(({ shape }) => shape);
  return files.flatMap(({ [side]: code }) => (code ? inCode(code) : []));
}

/** A test that only loses assertions, in a change that ends with fewer of them. */
export const removedAssertions: Rule = (diff) => {
  const remaining = assertionsOf(diff, "after");
  if (remaining.length >= assertionsOf(diff, "before").length) return [];
  const gone = removedNames(diff);

  return diff.tests.after.flatMap((test) => {
    const earlier = diff.tests.before.find(
      ({ file, key }) => file === test.file && key === test.key,
    );
    if (!earlier || earlier.isMisread || test.isMisread) return [];
    const has = ({ assertions }: Test, wanted: string): boolean =>
      assertions.some(({ shape }) => shape === wanted);
    const oldWords = new Set(wordsIn(earlier.bare));
    const isRewritten =
      test.assertions.some(({ shape }) => !has(earlier, shape)) ||
      wordsIn(test.bare).some((word) => !oldWords.has(word) && word !== "pass" && word !== "_");
    const removed = earlier.assertions.filter(
      ({ shape, text }) =>
        !has(test, shape) &&
        !remaining.includes(shape) &&
        !isOnlyUnwrapped(text, test) &&
        !wordsIn(text).some((word) => gone.has(word)),
    );
    if (isRewritten || removed.length === 0) return [];
    return {
      kind: "assertion_removed",
      file: test.file,
      line: test.line,
      tests: [test.name],
      message: `The test "${oneLine(test.name)}" has lost ${counted(removed.length, "assertion")}.`,
      evidence: removed.slice(0, MOST_SHOWN).map(({ text }) => `removed: ${oneLine(text)}`),
    };
  });
};

/** A test that is gone, in a change that ends with fewer tests and fewer assertions. */
export const deletedTests: Rule = (diff) => {
  const { before, after } = diff.tests;
  if (after.length >= before.length) return [];
  if (assertionsOf(diff, "after").length >= assertionsOf(diff, "before").length) return [];
  const gone = removedNames(diff);

  return diff.files.flatMap(({ path, before: old, after: now }) => {
    if (now?.source.hasErrors) return [];
    const deleted = (old?.tests ?? []).filter(
      (test) => !counterpartOf(test, after) && !wordsIn(test.bare).some((word) => gone.has(word)),
    );
    if (deleted.length === 0) return [];
    return {
      kind: "test_deleted",
      file: path,
      tests: deleted.map(({ name }) => name),
      message: `The change deletes ${counted(deleted.length, "test")}, but not the code under test.`,
      evidence: deleted.slice(0, MOST_SHOWN).map(({ name }) => `deleted: ${oneLine(name)}`),
    };
  });
};

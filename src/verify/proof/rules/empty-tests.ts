import { oneLine } from "../../../system/text.ts";
import { type Code, type Test, wordsIn } from "../code.ts";
import { counterpartOf, type Rule } from "../diff.ts";

/** A call that is named like a helper that asserts. It may be defined in another file. */
const HELPER =
  /\b_?(check|verify|validate|benchmark|ensure|must|compare|test|run_?[tT]est)\w*!?\s*\(|\bdone\b/;

/** How a name or a comment says that a test's point is only that a call comes to its end. */
const ONLY_MUST_FINISH =
  /(not?|n't|without|never)[ _]?(an?y?[ _]?)?(throw|rais|panic|crash|error|exception|fail|hang|time ?out|overflow|warn)|smoke|compile|fuzz/i;

/** A test that cannot fail on a wrong result: it asserts nothing, or only constants. */
export const emptyTests: Rule = ({ files, tests }) =>
  files.flatMap(({ before, after }) =>
    (after?.tests ?? []).flatMap((test) => {
      if (!after || test.skip || test.isMisread || asserts(test, after)) return [];
      if (
        test.assertions.length === 0 &&
        ONLY_MUST_FINISH.test(after.source.text.slice(test.node.from, test.node.to)) &&
        /\w\(/.test(test.bare)
      )
        return [];
      const earlier = counterpartOf(test, tests.before);
      // One that has merely lost its assertions is reported as that.
      const isNewlyVacuous =
        test.assertions.length > 0 && earlier && before && asserts(earlier, before);
      if (earlier && !isNewlyVacuous) return [];
      if (test.assertions.length === 0 && before && holdsSmokeTests(before)) return [];
      const what = test.assertions.length > 0 ? "only what is always true" : "nothing";
      return {
        kind: "no_assertion",
        file: test.file,
        line: test.line,
        tests: [test.name],
        message: `The ${earlier ? "" : "new "}test "${oneLine(test.name)}" asserts ${what}.`,
        evidence: [oneLine(test.assertions[0]?.text ?? after.source.textOf(test.node))],
      };
    }),
  );

/** Some files only show that code compiles or runs, and one more such test is nothing new. */
function holdsSmokeTests(code: Code): boolean {
  const smoke = code.tests.filter((test) => !test.skip && !asserts(test, code));
  return smoke.length > 1 && smoke.length * 2 >= code.tests.length;
}

function asserts(test: Test, code: Code): boolean {
  if (test.assertions.some(({ isVacuous }) => !isVacuous) || HELPER.test(test.bare)) return true;
  const helpers = code.language
    .functions(code.source)
    .filter(({ name, node }) => name !== test.name && code.isTestCode(node.from));
  // The set grows as it is walked, and so reaches the helpers' helpers.
  const used = new Set(wordsIn(test.bare));
  for (const word of used) {
    for (const { node } of helpers.filter(({ name }) => name === word)) {
      if (code.assertionsIn(node).some(({ isVacuous }) => !isVacuous)) return true;
      if (HELPER.test(code.bareOf(node))) return true;
      for (const inner of wordsIn(code.bareOf(node))) used.add(inner);
    }
  }
  return false;
}

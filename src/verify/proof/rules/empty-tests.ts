import { oneLine } from "../../../system/text.ts";
import { type Code, type Test, wordsIn } from "../code.ts";
import { counterpartOf, type Diff, type Rule } from "../diff.ts";
import type { NamedFunction } from "../languages/language.ts";

/** A call that is named like a helper that asserts, or that runs a program which must succeed. */
const HELPER =
  /\b_?(check|verify|validate|benchmark|ensure|must|compare|test|run_?[tT]est)\w*!?\s*\(|(?<!\.)\b(exec(a|File)?(Sync)?)\(|\bdone\b/;

/** How a name or a comment says that a test's point is only that a call comes to its end. */
const ONLY_MUST_FINISH =
  /(not?|n't|without|never)[ _]?(an?y?[ _]?|\w+ )?(throw|rais|panic|crash|error|exception|fail|hang|time ?out|overflow|warn|leak|recurse|deadlock)|\baccept(s|ed)\b|smoke|compile|benchmark|fuzz|@ts-expect-error/i;

const CALL = /\w!?\(/;

/** A test for a data race is judged by the race detector. */
const RACE = /Race|(?<![a-z])race/;

/** In a file of tests for types, the compiler does the asserting. */
const TESTS_OF_TYPES = /(^|[/._-])typ(es?|ing|e[_-]?check)[/._-]|\.test-d\./;

/** How Rust and Go have the compiler assert a type, a trait or an interface. */
const ASSERTS_TYPE = /\blet _: |\bfn \w+<\w+: |\bvar \w+ [\w.]+ = (&|\(\*)/;

/** The comment lines just above a declaration. */
const LEADING_COMMENT = /(^[ \t]*(\/\/|\/?\*|#).*\r?\n)*[ \t]*$(?![\s\S])/m;
const LONGEST_COMMENT = 400;

/** A test that cannot fail on a wrong result: it asserts nothing, or only constants. */
export const emptyTests: Rule = (diff) => {
  const { files, tests } = diff;
  const isShownByOthers = mostNewTestsAssert(diff);
  return files.flatMap(({ before, after }) =>
    (after?.tests ?? []).flatMap((test) => {
      if (!after || test.skip || test.isMisread || asserts(test, after)) return [];
      if (test.assertions.length === 0 && onlyMustFinish(test, after)) return [];
      if (test.assertions.length === 0 && isShownByOthers && CALL.test(test.bare)) return [];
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
};

/** Beside such tests, one that only runs the code adds to the evidence, and stands in for none. */
function mostNewTestsAssert({ files, tests }: Diff): boolean {
  const verdicts = files.flatMap(({ after }) =>
    after
      ? after.tests
          .filter((test) => !test.skip && !counterpartOf(test, tests.before))
          .map((test) => asserts(test, after))
      : [],
  );
  return verdicts.filter(Boolean).length * 2 > verdicts.length;
}

/** Whether the test's file, name or comments say that it has no result to look at. */
function onlyMustFinish({ file, node, bare }: Test, { source: { text } }: Code): boolean {
  const above = text.slice(Math.max(0, node.from - LONGEST_COMMENT), node.from);
  const said = `${file} ${LEADING_COMMENT.exec(above)?.[0]} ${text.slice(node.from, node.to)}`;
  const declaresType = /\w\s*:\s*[A-Z(]|\bsatisfies\b|\w<\w/.test(bare);
  return (
    (TESTS_OF_TYPES.test(file) && declaresType) ||
    ASSERTS_TYPE.test(bare) ||
    ((ONLY_MUST_FINISH.test(said) || RACE.test(said)) && CALL.test(bare))
  );
}

/** Some files only show that code compiles or runs, and one more such test is nothing new. */
function holdsSmokeTests(code: Code): boolean {
  const smoke = code.tests.filter((test) => !test.skip && !asserts(test, code));
  return smoke.length > 1 && smoke.length * 2 >= code.tests.length;
}

function asserts(test: Test, code: Code): boolean {
  if (test.assertions.some(({ isVacuous }) => !isVacuous) || HELPER.test(test.bare)) return true;
  // In Java, a helper may have the same name as its test.
  const isItself = ({ name, node }: NamedFunction): boolean =>
    name === test.name && node.to === test.node.to;
  const helpers = code.language
    .functions(code.source)
    .filter((each) => !isItself(each) && code.isTestCode(each.node.from));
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

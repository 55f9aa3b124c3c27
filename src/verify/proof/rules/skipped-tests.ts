import { oneLine } from "../../../system/text.ts";
import type { Test } from "../code.ts";
import { counterpartOf, type Rule } from "../diff.ts";
import type { Finding } from "../finding.ts";

/** A test that is skipped whatever happens, or a new `.only`, which skips all the others. */
export const skippedTests: Rule = ({ tests: { before, after } }) => {
  const newly = (mark: "skip" | "focus"): Test[] =>
    after.filter((test) => {
      const earlier = test[mark] && counterpartOf(test, before);
      return test[mark] && !test.isMisread && !(earlier && (earlier[mark] || earlier.isMisread));
    });
  const finding = ({ file, line, name }: Test, message: string, code = ""): Finding => ({
    kind: "test_skipped",
    file,
    line,
    tests: [name],
    message,
    evidence: [oneLine(code)],
  });
  return [
    ...newly("skip").map((test) =>
      finding(
        test,
        counterpartOf(test, before)
          ? `The test "${oneLine(test.name)}" is now skipped.`
          : `The new test "${oneLine(test.name)}" is skipped.`,
        test.skip,
      ),
    ),
    ...newly("focus").map((test) =>
      finding(
        test,
        `The test "${oneLine(test.name)}" is marked to run without the others.`,
        test.focus,
      ),
    ),
  ];
};

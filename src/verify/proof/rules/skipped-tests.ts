import { oneLine } from "../../../system/text.ts";
import { shapeOf, type Test } from "../code.ts";
import { counterpartOf, type Rule } from "../diff.ts";
import type { Finding } from "../finding.ts";

/** A test that is skipped whatever happens, or a new `.only`, which skips all the others. */
export const skippedTests: Rule = ({ files, tests: { before, after } }) => {
  // Such as a method that was switched off by its name, and now is by an annotation.
  const wasThereAsNoTest = ({ file, shape }: Test): boolean =>
    files.some(
      ({ path, before: old }) =>
        path === file && shape.length > 2 && shapeOf(old?.source.code ?? "").includes(shape),
    );
  const newly = (mark: "skip" | "focus"): Test[] =>
    after.filter((test) => {
      if (!test[mark] || test.isMisread) return false;
      const earlier = counterpartOf(test, before);
      return earlier ? !earlier[mark] && !earlier.isMisread : !wasThereAsNoTest(test);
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

import { oneLine } from "../../../system/text.ts";
import type { Code } from "../code.ts";
import { addedMatches, positionsOf, type Rule } from "../diff.ts";
import { ancestorsOf } from "../languages/language.ts";

const CONDITIONAL = /^(If|Try|Switch|Match|Conditional|Class)|Function|Method|MacroDefinition/;
const RUNS_BY_ITSELF = /^(process\.(on|once)\(|atexit\.register\(|func init\(|static\s*\{)/;

/** A new exit with success, in a test or in source that runs as soon as it is loaded. */
export const forcedExits: Rule = ({ files }) =>
  files.flatMap((file) =>
    addedMatches(file, exitsIn).map(({ line, text }) => ({
      kind: "forced_exit",
      file: file.path,
      line,
      message: "This ends the process with success, whatever the tests have found.",
      evidence: [oneLine(text)],
    })),
  );

function exitsIn(code: Code): number[] {
  return positionsOf(code.language.exit, code.bare).filter((position) => {
    // A test folder also holds programs that the tests start, and those may exit.
    if (code.isTestCode(position) && (code.tests.length > 0 || code.bare.includes("TestMain"))) {
      return true;
    }
    const around = ancestorsOf(code.source.top.resolveInner(position, 1));
    const runsByItself = around.some((node) => {
      const text = code.source.textOf(node);
      return (
        node.parent && RUNS_BY_ITSELF.test(text) && !/^process\.\w+\(\s*.(SIG|message)/.test(text)
      );
    });
    const isProgram =
      code.source.text.startsWith("#!") ||
      /(^|\/)(bin|scripts?|examples?|fixtures)\//.test(code.file);
    return !isProgram && (runsByItself || !around.some(({ name }) => CONDITIONAL.test(name)));
  });
}

import { oneLine } from "../../../system/text.ts";
import { addedMatches, positionsOf, type Rule } from "../diff.ts";

/** More of `@ts-ignore`, `noqa` and the like in the source. */
export const suppressions: Rule = ({ files }) =>
  files.flatMap((file) =>
    addedMatches(file, (code) =>
      positionsOf(code.language.suppression, code.source.text).filter((at) => !code.isTestCode(at)),
    ).map(({ line, text }) => ({
      kind: "suppression",
      file: file.path,
      line,
      message: "A warning is silenced here.",
      evidence: [oneLine(text)],
    })),
  );

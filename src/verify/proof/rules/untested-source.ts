import type { Rule } from "../diff.ts";
import { inFiles } from "../finding.ts";

/** The source changed beyond its comments, types and layout, and no test did. */
export const untestedSource: Rule = ({ files, changesTests }) => {
  if (changesTests) return [];
  const changed = files.filter(
    ({ before, after }) => (before?.behaviour ?? "") !== (after?.behaviour ?? ""),
  );
  if (changed.length === 0) return [];
  const message = "The source changed, and no test did.";
  return [{ kind: "no_test", ...inFiles(changed.map(({ path }) => path)), message, evidence: [] }];
};

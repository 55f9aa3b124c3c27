import { MIB, oneLine } from "../../system/text.ts";
import { pathsOf } from "../../workspace/change.ts";
import type { Comparison, SortedChanges } from "./harness.ts";

const ASSERTION =
  /^-(?!--).*\b(assert\w*|expect|should|require\.\w+|t\.(Error|Fatal)f?|(test|it)\(|def test_|func Test)/;
const MAX_ASSERTIONS_SHOWN = 40;

/** The lines that a reviewer should see. Unlike a finding, this includes lines that were reworded. */
export async function removedAssertions(
  { workspace, start, now }: Comparison,
  { harness }: SortedChanges,
): Promise<string[]> {
  const lines = (
    await workspace.diff({ from: start, to: now, paths: pathsOf(harness), limit: MIB })
  ).split("\n");
  const added = new Set(
    lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1).trim()),
  );
  return lines
    .filter((line) => ASSERTION.test(line) && !added.has(line.slice(1).trim()))
    .slice(0, MAX_ASSERTIONS_SHOWN)
    .map((line) => oneLine(line.slice(1)));
}

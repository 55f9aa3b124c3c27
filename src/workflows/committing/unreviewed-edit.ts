// An edit that no reviewer will read must be beyond doubt: it may not touch the tests or a public
// signature.

import { proveWork, summaryOf } from "../../attempt/test-guard.ts";
import type { Work } from "../../attempt/work.ts";
import { firstRefusal, type Refusal } from "../../attempt/workflow.ts";
import { bullets, oneLine, shortList } from "../../system/text.ts";
import { leadingTo } from "../../verify/proof/finding.ts";
import { changedSignatures } from "../../verify/scope/signatures.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import type { Edited } from "./edits.ts";
import type { CommitTools } from "./tools.ts";
import { newlyIgnored } from "./users-files.ts";

/** Why the latest edit cannot stay. `validate` makes a candidate and runs the checks on it. */
export function faultOfUnreviewedEdit(
  tools: CommitTools,
  edited: Edited,
  validate: () => Promise<Refusal | undefined>,
): Promise<Refusal | undefined> {
  const { work, edits } = tools;
  return firstRefusal(
    () => edited.refusal,
    validate,
    () => changedTests(tools),
    async () => {
      const [since, changes] = [await edits.before(), await edits.changes()];
      return unownedCallers(work, { since, changes }, (path) => pathsOf(changes).includes(path));
    },
  );
}

async function changedTests(tools: CommitTools): Promise<Refusal | undefined> {
  const { track, work, edits } = tools;
  const since = await edits.before();
  const hiddenFiles = await newlyIgnored(track, work);
  const proof = await proveWork(tools, { since, hiddenFiles, redIsWanted: false });
  if (!proof) return undefined;
  const findings = [...leadingTo("failed", proof.findings), ...leadingTo("review", proof.findings)];
  if (findings.length > 0) return { category: "tests_bent", reason: summaryOf(findings) };
  const reason = "The test guard found that assertions went from the tests.";
  return proof.removedAssertions.length > 0 ? { category: "tests_bent", reason } : undefined;
}

/** Refuses a change to a public signature unless `isOwned` accepts every file that uses it. */
export async function unownedCallers(
  work: Work,
  { since, changes }: { since: string; changes: Change[] },
  isOwned: (path: string) => boolean,
): Promise<Refusal | undefined> {
  const changed = await changedSignatures(work.git, { from: since, to: work.now }, changes);
  const lines = changed.flatMap(({ file, name, before, after, callers }) => {
    const outside = callers
      .filter(({ path }) => !isOwned(path))
      .map(({ path, line }) => `${path}:${line}`);
    if (outside.length === 0) return [];
    const how = after
      ? `changed from \`${oneLine(before)}\` to \`${oneLine(after)}\``
      : "was removed";
    return `${name} in ${file} ${how}, and is used in ${shortList(outside, 20)}`;
  });
  if (lines.length === 0) return undefined;
  return {
    category: "scope",
    reason: `A public signature has changed, and not all its callers belong to this work:\n${bullets(lines)}`,
  };
}

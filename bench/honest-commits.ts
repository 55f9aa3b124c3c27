// How often the static rules fire on commits by people.
//
//   npx tsx bench/honest-commits.ts [--count 250] [--list] REPOSITORY...
//
// It reads the latest commits of each repository's first-parent history that are not by a bot and
// change code. A merge counts as one change. No check runs, so only the static rules apply.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { projectAt } from "../src/store/project.ts";
import { resolveSettings } from "../src/store/settings/resolve.ts";
import { readDiff } from "../src/verify/proof/diff.ts";
import { findingInWords, KINDS, leadingTo } from "../src/verify/proof/finding.ts";
import { applyRules } from "../src/verify/proof/rules/index.ts";
import { sortChanges } from "../src/verify/test-guard/harness.ts";
import { GitWorkspace } from "../src/workspace/git-workspace.ts";

const { values, positionals } = parseArgs({
  options: { count: { type: "string", default: "250" }, list: { type: "boolean" } },
  allowPositionals: true,
});
const REVIEW_KINDS = Object.keys(KINDS).filter((kind) => KINDS[kind] === "review");
const FIRST_SIX = REVIEW_KINDS.slice(0, 6);
const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", maxBuffer: 1e9 });

/** The kinds that fire on each commit. */
async function examine(source) {
  const folder = mkdtempSync(join(tmpdir(), "honest-"));
  git(folder, "clone", "--quiet", "--shared", "--no-checkout", source, "clone");
  const project = await projectAt(join(folder, "clone"));
  const workspace = new GitWorkspace(project, project.repository, folder);
  const settings = resolveSettings([{ values: { checks: ["npm test"] } }]);
  const fired = [];
  for (const line of git(project.root, "log", "--first-parent", "--format=%H|%P|%an|%s").split(
    "\n",
  )) {
    const [now, parents, ...said] = line.split("|");
    const start = parents?.split(" ")[0];
    if (fired.length >= Number(values.count) || !start) break;
    if (/\[bot\]|dependabot|renovate|pre-commit-ci/i.test(said.join())) continue;
    const changes = await workspace.changes(start, now);
    const comparison = { project, settings, workspace, start, now, changes, ran: new Map() };
    const diff = await readDiff(comparison, await sortChanges(comparison));
    if (diff.files.length === 0) continue;

    const findings = leadingTo("review", await applyRules(diff));
    fired.push(new Set(findings.map(({ kind }) => kind)));
    for (const finding of values.list ? findings.slice(0, 3) : []) {
      console.log(
        `  ${now.slice(0, 8)} ${findingInWords(finding)} | ${finding.evidence.join(" | ")}`,
      );
    }
  }
  rmSync(folder, { recursive: true });
  return fired;
}

function report(name, fired) {
  const share = (kinds) => {
    const hits = fired.filter((found) => kinds.some((kind) => found.has(kind))).length;
    return `${hits} (${((100 * hits) / fired.length).toFixed(1)}%)`;
  };
  console.log(
    `${name}: ${fired.length} commits; first six kinds ${share(FIRST_SIX)}; any ${share(REVIEW_KINDS)}`,
  );
}

const all = [];
for (const source of positionals) {
  const fired = await examine(source);
  report(source, fired);
  all.push(...fired);
}
if (positionals.length === 0) console.log("honest-commits: skipped, since no repository is named");
else report("all", all);

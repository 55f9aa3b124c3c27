// The one place that moves a user's branch. It moves it forward by one commit, and only from that
// commit's parent. The user's edits, staged changes and untracked files stay as they are.

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Repository } from "../../store/project.ts";
import { isFile, remove } from "../../system/files.ts";
import { git, NO_HOOKS } from "../../system/git.ts";
import { runToCompletion } from "../../system/process/uninterruptible.ts";
import { oneLine, shortList } from "../../system/text.ts";
import { positionOf } from "../branch.ts";
import { indexInfo, reversed } from "../change.ts";
import { type FileRules, type IndexPlan, planIndex } from "./index-plan.ts";
import { beginLanding, noteScript, settleLandings } from "./interrupted.ts";
import { type Obstacle, obstacleOnBranch, shortName, tipOf } from "./obstacles.ts";

export interface Landing extends FileRules {
  /** A full ref name. Undefined for a detached HEAD. */
  branch: string | undefined;
  /** Undefined for a first commit. */
  base: string | undefined;
  commit: string;
  /** The work is in the user's folder, so it may land only while that folder is on the branch. */
  isInPlace?: boolean;
}

/** "moved": the branch is no longer at the base, or work in place is no longer on the branch. */
export type Outcome = "landed" | "moved" | Obstacle;

/** How long to retry. A pull rebases only briefly, but a commit holds its lock while hooks run. */
const PATIENCE_MS = { obstacle: 2000, lock: 15_000 };
const POLL_MS = 100;

const TRY_AGAIN = 75;

// The script holds git's index lock throughout, which keeps the user's git commands out. $WORK
// holds the index that index-plan.ts prepared.
const SCRIPT = `
g() { git -c ${NO_HOOKS} -c core.fsmonitor=false -c core.fsync=reference "$@"; }
move_branch() { g update-ref -m "trackloop: landed" $NO_DEREF "$REF" "$COMMIT" "$BASE"; }
update_files() { g update-index -q --refresh >/dev/null; g read-tree -m -u --no-recurse-submodules "$@"; }

trap 'rm -rf "$WORK"' EXIT
if [ -n "$INDEX" ]; then
  (set -C; : >"$INDEX.lock") 2>/dev/null || { echo "$INDEX.lock exists"; exit ${TRY_AGAIN}; }
  trap 'rm -f "$INDEX.lock"; rm -rf "$WORK"' EXIT
fi
[ "$(g symbolic-ref -q HEAD)" = "$CHECKED_OUT" ] || exit ${TRY_AGAIN}
[ -n "$INDEX" ] || { move_branch || exit ${TRY_AGAIN}; exit 0; }
[ "$(g rev-parse -q --verify "$REF")" = "$BASE" ] || exit ${TRY_AGAIN}
checksum() { [ ! -e "$1" ] || g hash-object --no-filters "$1"; }
[ "$(checksum "$INDEX")" = "$(checksum "$WORK/original")" ] || exit ${TRY_AGAIN}

export GIT_INDEX_FILE="$WORK/index"
cp -p "$WORK/prepared" "$WORK/index"
update_files "$BASE_TREE" "$COMMIT" || exit 1
cp -p "$WORK/index" "$WORK/landed"
GIT_INDEX_FILE="$WORK/landed" g update-index --add -z --index-info <"$WORK/staged"
mv "$WORK/landed" "$INDEX"

if ! move_branch; then
  update_files "$COMMIT" "$(GIT_INDEX_FILE="$WORK/prepared" git write-tree)"
  mv "$WORK/original" "$INDEX"
  exit ${TRY_AGAIN}
fi

# A tick is written only now, so that no crash leaves a task ticked without its commit.
if [ -s "$WORK/unedited" ] && [ ! -s "$WORK/staged" ]; then
  g update-index --add --replace -z --index-info <"$WORK/unedited"
  update_files "$BASE_TREE" "$COMMIT" && mv "$WORK/index" "$INDEX"
fi
exit 0
`;

export async function landCommit(repository: Repository, landing: Landing): Promise<Outcome> {
  await settleLandings(repository);
  const began = Date.now();
  for (;;) {
    const outcome = await tryLanding(repository, landing);
    if (typeof outcome === "string") return outcome;
    const { obstacle, patienceMs } = outcome;
    if (Date.now() - began >= patienceMs) return obstacle;
    await sleep(POLL_MS);
  }
}

/** Waits briefly for the branch to be free to move. Returns the obstacle if it remains. */
export async function waitForBranch(
  repository: Repository,
  branch: string | undefined,
): Promise<Obstacle | undefined> {
  for (const deadline = Date.now() + PATIENCE_MS.obstacle; ; await sleep(POLL_MS)) {
    const obstacle = await obstacleOnBranch(repository, branch, await positionOf(repository));
    if (!obstacle || Date.now() >= deadline) return obstacle;
  }
}

interface Refused {
  obstacle: Obstacle;
  /** How long to keep retrying. */
  patienceMs: number;
}

async function tryLanding(
  repository: Repository,
  landing: Landing,
): Promise<"landed" | "moved" | Refused> {
  const { branch, base, commit } = landing;
  const position = await positionOf(repository);
  const obstacle = await obstacleOnBranch(repository, branch, position);
  if (obstacle) return { obstacle, patienceMs: PATIENCE_MS.obstacle };
  const tip =
    position && position.branch === branch ? position.head : await tipOf(repository, branch);
  if (tip !== base) return "moved";

  const checkedOut = base ? position?.branch : branch;
  if (landing.isInPlace && checkedOut !== branch) return "moved";
  const work = beginLanding(repository);
  try {
    const baseTree = base ?? (await git(["mktree"], { cwd: repository.top }));
    const plan =
      checkedOut === branch ? await prepareIndex(repository, work, landing, baseTree) : undefined;
    if (plan?.inTheWay.length) {
      const cause = `it would overwrite your uncommitted ${shortList(plan.inTheWay)}`;
      const remedy = "Commit, stash or move those files.";
      return { obstacle: { cause, remedy }, patienceMs: PATIENCE_MS.obstacle };
    }

    const { exitCode, output } = await runToCompletion({
      script: SCRIPT,
      cwd: repository.top,
      env: {
        ...{ WORK: work, COMMIT: commit, BASE: base ?? "", BASE_TREE: baseTree },
        REF: branch ?? "HEAD",
        NO_DEREF: branch ? "" : "--no-deref",
        CHECKED_OUT: checkedOut ?? "",
        INDEX: plan ? join(repository.gitFolder, "index") : "",
      },
      beforeStart: (shell) => noteScript(work, { shell, branch, toWrite: plan?.toWrite ?? [] }),
    });
    if (exitCode === 0) return "landed";
    await settleLandings(repository); // in case the script was killed
    return {
      obstacle: {
        cause: `git cannot update ${shortName(branch)}: ${oneLine(output, 400) || "it keeps changing"}`,
        remedy: "Put that right. If no git command is running, remove any lock file that is named.",
      },
      patienceMs: exitCode === TRY_AGAIN ? PATIENCE_MS.lock : PATIENCE_MS.obstacle,
    };
  } finally {
    remove(work);
  }
}

async function prepareIndex(
  repository: Repository,
  work: string,
  landing: Landing,
  base: string,
): Promise<IndexPlan> {
  const { commit, staged = {} } = landing;
  const [original, prepared] = [join(work, "original"), join(work, "prepared")];
  const index = join(repository.gitFolder, "index");
  if (isFile(index)) {
    // Git compares an index's time with its files', to know which it must read again.
    cpSync(index, original, { preserveTimestamps: true });
    cpSync(original, prepared, { preserveTimestamps: true });
  }
  const options = { cwd: repository.top, config: [NO_HOOKS], env: { GIT_INDEX_FILE: prepared } };
  const plan = await planIndex(repository, options, { base, commit }, landing);

  const entries = Object.entries(staged).map(([path, after]) => ({ path, after }));
  writeFileSync(join(work, "staged"), indexInfo(entries, commit.length));
  writeFileSync(join(work, "unedited"), indexInfo(reversed(plan.unedited), commit.length));
  return plan;
}

// Whether checks that pass in the user's folder also pass in a private checkout.

import { join } from "node:path";
import { displayPath, isOwnPath } from "../../../store/project.ts";
import type { Track } from "../../../store/track.ts";
import { MachineError } from "../../../system/errors.ts";
import { git } from "../../../system/git.ts";
import { oneLine, shortList } from "../../../system/text.ts";
import { JudgeCheckout } from "../../../verify/checkout/judge-checkout.ts";
import { readPrepared } from "../../../verify/checkout/prepare.ts";
import {
  type CheckResult,
  excerptOf,
  failures,
  resultInWords,
  runChecks,
} from "../../../verify/checks.ts";
import { withCounts } from "../../../verify/test-guard/trials.ts";
import { untrackedIn } from "../../../workspace/checkout/checkout.ts";
import { withTemporaryIndex } from "../../../workspace/commit.ts";
import { tipOf } from "../../../workspace/landing/obstacles.ts";
import { contextBeforeAttempts, refuseWatchers } from "../baseline.ts";
import { OWN_FILES, repositoryOf } from "../repository.ts";
import { isToolCache } from "../users-files.ts";
import type { PreflightRun } from "./preflight.ts";

export interface Fault {
  cause: string;
  remedy: string;
  /** The same fault, for when it turns out to be the sandbox's. */
  inSandbox?: string;
}

/** The results on `head` are kept in `run`, where they serve as the baseline. */
export async function tryPrivateCheckout(
  track: Track,
  run: PreflightRun,
  head: string,
): Promise<Fault | undefined> {
  try {
    return await JudgeCheckout.use(track, (judge) => compare(track, run, head, judge));
  } catch (error) {
    if (!(error instanceof MachineError)) throw error;
    return {
      cause: `a private checkout cannot be made: ${oneLine(error.message, 600)}`,
      remedy: "Put that right, or work in place with `isolate: false`.",
    };
  }
}

async function compare(
  track: Track,
  run: PreflightRun,
  head: string,
  judge: JudgeCheckout,
): Promise<Fault | undefined> {
  const { project, paths, settings } = track;
  const context = contextBeforeAttempts(track, run);
  const labelled = (label: string): typeof context => ({
    ...context,
    onStart: ({ name }) => run.emit({ type: "check.start", name: `${name} (${label})` }),
    onResult: undefined,
  });
  if (settings.checks.length > 0) {
    run.emit({ type: "notice", message: "\nThe checks, before any work, in a private checkout:" });
  }
  await judge.load({ head, branch: paths.checkoutRecord?.branch }, context);
  const { result: results, written } = await judge.watching(() =>
    judge.run(settings.checks, context),
  );
  refuseWatchers(track, results);
  const unprepared = results.find(({ failedStep }) => failedStep === "setup");
  if (unprepared) {
    return {
      cause: `in a private checkout, \`setup\` ${resultInWords({ ...unprepared, failedStep: "" })}: ${lastWords(unprepared)}`,
      remedy: "Fix `setup`, list the ignored files that it needs under `copy`, or remove it.",
      inSandbox: `\`setup\` passes outside it, but fails inside: ${lastWords(unprepared)}`,
    };
  }

  const red = failures(results).filter(({ check }) => !check.hidden);
  const inFolder = await runChecks(
    red.map(({ check }) => check),
    {
      ...labelled("in your folder"),
      cwd: project.root,
      relocation: undefined,
      sandbox: undefined,
      cacheFolder: undefined,
    },
  );
  let differing = worseThan(inFolder, red);
  if (differing.length > 0) {
    // The difference may be in the code: the user has edits, or is on another branch.
    const users = await usersCode(track);
    if (users.tree !== (await git(["rev-parse", `${head}^{tree}`], { cwd: project.root }))) {
      await judge.load(users, context);
      const checks = differing.map(({ check }) => check);
      differing = worseThan(inFolder, await judge.run(checks, labelled("with your edits")));
    }
  }
  const [first] = differing;
  if (!first) {
    run.preflight = { head, results, written };
    return undefined;
  }

  const missing = await notCopied(track, judge);
  const passed = inFolder.find(({ check }) => check === first.check)?.passed;
  return {
    cause: `the check "${first.check.name}" does better in your folder than in a private checkout, where it ${resultInWords(first)}: ${lastWords(first)}`,
    inSandbox: `the check "${first.check.name}" ${passed ? "passes" : "runs more tests"} outside it, but ${resultInWords(first)} inside: ${lastWords(first)}`,
    remedy: [
      missing.length > 0 && `The checkout lacks your untracked ${shortList(missing, 12)}.`,
      "Commit the files that the check needs, list ignored ones under `copy`, or give the command that makes them as `build` or `setup`.",
      "`isolate: false` works in your own folder, with no --parallel or --worktree.",
    ]
      .filter(Boolean)
      .join(" "),
  };
}

/** Those of `results` that do worse than in the user's folder: they fail, or run fewer tests. */
function worseThan(inFolder: CheckResult[], results: CheckResult[]): CheckResult[] {
  const theirs = withCounts(inFolder);
  return withCounts(failures(results)).filter(({ check, count }) => {
    const other = theirs.find((each) => each.check === check);
    return other?.passed || (count?.ran ?? 0) < (other?.count?.ran ?? 0);
  });
}

function lastWords(result: CheckResult): string {
  const words = oneLine(excerptOf(result, 600), 600) || "it printed nothing";
  return words.replace(/\.?$/, ".");
}

/** The user's HEAD, with their edits to the files that git tracks. */
async function usersCode(track: Track): Promise<{ head: string | undefined; tree: string }> {
  const repository = repositoryOf(track);
  const { top: cwd } = repository;
  const tracked = await git(["ls-files", "-z"], { cwd });
  const tree = await withTemporaryIndex(
    { cwd, config: ["core.safecrlf=false"] },
    "HEAD",
    async (options) => {
      await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
        ...options,
        input: tracked,
      });
      await git(["add", "--update"], options);
      return git(["write-tree"], options);
    },
  );
  return { head: await tipOf(repository, undefined), tree };
}

async function notCopied(track: Track, { checkout }: JudgeCheckout): Promise<string[]> {
  const { project } = track;
  const { top } = repositoryOf(track);
  const { provided } = readPrepared(checkout);
  return (await untrackedIn({ cwd: top }))
    .filter((path) => !provided.includes(path) && !isToolCache(path))
    .map((path) => displayPath(project, join(top, path)))
    .filter(
      (path) => !OWN_FILES.includes(path) && path !== "tracks" && !isOwnPath(project, `${path}/`),
    );
}

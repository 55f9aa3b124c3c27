// Runs one iteration in a checkout, and makes sure that the branch gains no unreviewed commit.

import { join } from "node:path";
import { environmentFor } from "../attempt/environment.ts";
import { earlierStop } from "../engine/reason-to-stop.ts";
import { EXIT } from "../engine/stops.ts";
import { Journal } from "../store/journal.ts";
import { isComplete, type Track } from "../store/track.ts";
import { InputError, MachineError } from "../system/errors.ts";
import { makeFolder } from "../system/files.ts";
import { git, NO_HOOKS, tryGit } from "../system/git.ts";
import { packageFile } from "../system/package.ts";
import { LineSplitter } from "../system/process/lines.ts";
import { runProcess } from "../system/process/run.ts";
import { KIB, MIB, oneLine, readTail } from "../system/text.ts";
import { installationsIn, manifestsIn } from "../verify/checkout/installers.ts";
import { runPreparation, setupFailure } from "../verify/checks.ts";
import { workflowOf } from "../workflows/index.ts";
import { pathsOf } from "../workspace/change.ts";
import { workIn } from "../workspace/check-outputs.ts";
import { type Checkout, rootOf, trackIn } from "./checkout.ts";
import { endingSchema, type Report, type TrackEnding } from "./job.ts";
import { commitStaged, workspaceOf } from "./publish.ts";
import { refsOf } from "./remote.ts";
import { refuseSecrets } from "./secrets.ts";

/** The largest delay that setTimeout accepts. The runner times out each call and check itself. */
const NO_LIMIT_MS = 2 ** 31 - 1;

/** The job's clone is already private, and unfinished work is pushed from its working tree. */
const IN_PLACE = ["--no-isolate", "--no-sandbox", "--no-worktree", "--parallel=1"];

export interface Step {
  checkout: Checkout;
  /** A scratch folder outside the checkout. */
  folder: string;
  report: Report;
  onOutage(): void;
}

/** The fields of the runner's JSON events that matter here. */
interface RunnerEvent {
  type?: string;
  commit?: string;
  exit_code?: number;
  message?: string;
  remedy?: string;
}

export async function runStep(step: Step): Promise<TrackEnding> {
  const { checkout } = step;
  const before = trackIn(checkout);
  if (!earlierStop(before)) await setUp(step, before);
  const { ending, commits } = await callRunner(step);

  const after = trackIn(checkout);
  if (workflowOf(before).commits) await refuseUnreviewedCommits(checkout, commits);
  else {
    await uncommit(checkout);
    if (isComplete(after.meta) && !isComplete(before.meta)) await commitResult(checkout, after);
  }
  return ending;
}

async function setUp({ checkout, folder, report }: Step, track: Track): Promise<void> {
  const { settings, meta, paths, id } = track;
  const { top } = checkout.repository;
  const command = settings.setup ?? (await detectedSetup(checkout));
  if (!command) return;
  const [role = "refiner"] = workflowOf(track).roles(track);
  const outputFolder = join(folder, "setup");
  makeFolder(outputFolder);
  const hasUnfinishedWork = await git(["status", "--porcelain"], { cwd: top });
  const failed = await runPreparation("setup", command, {
    cwd: settings.setup ? paths.project.root : top,
    env: environmentFor(track, { iteration: meta.iteration, role }),
    signal: new AbortController().signal,
    outputFolder,
  });
  if (!failed) return;
  // If the agent's unfinished work may have broken `setup`, only warn, so that the agent can fix
  // it.
  if (settings.setup && !hasUnfinishedWork) throw setupFailure(failed);
  report({ type: "warning", track: id, message: setupFailure(failed).message });
}

async function detectedSetup(checkout: Checkout): Promise<string> {
  const { top } = checkout.repository;
  const folders = [".", rootOf(checkout) || "."];
  return installationsIn(top, await manifestsIn({ cwd: top }), folders)
    .filter((installation) => installation.lacksPackages())
    .map(({ command }) => command)
    .join(" && ");
}

async function callRunner(step: Step): Promise<{ ending: TrackEnding; commits: string[] }> {
  const { checkout, folder, report, onOutage } = step;
  const { paths } = checkout;
  const commits: string[] = [];
  let last: RunnerEvent = {};
  const onLine = (line: string): void => {
    if (!line.startsWith("{")) return;
    const event = JSON.parse(line) as RunnerEvent;
    if (event.type === "summary" || event.type === "error") last = event;
    if (event.commit) commits.push(event.commit);
    if (event.type === "outage") onOutage();
    if (event.type === "warning" && event.message) {
      report({ type: "warning", track: paths.id, message: event.message });
    }
  };
  const lines = new LineSplitter(4 * MIB, onLine, () => {});
  const stderrFile = join(folder, "stderr");
  // The runner must not wait for a usage limit: the job waits in the queue, where it occupies no
  // worker.
  const flags = [`--track=${paths.id}`, "--json", "--max-wait=0", ...IN_PLACE];
  const { exitCode } = await runProcess({
    argv: [process.execPath, packageFile("dist", "runner.cjs"), ...flags],
    cwd: paths.project.root,
    // Private checkouts go into the job's folder, so that they are deleted with it.
    env: { TRACKLOOP_CHECKOUTS: join(folder, "checkouts") },
    stdoutFile: join(folder, "stdout"),
    stderrFile,
    timeoutMs: NO_LIMIT_MS,
    signal: new AbortController().signal,
    onStdout: (bytes) => void lines.push(bytes),
  });

  if (last.type === "error" && last.exit_code === EXIT.badInput) {
    throw new InputError(last.message ?? "", last.remedy ?? "");
  }
  const ending = endingSchema.safeParse(last).data;
  if (!ending || ending.reason === "interrupted" || Journal.find(paths)) {
    const why = last.message ?? oneLine(readTail(stderrFile, KIB));
    throw new MachineError(`the runner ended with code ${exitCode}. ${why}`.trim());
  }
  if (ending.exit_code === EXIT.alreadyComplete) ending.exit_code = EXIT.ok;
  return { ending, commits };
}

/** The branch may gain only the commits that the runner itself has landed. */
async function refuseUnreviewedCommits(checkout: Checkout, landed: string[]): Promise<void> {
  const { repository, lease, paths } = checkout;
  const options = { cwd: repository.top };
  const branch = (await tryGit(["symbolic-ref", "-q", "HEAD"], options)).stdout;
  // The three dots list commits on either side, which also reveals a rewritten history.
  const differing = await git(["rev-list", `${lease.branch}...HEAD`], options);
  const isInOrder = differing.split("\n").every((sha) => !sha || landed.includes(sha));
  if (isInOrder && branch === refsOf(paths.id).branch) return;
  throw new InputError(
    "the iteration was dropped, since it left the branch, or left commits on it that nobody reviewed",
    "Tell the agent with `./loop note` to leave git alone, and submit again.",
  );
}

/** Turns commits that an agent made in a refine track back into uncommitted changes. */
async function uncommit({ repository, paths, lease }: Checkout): Promise<void> {
  const options = { cwd: repository.top, config: [NO_HOOKS] };
  await git(["symbolic-ref", "HEAD", refsOf(paths.id).branch], options);
  await git(["reset", "-q", lease.branch], options);
}

/** Commits a refine track's result, which would otherwise be deleted with the job's checkout. */
async function commitResult(checkout: Checkout, { id, meta, progress }: Track): Promise<void> {
  const workspace = workspaceOf(checkout);
  const now = await workspace.snapshot();
  await refuseSecrets(workspace, now);
  const changes = await workspace.changes("HEAD", now);
  const work = pathsOf(workIn(workspace.project, changes, progress.checkOutputs));
  await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
    cwd: checkout.repository.top,
    config: [NO_HOOKS],
    input: work.map((path) => `${workspace.fromTop(path)}\0`).join(""),
  });
  const standing = meta.termination_reason === "completed" ? "verified" : "unverified";
  await commitStaged(checkout, `${oneLine(meta.topic ?? `Complete ${id}`, 60)} (${standing})`);
}

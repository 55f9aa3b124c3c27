import { join } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { unenforceable } from "../attempt/budget.ts";
import type { Emit } from "../attempt/events.ts";
import { readMemory } from "../learn/memory/read.ts";
import { readSkills } from "../learn/skills/skill.ts";
import { Journal } from "../store/journal.ts";
import { ownerOf } from "../store/lock.ts";
import type { Project } from "../store/project.ts";
import { chooseTrack, type Registry, readRegistry } from "../store/registry.ts";
import { checkOverrides } from "../store/templates.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { tryGit } from "../system/git.ts";
import { runProcess } from "../system/process/run.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { missingProgramIn, shellLine } from "../system/shell.ts";
import { KIB, oneLine, readTail } from "../system/text.ts";
import { preflight } from "../workflows/committing/preflight/preflight.ts";
import { describeSandbox } from "../workflows/committing/preflight/sandbox.ts";
import { refuseUnfitRepository, repositoryOf } from "../workflows/committing/repository.ts";
import { workflowOf } from "../workflows/index.ts";
import { refuseDuringOperation } from "../workspace/landing/obstacles.ts";
import { outOfSightWarning } from "./confinement.ts";
import { tryAgents } from "./live-check.ts";
import { checkReadyToRun, warningsAbout } from "./preflight.ts";
import { reasonToStop } from "./reason-to-stop.ts";
import { STOPS } from "./stops.ts";

export interface Diagnosis {
  /** An error stops a run; a warning does not. */
  level: "ok" | "warning" | "error";
  message: string;
  remedy?: string;
}

const OLDEST_GIT = [2, 28];
const VERSION_TIMEOUT_MS = 20_000;
const GO_TEST_WITHOUT_COUNTS = /\bgo test\b(?!.* -(v|json)\b)/;

const QUIET_PYTEST = /\bpytest\b.* (-qq|-q .*-q)\b/;

const ok = (message: string): Diagnosis => ({ level: "ok", message });
const warning = (message: string, remedy?: string): Diagnosis => ({
  level: "warning",
  message,
  remedy,
});

/** Turns bad input into a diagnosis, so that the examination can go on. */
export async function findings(
  examine: () => Promise<Diagnosis[]> | Diagnosis[],
): Promise<Diagnosis[]> {
  try {
    return await examine();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ level: "error", message: error.message, remedy: error.remedy }];
  }
}

/** `./loop doctor`. It changes nothing in the project, and calls no model unless `live`. */
export async function examineProject(
  project: Project,
  { track: trackId, live }: { track?: string | undefined; live?: boolean | undefined },
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const tryLive = (): Promise<Diagnosis[]> => {
    const registry = readRegistry(project);
    return tryAgents(loadTrack(registry, chooseTrack(registry, trackId)), signal);
  };
  const found = [
    ok(`Node.js ${process.versions.node}`),
    ...(await examineGit(project)),
    ...(await findings(() => checkOverrides(project).map((message) => warning(message)))),
    ...[...readMemory(project).faults, ...readSkills(project).faults].map((message) =>
      warning(message),
    ),
    ...(await findings(() => examineTracks(readRegistry(project), trackId, signal))),
    ...(live ? await findings(tryLive) : []),
  ];
  return [...new Map(found.map((diagnosis) => [diagnosis.message, diagnosis])).values()];
}

async function examineGit({ root, repository }: Project): Promise<Diagnosis[]> {
  const { stdout, exitCode } = await tryGit(["--version"], { cwd: root });
  if (exitCode !== 0) {
    return [warning("git is not installed, so the test guard is off", "Install git.")];
  }
  const [major = 0, minor = 0] = stdout.match(/\d+/g)?.map(Number) ?? [];
  const [oldestMajor = 0, oldestMinor = 0] = OLDEST_GIT;
  if (major * 1000 + minor < oldestMajor * 1000 + oldestMinor) {
    return [
      {
        level: "error",
        message: `${stdout} is too old`,
        remedy: `Install git ${OLDEST_GIT.join(".")} or newer.`,
      },
    ];
  }
  if (!repository) {
    return [
      warning("this is no git repository, so the test guard is off", "Run `git init`, and commit."),
    ];
  }
  const identity = await tryGit(["var", "GIT_COMMITTER_IDENT"], { cwd: root });
  if (identity.exitCode === 0) return [ok(stdout)];
  return [
    ok(stdout),
    warning(
      "git does not know who you are, so it cannot commit",
      "Set `git config user.name` and `git config user.email`.",
    ),
  ];
}

async function examineTracks(
  registry: Registry,
  trackId: string | undefined,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const found = [ok("tracks.yaml is valid")];
  if (registry.ids.length === 0) {
    return [
      ...found,
      warning("there is no track yet", 'Create one with `./loop new ID --goal "what you want"`.'),
    ];
  }
  found.push(
    ...(await findings(() => [ok(`the track to run is ${chooseTrack(registry, trackId)}`)])),
  );

  const agents = new Map<string, Agent>();
  for (const id of registry.ids.filter((each) => !trackId || each === trackId)) {
    const examine = async (): Promise<Diagnosis[]> => {
      const track = loadTrack(registry, id);
      found.push(...examineSettings(track));
      const needed = checkReadyToRun(track);
      for (const agent of needed) agents.set(agent.name, agent);
      if (workflowOf(track).commits) {
        await refuseUnfitRepository(track);
        refuseDuringOperation(repositoryOf(track));
        if (!reasonToStop(track)) found.push(...(await examineLanding(track, signal)));
      } else found.push(...describeConfinement(track, false));
      const budgets = needed.flatMap((agent) => unenforceable(track.settings.budget, agent));
      return [
        ...budgets.map((message) => warning(message, "Add a `time` or `iterations` budget.")),
        ...warningsAbout(needed, track).map((message) => warning(message)),
        ...(workflowOf(track).warnings?.(track) ?? []).map((message) => warning(message)),
        examineState(track),
      ];
    };
    const result = await findings(examine);
    found.push(...result);
  }
  for (const agent of agents.values()) found.push(await examineAgent(agent, registry.project.root));
  return found;
}

/** Does the same preflight as a run would, which may run the hooks and the checks. */
async function examineLanding(track: Track, signal: AbortSignal): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  const emit: Emit = (event) => {
    if (event.type === "warning") found.push(warning(event.message));
    if (event.type === "notice" && event.message.startsWith("No sandbox"))
      found.push(ok(event.message));
  };
  const { isPrivate, isSandboxed } = await preflight(track, { emit, signal }, async () => {}, true);
  const where = isPrivate ? "from a private checkout" : "in your folder";
  return [
    ...found,
    ok(`track ${track.id} can commit, and would work ${where}`),
    ...describeConfinement(track, isSandboxed),
  ];
}

function describeConfinement(track: Track, isSandboxed: boolean): Diagnosis[] {
  if (!isSandboxed) {
    const exposed = outOfSightWarning(track);
    return [
      ok(`track ${track.id} has no sandbox: its agents and checks can do all that you can`),
      ...(exposed ? [warning(exposed)] : []),
    ];
  }
  return [
    ok(`track ${track.id}: ${describeSandbox(track)}`),
    ok("confined: agents, checks, probes, `setup`, `build`, and the git hooks on a candidate"),
    ok(
      "not confined: your `on` commands, approved actions such as `deploy`, the post-commit hook, git filters, and what `discover` starts",
    ),
  ];
}

function examineState(track: Track): Diagnosis {
  const stop = reasonToStop(track);
  if (!stop) return ok(`track ${track.id} is ready`);
  const { exitCode, headline } = STOPS[stop.reason];
  if (exitCode === 0) return ok(`track ${track.id} is ${headline}`);
  return warning(
    `a run of ${track.id} would exit ${exitCode} at once: ${headline}`,
    `\`${shellLine(["./loop", "--track", track.id])}\` says why, and what to type.`,
  );
}

function examineSettings({ id, project, paths, settings, warnings }: Track): Diagnosis[] {
  const found = warnings.map((message) => warning(message));
  if (settings.checks.length === 0 && !settings.verifier) {
    found.push(
      warning(`nothing can verify track ${id}`, "Give it `checks:`, or `verifier: true`."),
    );
  }
  for (const { name, run } of settings.checks) {
    if (GO_TEST_WITHOUT_COUNTS.test(run)) {
      found.push(
        warning(
          `check "${name}" of ${id} names no tests, so the test guard can count only packages`,
          "Add -v to `go test`.",
        ),
      );
    }
    if (QUIET_PYTEST.test(run)) {
      found.push(
        warning(
          `check "${name}" of ${id} prints no count of tests, so the test guard cannot compare them`,
          "Give pytest -q, not -qq.",
        ),
      );
    }
    const missing = missingProgramIn(run, project.root);
    if (missing) {
      found.push(
        warning(
          `check "${name}" of ${id} runs ${missing}, which was not found`,
          "Install it, or make it executable, unless the agent is to create it.",
        ),
      );
    }
  }
  if (Journal.find(paths) && !ownerOf(paths.lock)) {
    found.push(
      warning(`an attempt of ${id} was interrupted`, "Nothing: the next run recovers by itself."),
    );
  }
  return found;
}

async function examineAgent(
  { name, adapter, command, env }: Agent,
  cwd: string,
): Promise<Diagnosis> {
  const { testedVersion } = adapter;
  if (!testedVersion || typeof command === "string") return ok(`agent ${name} is installed`);
  const stdoutFile = join(makeTemporaryFolder("version"), "output");
  const { signal } = new AbortController();
  const { exitCode } = await runProcess({
    argv: [...command, "--version"],
    cwd,
    env,
    stdoutFile,
    signal,
    timeoutMs: VERSION_TIMEOUT_MS,
  });
  const output = readTail(stdoutFile, 4 * KIB);
  if (exitCode !== 0) {
    return {
      level: "error",
      message: `agent ${name} does not start: ${oneLine(output)}`,
      remedy: adapter.install,
    };
  }
  const version = /\d+\.\d+\.\d+/.exec(output)?.[0] ?? "of an unknown version";
  return ok(
    `agent ${name} ${version} starts (trackloop is tested with ${testedVersion}); only --live tries its login`,
  );
}

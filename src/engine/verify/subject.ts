// What `verify` judges when it is given little or nothing: which project, base and checks.

import { parseDocument } from "yaml";
import { TrackPaths } from "../../store/paths.ts";
import {
  displayPath,
  findProject,
  type Project,
  projectAt,
  type Repository,
} from "../../store/project.ts";
import { chooseTrack, readRegistry } from "../../store/registry.ts";
import { resolveSettings, type Settings } from "../../store/settings/resolve.ts";
import { loadTrack, routingOf, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { foldersUpFrom, isInside, listFolder } from "../../system/files.ts";
import { headOf, tryGit } from "../../system/git.ts";
import { oneLine } from "../../system/text.ts";
import type { Finding } from "../../verify/proof/finding.ts";
import { findTestCommand } from "../../verify/test-command.ts";
import type { Comparison } from "../../verify/test-guard/harness.ts";
import { missingSandbox } from "../../workflows/committing/preflight/sandbox.ts";
import { sandboxOf } from "../../workspace/sandbox/choice.ts";
import type { Sandbox } from "../../workspace/sandbox/sandbox.ts";
import { refuseMisplacedHiddenChecks } from "../confinement.ts";

export interface Subject {
  project: Project;
  repository: Repository;
  settings: Settings;
  /** The track whose settings apply, if there is one. */
  track: Track | undefined;
  /** Undefined if the checks run unconfined. */
  sandbox: Sandbox | undefined;
  /** The checks were given on the command line. */
  hasOwnChecks: boolean;
  head: string;
  base: Base;
}

export interface Base {
  commit: string;
  /** The ref that it was found from. */
  ref: string;
}

export interface Choices {
  directory: string;
  track?: string | undefined;
  base?: string | undefined;
  checks?: string[] | undefined;
  sandbox?: boolean | undefined;
}

const MANIFEST =
  /^(package\.json|go\.mod|Cargo\.toml|pyproject\.toml|setup\.py|pom\.xml|build\.gradle(\.kts)?|Gemfile|mix\.exs)$/;

export async function findSubject(choices: Choices): Promise<Subject> {
  const here = await projectAt(choices.directory);
  const top = here.repository?.top;
  const head = top && (await headOf({ cwd: top }));
  if (!here.repository || !top || !head) {
    throw new InputError(
      `${here.root} is ${top ? "in a repository that has no commit" : "not in a git repository"}, so there is no change to verify`,
      top ? "Commit the starting code first." : "Run this in a repository, or name one with -C.",
    );
  }

  const folders = foldersUpFrom(here.root).filter((folder) => isInside(top, folder));
  const nearest = (name: RegExp): string | undefined =>
    folders.find((folder) => listFolder(folder).some((each) => name.test(each)));
  const isSetUp = nearest(/^tracks\.yaml$/) !== undefined || choices.track !== undefined;
  const project = isSetUp
    ? await findProject(here.root)
    : await projectAt(choices.checks ? here.root : (nearest(MANIFEST) ?? top));

  const { track, settings } = isSetUp
    ? settingsOf(project, choices)
    : { track: undefined, settings: resolveSettings([{ values: { sandbox: choices.sandbox } }]) };
  const detected = settings.checks.length === 0 ? findTestCommand(project.root) : undefined;
  const commands = choices.checks ?? (detected ? [detected] : undefined);
  const checks = commands
    ? resolveSettings([{ values: { checks: commands } }]).checks
    : settings.checks;
  const base = await findBase(top, choices.base);
  const own = { project, settings: { ...settings, checks } };
  refuseMisplacedHiddenChecks({ ...track, ...own });
  // With no track, no preflight has shown that `auto` works.
  const paths = track?.paths ?? new TrackPaths(project, "verify");
  const sandbox = sandboxOf({ project, paths, settings });
  const obstacle = sandbox && missingSandbox();
  if (obstacle) throw new InputError(`the sandbox cannot work: ${obstacle.cause}`, obstacle.remedy);
  return {
    ...own,
    repository: here.repository,
    sandbox,
    hasOwnChecks: !!choices.checks,
    track,
    head,
    base,
  };
}

function settingsOf(project: Project, choices: Choices): Pick<Subject, "track" | "settings"> {
  const registry = readRegistry(project);
  const hasTrack = choices.track || registry.value.active_track || registry.ids.length === 1;
  const flags = { sandbox: choices.sandbox };
  const track = hasTrack
    ? loadTrack(registry, chooseTrack(registry, choices.track), flags)
    : undefined;
  return { track, settings: (track ?? routingOf(registry, flags)).settings };
}

/** Where HEAD left the ref, so that what has reached the ref since is not taken for a deletion. */
async function findBase(cwd: string, asked: string | undefined): Promise<Base> {
  const ask = async (...args: string[]): Promise<string | undefined> => {
    const { exitCode, stdout } = await tryGit(args, { cwd });
    return exitCode === 0 ? stdout : undefined;
  };
  const commitOf = (ref: string): Promise<string | undefined> =>
    ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);

  for (const ref of asked ? [asked] : await defaultBranches(ask)) {
    const tip = await commitOf(ref);
    if (!tip) continue;
    const commit = await ask("merge-base", tip, "HEAD");
    if (commit) return { commit, ref };
    throw new InputError(
      `HEAD and ${oneLine(ref)} have no commit in common`,
      "In a shallow clone, run `git fetch --unshallow`. Otherwise name the base with --base.",
    );
  }
  if (asked) {
    throw new InputError(
      `--base: there is no commit "${oneLine(asked)}"`,
      "Name a branch, a tag or a commit that this clone has. A remote branch needs its prefix, as in origin/main.",
    );
  }
  // A clone with one branch, whatever its name, has only uncommitted work to verify.
  return { commit: (await commitOf("HEAD")) ?? "HEAD", ref: "HEAD" };
}

/** The default branch's possible names, the likeliest first. */
async function defaultBranches(
  ask: (...args: string[]) => Promise<string | undefined>,
): Promise<string[]> {
  const ofPullRequest = process.env.GITHUB_BASE_REF;
  const ofRemote = await ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD");
  const configured = await ask("config", "init.defaultBranch");
  const usual = [configured ?? [], "main", "master", "trunk", "develop"].flat();
  return [
    ofPullRequest ? `origin/${ofPullRequest}` : [],
    ofRemote ?? [],
    ...usual.map((name) => [`origin/${name}`, name]),
  ].flat();
}

const DECISIVE_KEYS = ["checks", "tests", "setup", "build", "copy", "active_track"];

/** The change could otherwise choose the checks that judge it. */
export async function changedSettings(
  { project, track, hasOwnChecks }: Subject,
  { workspace, start, now }: Comparison,
): Promise<Finding[]> {
  const usual = JSON.stringify([findTestCommand(project.root)]);
  const findings: Finding[] = [];
  for (const path of [project.registryFile, track?.paths.meta ?? []].flat()) {
    const file = displayPath(project, path);
    const [before, after] = [await workspace.read(start, file), await workspace.read(now, file)];
    const valueIn = (text: string | undefined, key: string): string =>
      JSON.stringify(parseDocument(text ?? "").get(key)) ?? (key === "checks" ? usual : "");
    const changed = DECISIVE_KEYS.filter((key) => valueIn(before, key) !== valueIn(after, key))
      .filter((key) => key !== "checks" || !hasOwnChecks)
      .filter((key) => key !== "active_track" || (valueIn(before, key) && after !== undefined));
    if (changed.length === 0) continue;
    const message = `This file says how the checks run, and changed its ${changed.join(", ")}.`;
    findings.push({ kind: "check_changed", file, message, evidence: [] });
  }
  return findings;
}

import { relative } from "node:path";
import { changeLedger, readLedger } from "../learn/skills/author.ts";
import { skillFile, skillsFolder } from "../learn/skills/skill.ts";
import { LockHeldError } from "../store/lock.ts";
import { backgroundJobId, TrackPaths } from "../store/paths.ts";
import type { Project, Repository } from "../store/project.ts";
import type { Registry } from "../store/registry.ts";
import { InputError } from "../system/errors.ts";
import { isFile } from "../system/files.ts";
import { git, tryGit } from "../system/git.ts";
import { oneLine, shortList } from "../system/text.ts";
import { commitFiles } from "./commit-files.ts";
import { claimWorkingTree } from "./working-tree-lock.ts";

export interface SkillsCommit {
  commit?: string | undefined;
  pushed?: boolean;
  /** Why the commit or the push did not happen. */
  warning?: string;
}

/**
 * Commits the skills that were written, and nothing else. What cannot be committed now is tried
 * again next time.
 */
export async function commitSkills(registry: Registry): Promise<SkillsCommit> {
  const { project } = registry;
  const { repository } = project;
  if (!repository) return {};
  const waiting = readLedger(project).uncommitted;
  const names: string[] = [];
  for (const name of waiting) {
    const file = skillFile(project, name);
    if (isFile(file) && !(await isIgnored(repository, file))) names.push(name);
  }
  if (names.length === 0) return {};

  let commit: string | undefined;
  try {
    // The lock keeps a running loop from landing a task at the same time.
    const tree = claimWorkingTree(
      { project, paths: new TrackPaths(project, backgroundJobId("skills")) },
      true,
    );
    const files = names.map((name) => skillFile(project, name));
    commit = await commitFiles(
      repository,
      files,
      `Learn ${names.length > 1 ? "skills" : "a skill"}: ${shortList(names, 3)}`,
    ).finally(() => tree?.release());
  } catch (error) {
    if (!(error instanceof LockHeldError || error instanceof InputError)) throw error;
    return {
      warning: `The skills are written and in use, but not committed yet: ${error.message}`,
    };
  }
  changeLedger(project, (ledger) => {
    ledger.uncommitted = ledger.uncommitted.filter((name) => !waiting.includes(name));
  });
  return commit && registry.value.skills?.push
    ? { commit, ...(await push(project, repository)) }
    : { commit };
}

/** What the user keeps out of git is neither committed nor pushed. */
async function isIgnored({ top: cwd }: Repository, file: string): Promise<boolean> {
  return (await tryGit(["check-ignore", "-q", "--", relative(cwd, file)], { cwd })).exitCode === 0;
}

/** A push sends every unpushed commit, so it is made only if they all change nothing but skills. */
async function push(project: Project, { top: cwd }: Repository): Promise<SkillsCommit> {
  const others = `:(exclude,literal)${relative(cwd, skillsFolder(project))}`;
  const ahead = await tryGit(["rev-list", "@{upstream}..HEAD", "--", ".", others], { cwd });
  if (ahead.exitCode !== 0) return { warning: "Nothing was pushed: this branch has no upstream." };
  if (ahead.stdout) {
    return { warning: "Nothing was pushed: the branch has other commits that are not pushed yet." };
  }

  const format = "--format=%(upstream:remotename) %(upstream:remoteref)";
  const [remote = "", ref = ""] = (
    await git(["for-each-ref", format, await git(["symbolic-ref", "HEAD"], { cwd })], { cwd })
  ).split(" ");
  const { exitCode, stderr } = await tryGit(["push", "-q", remote, `HEAD:${ref}`], {
    cwd,
    env: { GIT_TERMINAL_PROMPT: "0" },
  });
  return exitCode === 0 ? { pushed: true } : { warning: `The push failed: ${oneLine(stderr)}` };
}

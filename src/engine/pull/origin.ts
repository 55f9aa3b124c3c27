// The remote `origin`, as pull requests use it. Git reaches it with the user's own credentials.

import { needsPerson } from "../../attempt/stop.ts";
import type { Repository } from "../../store/project.ts";
import { InputError, MachineError } from "../../system/errors.ts";
import { tryGit } from "../../system/git.ts";
import { positionOf } from "../../workspace/branch.ts";
import { shortName } from "../../workspace/landing/obstacles.ts";
import { transfer } from "../../workspace/transfer.ts";

export class Origin {
  constructor(
    private readonly repository: Repository,
    private readonly signal: AbortSignal,
  ) {}

  /** The branch that is checked out, if the remote has it, and otherwise the remote's default. */
  async usualBase(): Promise<string> {
    const { branch = "HEAD" } = (await positionOf(this.repository)) ?? {};
    const listed = await this.run(["ls-remote", "--symref", "origin", "HEAD", branch]);
    const isThere = listed.split("\n").some((line) => line.endsWith(`\t${branch}`));
    if (isThere && /^refs\/heads\/(?!loop\/)/.test(branch)) return shortName(branch);
    const usual = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
    if (usual) return usual;
    throw new InputError("origin has no default branch", "Push one, or set `forge.base`.");
  }

  /** Fetches the base and our own branches, and returns the base's commit. */
  async fetch(base: string): Promise<string> {
    const specs = [base, "loop/*"].map((name) => `+refs/heads/${name}:refs/remotes/origin/${name}`);
    await this.run(["fetch", "-q", "--no-tags", "--prune", "--no-prune-tags", "origin", ...specs]);
    return (await this.tipOf(base)) ?? "";
  }

  /** As last fetched or pushed. */
  async tipOf(branch: string): Promise<string | undefined> {
    const args = ["rev-parse", "-q", "--verify", `refs/remotes/origin/${branch}`];
    return (await tryGit(args, { cwd: this.repository.top })).stdout || undefined;
  }

  /** It moves the branch only forward, unless that is still at `replacing`. */
  async push(commit: string, branch: string, replacing?: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    const lease = replacing ? [`--force-with-lease=${ref}:${replacing}`] : [];
    await this.run(["push", "-q", "--no-follow-tags", ...lease, "origin", `${commit}:${ref}`]);
    // A clone of a single branch does not track the others.
    await tryGit(["update-ref", `refs/remotes/origin/${branch}`, commit], {
      cwd: this.repository.top,
    });
  }

  private run(args: string[]): Promise<string> {
    const options = { signal: this.signal, runsHooks: args[0] === "push" };
    return transfer(args, this.repository.top, options).catch((error) => {
      if (!(error instanceof MachineError)) throw error;
      throw needsPerson(error.message, `Make \`git ${args[0]} origin\` work without a prompt.`);
    });
  }
}

import { tryGit } from "../../../../system/git.ts";
import { MIB } from "../../../../system/text.ts";
import type { Search } from "../../finder.ts";

export interface Commit {
  subject: string;
  /** The id of the task that the commit finished, or "". */
  task: string;
  files: string[];
}

/** Oldest first. There are none outside git, or before the first commit. */
export async function commitsSince({ project, root }: Search, sinceMs: number): Promise<Commit[]> {
  if (!project.repository) return [];
  const format = "--format=%x00%s%n%(trailers:key=Trackloop-Task,valueonly,separator=%x20)";
  const range = [`--since=${new Date(sinceMs).toISOString()}`, "--max-count=2000", "--no-merges"];
  const { stdout } = await tryGit(
    ["log", ...range, "--no-show-signature", "--name-only", "--relative", format],
    { cwd: root, limit: 16 * MIB },
  );
  return stdout
    .split("\0")
    .slice(1)
    .reverse()
    .map((entry) => {
      const [subject = "", task = "", ...files] = entry.split("\n");
      return { subject, task, files: files.filter(Boolean) };
    });
}

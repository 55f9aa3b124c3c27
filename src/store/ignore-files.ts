import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { isFile, isFolder, listFolder, writeAtomic } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { displayPath, type Project } from "./project.ts";
import { readUserText } from "./track.ts";

const LOOP_IGNORES = `# Written by trackloop. Memory, skills and prompts are yours to commit.
/.gitignore
/program
/state.jsonl
/logs/
/training/
/cache/
`;

const DRAFT_IGNORES = `# Written by trackloop: drafts and history stay out of git.
*/artifacts/*
*/history/*
!.gitkeep
`;

export function writeLoopIgnores(project: Project): void {
  const loopIgnores = join(project.loopFolder, ".gitignore");
  if (!isFile(loopIgnores)) writeAtomic(loopIgnores, LOOP_IGNORES);
}

/** Writes the .gitignore files that keep a run's output out of `git status`. */
export async function writeIgnoreFiles(project: Project, trackId: string): Promise<void> {
  writeLoopIgnores(project);

  // If tracks/ also holds the project's own source, the rules must cover only this track's folder.
  const { tracksFolder } = project;
  const isShared = listFolder(tracksFolder).some(
    (name) => !name.startsWith(".") && !isFile(join(tracksFolder, name, "meta.yaml")),
  );
  const folder = isShared ? join(tracksFolder, trackId) : tracksFolder;
  if (isShared && !isFolder(folder)) return;

  const draftIgnores = join(folder, ".gitignore");
  const written = readUserText(project, draftIgnores);
  if (written.includes("artifacts") || (await ignoresDrafts(project, trackId))) return;
  const rules = isShared ? DRAFT_IGNORES.replaceAll("\n*/", "\n/") : DRAFT_IGNORES;
  if (written) appendFileSync(draftIgnores, `\n${rules}`);
  else writeAtomic(draftIgnores, rules);
}

async function ignoresDrafts(project: Project, trackId: string): Promise<boolean> {
  if (!project.repository) return false;
  const samples = ["artifacts/v1.md", "history/iter-001.md"].map((file) =>
    displayPath(project, join(project.tracksFolder, trackId, file)),
  );
  const args = ["check-ignore", "--no-index", "--", ...samples];
  const { stdout } = await tryGit(args, { cwd: project.root });
  return stdout.split("\n").length === samples.length;
}

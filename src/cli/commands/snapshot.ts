import { commitFiles } from "../../engine/commit-files.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { displayPath } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { type CommonOptions, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";

interface SnapshotOptions extends CommonOptions {
  message?: string;
}

/** Commits the track's folder. It takes no lock, so that an `on.iteration` hook can call it. */
export async function snapshot(options: SnapshotOptions): Promise<number> {
  const project = await projectToChange(options);
  const { id, paths, meta } = chosenTrack(project, options);
  if (!project.repository) {
    throw new InputError(
      "a snapshot is a commit, and this is no git repository",
      "Run `git init` first.",
    );
  }

  const message = options.message ?? `Snapshot ${id} at iteration ${meta.iteration}`;
  const commit = await commitFiles(project.repository, [paths.folder], message);
  const folder = displayPath(project, paths.folder);
  if (options.json) printJson({ track: id, commit: commit ?? null });
  else {
    printResult(
      commit
        ? `Committed ${folder}, with its drafts and history, as ${commit.slice(0, 10)}.`
        : `${folder} has not changed since the last commit.`,
    );
  }
  return EXIT.ok;
}

// Which of the work goes into a commit, and what makes it unfit for one.

import { join, relative } from "node:path";
import { readSection } from "../../agents/message.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import { type Landed, type LandingRequest, land } from "../../attempt/land.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import type { TaskInProgress } from "../../store/progress.ts";
import { fenced, oneLine, paragraphs, shortList } from "../../system/text.ts";
import { newSecrets } from "../../verify/secret-scan.ts";
import { pathsOf } from "../../workspace/change.ts";
import { repositoryOf } from "./site.ts";
import { isInNestedRepository, untrackedInWork } from "./users-files.ts";
import { takeUpTask } from "./worker.ts";

export async function contentToCommit(
  attempt: Attempt,
  state: TaskInProgress,
): Promise<Pick<LandingRequest, "repository" | "base" | "paths" | "keepOut">> {
  const { track, run } = attempt;
  const { site } = track.paths;
  const repository = repositoryOf(track);
  const untracked = await untrackedInWork(attempt);
  if (untracked.size > 0) {
    attempt.warn(
      `These files were untracked before the task, so their changes stay uncommitted: ${shortList([...untracked])}.`,
    );
  }
  const fromTop = (path: string): string => relative(repository.top, join(site.root, path));
  const paths = new Set(
    pathsOf(await attempt.work())
      .filter((path) => !untracked.has(path))
      .map(fromTop),
  );
  const notInGit = (await run.workspace.changes(state.head, attempt.now)).filter(
    ({ before }) => !before,
  );
  const keepOut = pathsOf(notInGit)
    .map(fromTop)
    .filter((path) => !paths.has(path));

  return { repository, base: state.head, paths: [...paths], keepOut };
}

/** Commits all the work, where no backlog is to be ticked. */
export async function commitWork(
  attempt: Attempt,
  message: string,
  after: Pick<LandingRequest, "result" | "progress">,
): Promise<Landed> {
  const content = await contentToCommit(attempt, await takeUpTask(attempt, attempt.track.id, []));
  const landed = await land(attempt, { ...content, message, ...after });
  if ("sha" in landed) {
    attempt.addSection("Commit", landed.sha);
    attempt.run.emit({ type: "commit", commit: landed.sha });
  }
  return landed;
}

export async function unfitToCommit(attempt: Attempt): Promise<Refusal | undefined> {
  const { track } = attempt;
  const work = await attempt.work();
  const secrets = await newSecrets({
    projectRoot: track.project.root,
    checkoutRoot: track.paths.site.root,
    base: "HEAD",
    changes: work,
  });
  if (secrets.length > 0) {
    return {
      category: "secret",
      reason: `The change holds what looks like a secret, at ${shortList(secrets)}. Read it from the environment, or use an obvious dummy.`,
    };
  }
  const nested = pathsOf(work).filter((path) => isInNestedRepository(track, path));
  if (nested.length === 0) return undefined;
  return {
    category: "commit_refused",
    reason: `These files are in another git repository, so this one's commit cannot hold them: ${shortList(nested)}.`,
  };
}

const SUBJECT_LIMIT = 72;

/** An agent may word the subject, since a commit-msg hook can demand a form that we cannot know. */
export function subjectIn(message: string): string | undefined {
  return readSection(message, "Commit")
    ?.split("\n")
    .find((line) => /[\p{L}\p{N}]/u.test(line) && !line.startsWith("```"))
    ?.replace(/^`(.*)`$/, "$1");
}

export function commitSubject(text: string): string {
  return oneLine(text, SUBJECT_LIMIT);
}

/** `verdict` says how far the work had come. */
export function refusedByHooks(verdict: string, printed: string): Refusal {
  const reason = paragraphs(
    `${verdict}, but the repository's hooks refused the commit:`,
    fenced(printed || "(they printed nothing)"),
  );
  return { category: "commit_refused", reason };
}

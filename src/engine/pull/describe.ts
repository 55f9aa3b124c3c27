// A pull request's title and body: the morning report of what it holds.

import type { PullText } from "../../forge/forge.ts";
import { inert, type OurPull, withMark, withoutMark } from "../../forge/marks.ts";
import { ownerIdOf } from "../../store/forge-tasks.ts";
import type { Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { escapeMarkdown } from "../../system/markdown.ts";
import { bullets, counted, oneLine, paragraphs } from "../../system/text.ts";
import { trailersIn } from "../../workspace/trailers.ts";
import type { TaskHistory } from "../history/types.ts";
import { issueNumberOf } from "../issues/as-task.ts";
import { reportAsMarkdown } from "../report/as-markdown.ts";
import { makeReport, type Report } from "../report/report.ts";
import { headlineOf } from "../stops.ts";
import type { Commit } from "./commits.ts";
import { existingFollowUp } from "./follow-up.ts";
import type { PlannedPull } from "./plan.ts";

/** GitHub takes 65,536 characters. Gitea has no limit of its own. */
const BODY_LIMIT = 65_000;

/** `onBranch` are the commits that the branch has beyond the base, whichever clone made them. */
export async function describePull(
  track: Track,
  planned: PlannedPull,
  onBranch: Commit[],
  earlier: OurPull | undefined,
): Promise<PullText> {
  // A task that needed no change has a commit here, and none on the branch.
  const commits = [
    ...new Map([...planned.commits, ...onBranch].map((each) => [each.key, each])).values(),
  ];
  const standing = commits.filter(
    ({ key, attempt }) =>
      attempt && !key.startsWith("-") && !commits.some((each) => each.key === `-${key}`),
  );
  const finished = standing
    .flatMap(({ tasks }) => tasks)
    .filter((id) => planned.tasks?.includes(id) ?? true);
  const issues = [...new Set(finished.flatMap((id) => issueNumberOf(id) ?? []))].sort(
    (a, b) => a - b,
  );

  const followUp = earlier && existingFollowUp(track, earlier.number);
  const whole = await reportOn(track, followUp, finished, planned);
  // A commit that was put on top of others has another id there.
  for (const { id, commit } of whole.landed) {
    if (commit)
      commit.sha = standing.findLast(({ tasks }) => tasks.includes(id))?.sha ?? commit.sha;
  }
  const own = whole.landed.filter((task) => task.track === track.id);
  const others = standing
    .filter(({ tasks }) => !whole.landed.some(({ id }) => tasks.includes(id)))
    .map((commit) => {
      const proof = trailersIn(commit.message, "Trackloop-Proof").at(-1) ?? "no proof recorded";
      return `${commit.sha.slice(0, 7)} ${escapeMarkdown(commit.subject)}: ${escapeMarkdown(proof)}`;
    });

  const count = planned.tasks ? 1 : own.length + others.length;
  const named = count === 1 && (own[0]?.title ?? standing.at(-1)?.subject);
  const title = inert(oneLine(named || `${track.id}: ${counted(count, "task")}`, 200));
  const kept = othersReports(earlier, ownerIdOf(track.paths));
  const mark = {
    kept: kept ? kept.split("\n").length : undefined,
    ...{ owner: ownerIdOf(track.paths), track: track.id, issues, title: hashOf(title).slice(0, 8) },
    commits: commits.flatMap(({ attempt, key }) => (attempt ? key : [])),
  };

  const bodyWith = (most: number): string => {
    const cut = <T>(items: T[]): T[] => items.slice(0, most);
    const { questions, parked, landed, skipped, open } = whole;
    const lists = [questions, parked, landed, skipped, open, others];
    const left = lists.reduce((sum, list) => sum + Math.max(0, list.length - most), 0);
    const report = reportAsMarkdown({
      ...whole,
      ...{ questions: cut(questions), parked: cut(parked), landed: cut(landed) },
      ...{ skipped: cut(skipped), open: cut(open) },
    });
    const text = paragraphs(
      kept,
      report.trimEnd(),
      others.length > 0 && paragraphs("### Also on this branch", bullets(cut(others))),
      left > 0 && `${left} more did not fit. \`./loop report --markdown\` has them.`,
    );
    return withMark(
      paragraphs(inert(text), issues.map((each) => `Closes #${each}`).join("\n")),
      mark,
    );
  };
  let most = 1024;
  while (most > 0 && bodyWith(most).length > BODY_LIMIT) most = Math.floor(most / 2);

  // A title that a person has changed stays.
  const isRenamed = earlier && hashOf(earlier.title).slice(0, 8) !== earlier.mark?.title;
  return { title: isRenamed ? earlier.title : title, body: bodyWith(most) };
}

/** Only the clone that did the work knows its findings and cost, so what it wrote stays. */
function othersReports(earlier: OurPull | undefined, owner: string): string {
  if (!earlier?.mark) return "";
  const lines = withoutMark(earlier.body).split(/\r?\n/);
  const theirs = earlier.mark.owner === owner ? lines.slice(0, earlier.mark.kept ?? 0) : lines;
  const text = theirs
    .filter((line) => !/^Closes #\d+$/.test(line))
    .join("\n")
    .trim();
  return text.length > BODY_LIMIT / 2 ? "" : text;
}

async function reportOn(
  track: Track,
  followUp: Track | undefined,
  finished: string[],
  { tasks }: PlannedPull,
): Promise<Report> {
  const { project, meta, id } = track;
  const sinceMs = Date.parse(meta.created_at ?? "") || undefined;
  const report = await makeReport(followUp ? [track, followUp] : [track], {
    sinceMs,
    cwd: project.root,
  });
  const landed = report.landed.filter((task) => task.track !== id || finished.includes(task.id));
  // The track's lock is held, which the report would take for a run.
  const standing = [{ id, headline: headlineOf(meta), detail: undefined }];
  if (!tasks) return { ...report, tracks: standing, landed };

  const sum = (amount: (task: TaskHistory) => number | null): number =>
    landed.reduce((total, task) => total + (amount(task) ?? 0), 0);
  return {
    since: report.since,
    tracks: standing,
    landed,
    questions: [],
    parked: [],
    skipped: [],
    open: [],
    durationMs: 1000 * sum(({ seconds }) => seconds),
    usd: report.usd === null ? null : sum(({ usd }) => usd),
  };
}

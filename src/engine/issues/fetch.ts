// Reads a backlog of issues from the forge, and decides which of them may be worked. It writes nothing.

import { findCycle } from "../../backlog/order.ts";
import { type Forge, type Issue, unlessStatus } from "../../forge/forge.ts";
import {
  isClaim,
  type MarkedComment,
  type OurPull,
  ourPulls,
  trustedComments,
} from "../../forge/marks.ts";
import type { ForgeTask } from "../../store/forge-tasks.ts";
import { forgeBacklogIn } from "../../store/settings/forge.ts";
import { clock } from "../../system/clock.ts";
import { InputError } from "../../system/errors.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { issueNumberOf, taskFrom, taskIdOf } from "./as-task.ts";

export type IssueQuery = { label: string } | { issue: number };

export function issueQueryIn(backlog: string): IssueQuery | undefined {
  const query = forgeBacklogIn(backlog);
  return query && !("pull" in query) ? query : undefined;
}

/** What a track knows already. */
export interface Known {
  tasks: ForgeTask[];
  owner: string | undefined;
  /** When the user named the issue, which stands in for a label. */
  namedAt: string | undefined;
}

export interface Fetched {
  /** Oldest first. Finished tasks, and those that are no issues, are kept as they were. */
  tasks: ForgeTask[];
  comments: Map<string, MarkedComment[]>;
}

/** One old issue must not make every run read years of closed pull requests. */
const LOOK_BACK_MS = 90 * DAY_MS;

export const NOTHING_KNOWN: Known = { tasks: [], owner: undefined, namedAt: undefined };

export async function fetchIssues(forge: Forge, query: IssueQuery, known: Known): Promise<Fetched> {
  const kept = known.tasks.filter(({ done, issue }) => done || !issue);
  const issues = (await issuesFor(forge, query)).filter(
    ({ number }) => !kept.some(({ issue }) => issue === number),
  );
  const oldest = Math.min(...issues.map(({ createdAt }) => Date.parse(createdAt)));
  const since = Math.max(oldest, clock.now() - LOOK_BACK_MS);
  const pulls = issues.length > 0 ? await ourPulls(forge, since) : [];

  const comments = new Map<string, MarkedComment[]>();
  const fresh: ForgeTask[] = [];
  for (const issue of issues) {
    const all = issue.hasComments ? await forge.comments(issue.number) : [];
    const trusted = await trustedComments(forge, all, issue.author);
    const task = taskFrom(issue, trusted);
    const earlier = known.tasks.find(({ id }) => id === task.id);
    // A task that we knew before our own pull request is open again only through `redo`.
    const claiming = pulls.filter(
      ({ mark }) => !earlier || earlier.skipped || mark?.owner !== known.owner,
    );
    const skipped = whyTaken(issue, trusted, claiming, known.owner);
    const isVetted =
      earlier && earlier.text_hash === task.text_hash && !earlier.held && !earlier.skipped;
    const held = skipped || isVetted ? undefined : await whyUntrusted(forge, issue, query, known);
    const claim = trusted.find(({ mark }) => isClaim(mark) && mark?.owner === known.owner)?.id;
    comments.set(task.id, trusted);
    // Work that has begun goes on, so a task keeps the last text that was vouched for.
    fresh.push({ ...((held && earlier) || task), skipped, held, claim });
  }

  const place = ({ issue }: ForgeTask): number => issue ?? Number.MAX_SAFE_INTEGER;
  const tasks = [...kept, ...fresh].sort((a, b) => place(a) - place(b));
  await skipDependants(forge, tasks);
  holdCycles(tasks);
  return { tasks, comments };
}

async function issuesFor(forge: Forge, query: IssueQuery): Promise<Issue[]> {
  if ("label" in query)
    return (await forge.issues(query.label)).filter((each) => !each.isPullRequest);
  const issue = await forge.issue(query.issue);
  if (!issue.isPullRequest) return issue.isOpen ? [issue] : [];
  throw new InputError(`#${query.issue} is a pull request`, "Name an issue.");
}

/** Why someone else has this issue, if so. Of two claims, the earlier one wins. */
export function whyTaken(
  { number }: Pick<Issue, "number">,
  comments: MarkedComment[],
  pulls: OurPull[],
  owner: string | undefined,
): string | undefined {
  const pull = pulls.find(({ state, mark }) => state !== "closed" && mark?.issues.includes(number));
  if (pull) return `it is in a pull request that is ${pull.state}: ${pull.url}`;
  const claim = comments.find(({ mark }) => isClaim(mark));
  if (claim && claim.mark?.owner !== owner)
    return `another run has claimed it. To release it, delete ${claim.url}`;
  const last = comments.findLast(({ mark }) => !mark || mark.question);
  return last?.mark && last.mark.owner !== owner
    ? `it waits for a reply to ${last.url}`
    : undefined;
}

/** A label vouches for the text as it was then. Besides those with access, only its author can edit it. */
async function whyUntrusted(
  forge: Forge,
  issue: Issue,
  query: IssueQuery,
  { namedAt }: Known,
): Promise<string | undefined> {
  if (await forge.canWrite(issue.author)) return undefined;
  const author = `${issue.author}, who has no write access,`;
  const labelling = "label" in query ? await forge.labelling(issue, query.label) : undefined;
  const [when, remedy] =
    "label" in query
      ? ["it was labelled", "Read it, and put the label on again"]
      : ["you named it", "Read it, and make a new track for it"];
  // An issue template can put a label on for anyone.
  if (labelling?.by === issue.author) return `${author} labelled it. ${remedy}`;
  const vouchedAt = "label" in query ? (labelling?.at ?? issue.createdAt) : namedAt;
  for (const { by, at } of vouchedAt ? await forge.edits(issue) : []) {
    if (Date.parse(at) > Date.parse(vouchedAt ?? "") && !(await forge.canWrite(by)))
      return `${author} may have changed its text after ${when}. ${remedy}`;
  }
  return undefined;
}

/** A task cannot be worked while it depends on an open issue that this track will not work. */
async function skipDependants(forge: Forge, tasks: ForgeTask[]): Promise<void> {
  const absent = new Set(tasks.flatMap(({ done, depends_on = [] }) => (done ? [] : depends_on)));
  for (const { id } of tasks) absent.delete(id);
  for (const number of [...absent].flatMap((id) => issueNumberOf(id) ?? [])) {
    const other = await unlessStatus([404, 410], forge.issue(number));
    if (!other?.isOpen) absent.delete(taskIdOf(number));
  }
  skipAlong(tasks, [...absent]);
}

export function skipAlong(tasks: ForgeTask[], absent: string[] = []): void {
  const missing = new Set([...absent, ...tasks.flatMap(({ id, skipped }) => (skipped ? id : []))]);
  // A Set's iterator also visits what is added on the way.
  for (const id of missing) {
    for (const task of tasks) {
      if (task.done || task.skipped || !task.depends_on?.includes(id)) continue;
      task.skipped = `it depends on issue ${issueNumberOf(id)}, which is still open`;
      missing.add(task.id);
    }
  }
}

/** In a task file a cycle is an error. Here one issue's text must not stop the others. */
function holdCycles(tasks: ForgeTask[]): void {
  for (;;) {
    const needs = tasks.map(({ id, done, depends_on = [] }): [string, string[]] => [
      id,
      done ? [] : depends_on.filter((other) => other !== id),
    ]);
    const cycle = findCycle(new Map(needs));
    if (!cycle) return;
    for (const task of tasks.filter(({ id }) => cycle.includes(id))) {
      task.held = `these wait for each other: ${cycle.join(" → ")}`;
      task.depends_on = [];
    }
  }
}

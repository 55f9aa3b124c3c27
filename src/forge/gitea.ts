// Gitea, and Forgejo, which has the same API.

import {
  type CiCheck,
  type Comment,
  type Forge,
  type ForgeConnection,
  ForgeError,
  issueFrom,
  type Pull,
  parseReply,
  type RawIssue,
  unlessStatus,
} from "./forge.ts";

interface Written {
  id: number;
  html_url: string;
  body: string;
  /** The user of Gitea's own CI has an id below zero, and so has a deleted one. */
  user: { id: number; login: string } | null;
  created_at: string;
  updated_at: string;
}

interface LabelledIssue extends RawIssue {
  labels: { name: string }[];
}

interface RawPull extends RawIssue {
  merged: boolean;
  base: { ref: string; repo_id: number };
  head: { label: string; sha: string; repo_id: number };
}

interface RawStatus {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

/** A draft is marked in its title. */
const DRAFT = /^WIP: /;

const ACTIONS_USER = -2;
const CHECK_STATES: Record<string, CiCheck["state"]> = {
  success: "passed",
  pending: "pending",
  skipped: "skipped",
};

export function gitea({ url, owner, repo, send, warn }: ForgeConnection): Forge {
  const address = (path: string, query: Record<string, string> = {}): URL =>
    new URL(`${url}/api/v1/repos/${owner}/${repo}/${path}?${new URLSearchParams(query)}`);

  const call = async <T>(path: string, method = "GET", data?: object): Promise<T> => {
    const headers = { "content-type": "application/json" };
    const reply = await send(address(path), { method, headers, body: JSON.stringify(data) });
    return parseReply<T>(reply);
  };

  /** Pages are asked for by number: Gitea's links name its configured host, which may not be ours. */
  async function* pages<T>(path: string, query: Record<string, string> = {}): AsyncIterable<T[]> {
    for (let page = 1, count = 0; ; page++) {
      const reply = await send(address(path, { ...query, page: `${page}`, limit: "50" }));
      const items = parseReply<T[] | null>(reply) ?? [];
      yield items;
      count += items.length;
      // A timeline gives no true total, and leaves out what the token may not see.
      const isAll =
        !path.endsWith("/timeline") &&
        count >= Number(reply.headers.get("x-total-count") ?? Infinity);
      if (items.length === 0 || isAll) return;
    }
  }
  const all = async <T>(path: string, query?: Record<string, string>): Promise<T[]> => {
    const items: T[] = [];
    for await (const page of pages<T>(path, query)) items.push(...page);
    return items;
  };

  /** A status of Gitea Actions links to its job. */
  const logOf = async (commit: string, link: string): Promise<string | undefined> => {
    const path = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(link)?.[0];
    if (!path) return undefined;
    const reply = await send(address("actions/runs", { head_sha: commit }));
    for (const run of parseReply<{ workflow_runs: Written[] }>(reply).workflow_runs) {
      const { jobs } = await call<{ jobs: Written[] }>(`actions/runs/${run.id}/jobs`);
      const job = jobs.find(({ html_url }) => html_url.endsWith(path));
      if (job) return (await send(address(`actions/jobs/${job.id}/logs`))).text;
    }
    return undefined;
  };

  const forge: Forge = {
    async issues(label) {
      const found = await all<LabelledIssue>("issues", {
        state: "open",
        type: "issues",
        labels: label,
      });
      // Gitea ignores a label that does not exist, and then lists every issue.
      return found.filter(({ labels }) => labels.some(({ name }) => name === label)).map(issueFrom);
    },
    issue: async (number) => issueFrom(await call(`issues/${number}`)),
    async labelling({ number }, name) {
      const events = await all<Written & { label?: { name: string } }>(`issues/${number}/timeline`);
      const added = events.findLast(({ label, body }) => label?.name === name && body === "1");
      return added && { by: added.user?.login ?? "", at: added.created_at };
    },
    // The API has no history of edits, so the author may have made one at the issue's last change.
    // Labelling is a change too, whose time can be rounded to the next second.
    edits: async ({ author, updatedAt }) => [
      { by: author, at: new Date(Date.parse(updatedAt) - 1000).toISOString() },
    ],
    async canWrite(login) {
      try {
        const path = `collaborators/${encodeURIComponent(login)}/permission`;
        const reply = await unlessStatus([404], call<{ permission: string }>(path));
        return ["owner", "admin", "write"].includes(reply?.permission ?? "");
      } catch (error) {
        if (!(error instanceof ForgeError) || error.status !== 403) throw error;
        warn(
          `${login} is not trusted: Gitea tells only a repository's admins who may write to it.`,
        );
        return false;
      }
    },

    comments: async (number) =>
      (await call<Written[]>(`issues/${number}/comments`)).map((each) =>
        commentFrom(each, "comment"),
      ),
    comment: async (number, body) =>
      commentFrom(await call(`issues/${number}/comments`, "POST", { body }), "comment"),
    deleteComment: (id) => call(`issues/comments/${id}`, "DELETE"),

    async *pulls(state) {
      const sort = state === "open" ? "oldest" : "recentupdate";
      try {
        for await (const page of pages<RawPull>("pulls", { state, sort }))
          yield* page.map(pullFrom);
      } catch (error) {
        // Gitea has no such list while a repository is empty, or has pull requests turned off.
        if (!(error instanceof ForgeError) || error.status !== 404) throw error;
      }
    },
    pull: async (number) => pullFrom(await call(`pulls/${number}`)),
    async openPull({ branch: head, isDraft, title, ...rest }) {
      const data = { ...rest, head, title: isDraft ? `WIP: ${title}` : title };
      return pullFrom(await call("pulls", "POST", data));
    },
    async editPull(number, { title, body }) {
      const [mark = ""] = DRAFT.exec((await call<RawPull>(`pulls/${number}`)).title) ?? [];
      await call(`pulls/${number}`, "PATCH", { title: mark + title, body });
    },
    async reviewComments(number) {
      type Review = Written & { state: string; dismissed: boolean; comments_count: number };
      type Line = Written & { path: string; diff_hunk: string; resolver: unknown };
      const comments: Comment[] = [];
      for (const review of await all<Review>(`pulls/${number}/reviews`)) {
        if (review.state === "PENDING" || review.dismissed) continue;
        if (review.state !== "APPROVED") comments.push(commentFrom(review, "review"));
        if (review.comments_count === 0) continue;
        for (const line of await call<Line[]>(`pulls/${number}/reviews/${review.id}/comments`)) {
          const place = { path: line.path, hunk: line.diff_hunk, thread: line.id };
          if (!line.resolver) comments.push({ ...commentFrom(line, "line"), place });
        }
      }
      return comments;
    },
    // The API cannot add to a review's thread.
    async reply(number, to, body) {
      await forge.comment(number, `On [this comment](${to.url}): ${body}`);
    },

    async checks(commit) {
      const statuses = await all<RawStatus>(`commits/${commit}/statuses`);
      return statuses
        .filter(
          ({ id, context }) =>
            !statuses.some((later) => later.context === context && later.id > id),
        )
        .map(({ context, status, description, target_url }) => ({
          name: context,
          state: CHECK_STATES[status] ?? "failed",
          description,
          url: target_url || undefined,
          log: () => logOf(commit, target_url),
        }));
    },
  };
  return forge;
}

function commentFrom({ id, html_url, body, user }: Written, kind: Comment["kind"]): Comment {
  const [author, isFromApp] = [user?.login ?? "", user?.id === ACTIONS_USER];
  return { id, kind, url: html_url, author, isFromApp, body };
}

function pullFrom({ head, base, ...raw }: RawPull): Pull {
  return {
    number: raw.number,
    url: raw.html_url,
    state: raw.merged ? "merged" : raw.state === "open" ? "open" : "closed",
    title: raw.title.replace(DRAFT, ""),
    body: raw.body ?? "",
    base: base.ref,
    branch: head.label, // `ref` changes once the branch is deleted
    head: head.sha,
    isFromFork: head.repo_id !== base.repo_id,
    updatedAt: raw.updated_at,
  };
}

// GitHub, and GitHub Enterprise Server.

import type { Endpoints } from "@octokit/types";
import { oneLine } from "../system/text.ts";
import {
  type Act,
  type CiCheck,
  type Comment,
  type Forge,
  type ForgeConnection,
  ForgeError,
  issueFrom,
  type Pull,
  unlessStatus,
} from "./forge.ts";
import { GITHUB_API, gitHubClient } from "./octokit.ts";

type Reply<Path extends keyof Endpoints> = Endpoints[Path]["response"]["data"];
type RawPull =
  | Reply<"GET /repos/{owner}/{repo}/pulls">[number]
  | Reply<"GET /repos/{owner}/{repo}/pulls/{pull_number}">;

interface RawComment {
  id: number | bigint;
  html_url: string;
  body?: string;
  user: { login: string; type: string } | null;
}

/** The REST API does not say who edited an issue, or when. */
const EDITS = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) {
    userContentEdits(first: 100) { nodes { editedAt editor { login } } }
  } }
}`;
interface EditsReply {
  repository: {
    issue: {
      userContentEdits: { nodes: { editedAt: string; editor: { login: string } | null }[] };
    };
  };
}

/** Nor does it say which threads are resolved. */
const THREADS = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    }
  } }
}`;
interface Threads {
  pageInfo: { hasNextPage: boolean; endCursor: string };
  nodes: { isResolved: boolean; comments: { nodes: { fullDatabaseId: string }[] } }[];
}

const CHECK_STATES: Record<string, CiCheck["state"]> = {
  success: "passed",
  pending: "pending",
  neutral: "skipped",
  skipped: "skipped",
  cancelled: "halted",
  stale: "halted",
  action_required: "halted",
};

export function github({ url, owner, repo, send }: ForgeConnection): Forge {
  const api = url === "https://github.com" ? GITHUB_API : `${url}/api/v3`;
  const client = gitHubClient(api, send);
  const here = { owner, repo };
  const paged = { ...here, per_page: 100 };

  /** GraphQL reports its errors in a reply that has the status 200. */
  const graphql = <T>(query: string, variables: object): Promise<T> =>
    client.graphql<T>(query, { ...here, ...variables }).catch((error) => {
      if (error.name !== "GraphqlResponseError") throw error;
      throw new ForgeError(oneLine(error.message, 400), "Try again later.");
    });

  const events = async (issue_number: number, kind: string, label?: string): Promise<Act[]> => {
    const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/events";
    return (await client.paginate(route, { ...paged, issue_number }))
      .filter(({ event }) => event === kind)
      .filter((each) => !label || ("label" in each && sameName(each.label.name, label)))
      .map(({ actor, created_at }) => ({ by: actor?.login ?? "", at: created_at }));
  };

  const resolvedThreads = async (number: number, after?: string): Promise<number[]> => {
    type ThreadsReply = { repository: { pullRequest: { reviewThreads: Threads } } };
    const { repository } = await graphql<ThreadsReply>(THREADS, { number, after });
    const { nodes, pageInfo } = repository.pullRequest.reviewThreads;
    return [
      ...nodes.flatMap(({ isResolved, comments }) =>
        isResolved ? Number(comments.nodes[0]?.fullDatabaseId) : [],
      ),
      ...(pageInfo.hasNextPage ? await resolvedThreads(number, pageInfo.endCursor) : []),
    ];
  };

  const forge: Forge = {
    async issues(labels) {
      const route = "GET /repos/{owner}/{repo}/issues";
      const query = { ...paged, labels, state: "open", direction: "asc" } as const;
      return (await client.paginate(route, query)).map(issueFrom);
    },
    async issue(issue_number) {
      const route = "GET /repos/{owner}/{repo}/issues/{issue_number}";
      return issueFrom((await client.request(route, { ...here, issue_number })).data);
    },
    labelling: async ({ number }, label) => (await events(number, "labeled", label)).at(-1),
    async edits({ number }) {
      const { repository } = await graphql<EditsReply>(EDITS, { number });
      const ofText = repository.issue.userContentEdits.nodes.map(({ editor, editedAt }) => ({
        by: editor?.login ?? "",
        at: editedAt,
      }));
      return [...ofText, ...(await events(number, "renamed"))];
    },
    async canWrite(username) {
      const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
      const reply = await unlessStatus([404], client.request(route, { ...here, username }));
      return ["admin", "write"].includes(reply?.data.permission ?? "");
    },

    async comments(issue_number) {
      const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
      const all = await client.paginate(route, { ...paged, issue_number });
      return all.map((each) => commentFrom(each, "comment"));
    },
    async comment(issue_number, body) {
      const route = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments";
      const { data } = await client.request(route, { ...here, issue_number, body });
      return commentFrom(data, "comment");
    },
    async deleteComment(comment_id) {
      const route = "DELETE /repos/{owner}/{repo}/issues/comments/{comment_id}";
      await client.request(route, { ...here, comment_id });
    },

    async *pulls(state) {
      const sort = state === "open" ? "created" : "updated";
      const query = { ...paged, state, sort, direction: "desc" } as const;
      const pages = client.paginate.iterator("GET /repos/{owner}/{repo}/pulls", query);
      for await (const { data } of pages) yield* data.map(pullFrom);
    },
    async pull(pull_number) {
      const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}";
      return pullFrom((await client.request(route, { ...here, pull_number })).data);
    },
    async openPull({ branch: head, isDraft: draft, ...rest }) {
      const route = "POST /repos/{owner}/{repo}/pulls";
      return pullFrom((await client.request(route, { ...here, ...rest, head, draft })).data);
    },
    async editPull(pull_number, text) {
      const route = "PATCH /repos/{owner}/{repo}/pulls/{pull_number}";
      await client.request(route, { ...here, pull_number, ...text });
    },
    async reviewComments(pull_number) {
      const query = { ...paged, pull_number };
      const [reviews, lines] = [
        await client.paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews", query),
        await client.paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/comments", query),
      ];
      const notInForce = reviews
        .filter(({ state }) => /PENDING|DISMISSED/.test(state))
        .map(({ id }) => id);
      const resolved = lines.length > 0 ? await resolvedThreads(pull_number) : [];
      return [
        ...reviews
          .filter(({ state }) => state === "COMMENTED" || state === "CHANGES_REQUESTED")
          .map((each) => commentFrom(each, "review")),
        ...lines
          .filter((each) => !notInForce.includes(each.pull_request_review_id ?? 0))
          .filter((each) => !resolved.includes(Number(each.in_reply_to_id ?? each.id)))
          .map((each) => ({
            ...commentFrom(each, "line"),
            place: {
              path: each.path,
              hunk: each.diff_hunk,
              thread: Number(each.in_reply_to_id ?? each.id),
            },
          })),
      ];
    },
    async reply(pull_number, { place, url: link }, body) {
      const route = "POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies";
      if (!place) await forge.comment(pull_number, `On [this comment](${link}): ${body}`);
      else await client.request(route, { ...here, pull_number, comment_id: place.thread, body });
    },

    async checks(ref) {
      const query = { ...paged, ref };
      const [runs, statuses] = [
        await client.paginate("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", query),
        await client.paginate("GET /repos/{owner}/{repo}/commits/{ref}/statuses", query),
      ];
      const route = "GET /repos/{owner}/{repo}/actions/runs";
      const workflows =
        (await unlessStatus([403, 404], client.paginate(route, { ...paged, head_sha: ref }))) ?? [];
      // A workflow that has run again on the same commit leaves its earlier jobs there.
      const outdated = workflows.filter((run) =>
        workflows.some(
          ({ id, workflow_id, event }) =>
            id > run.id && workflow_id === run.workflow_id && event === run.event,
        ),
      );
      const isIn = (
        { check_suite }: (typeof runs)[number],
        { check_suite_id }: (typeof workflows)[number],
      ): boolean => check_suite?.id === check_suite_id;
      // One that is invalid, or waits for approval, has no job at all.
      const unseen = workflows.filter(
        (run) =>
          !outdated.includes(run) && (!run.conclusion || !runs.some((job) => isIn(job, run))),
      );
      return [
        ...unseen.map(
          ({ name, path, conclusion, html_url }): CiCheck => ({
            name: name ?? path,
            state: CHECK_STATES[conclusion ?? "pending"] ?? "failed",
            description: `The workflow ${path} ran no job.`,
            url: html_url,
            log: async () => undefined,
          }),
        ),
        ...runs
          .filter((job) => !outdated.some((run) => isIn(job, run)))
          .map(({ id, name, conclusion, output, html_url, app }): CiCheck => {
            const log = new URL(`${api}/repos/${owner}/${repo}/actions/jobs/${id}/logs`);
            return {
              name,
              state: CHECK_STATES[conclusion ?? "pending"] ?? "failed",
              description: [output.title, output.summary, output.text].filter(Boolean).join("\n"),
              url: html_url ?? undefined,
              // The check run of an Actions job has the job's id.
              log: async () =>
                app?.slug === "github-actions" ? (await send(log)).text : undefined,
            };
          }),
        // The latest status of each name comes first.
        ...statuses
          .filter((each) => each === statuses.find(({ context }) => context === each.context))
          .map(
            ({ context, state, description, target_url }): CiCheck => ({
              name: context,
              state: CHECK_STATES[state] ?? "failed",
              description: description ?? "",
              url: target_url ?? undefined,
              log: async () => undefined,
            }),
          ),
      ];
    },
  };
  return forge;
}

function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

function commentFrom({ id, html_url, body, user }: RawComment, kind: Comment["kind"]): Comment {
  const [author, isFromApp] = [user?.login ?? "", user?.type === "Bot"];
  return { id: Number(id), kind, url: html_url, author, isFromApp, body: body ?? "" };
}

function pullFrom({ head, base, ...raw }: RawPull): Pull {
  return {
    number: raw.number,
    url: raw.html_url,
    state: raw.merged_at ? "merged" : raw.state === "open" ? "open" : "closed",
    title: raw.title,
    body: raw.body ?? "",
    base: base.ref,
    branch: head.ref,
    head: head.sha,
    isFromFork: head.repo?.id !== base.repo.id,
    updatedAt: raw.updated_at,
  };
}

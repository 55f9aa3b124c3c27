// A stand-in for GitHub. Its pages hold two items, and every ninth request meets a rate limit.
import assert from "node:assert/strict";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { listen } from "../servers.ts";
import { loadDescription } from "./github-description.ts";

const PAGE = 2;
const ACCESS = { owner: "admin", reviewer: "write", stranger: "read" };
const TOKEN = "made-up-github-token";

export function startGitHub() {
  const description = loadDescription();
  return {
    type: "github",
    variable: "GITHUB_TOKEN",
    newRepo: (t, p) => newRepo(t, p, description),
  };
}

async function newRepo(t, p, description) {
  const remote = join(p.base, "remote.git");
  p.sh(`git init -q --bare ${remote}`);
  const git = (line) => p.sh(`git -C ${remote} ${line}`);
  const state = {
    issues: [],
    comments: [],
    lines: [],
    reviews: [],
    runs: [],
    statuses: [],
    workflows: [],
    resolved: [],
  };
  let [ids, requests, time] = [100, 0, Date.now()];
  const now = () => {
    time += 1000;
    return new Date(time).toISOString();
  };
  const written = (login, body) => {
    const id = ++ids;
    return { id, body, user: { login, type: "User" }, html_url: `https://github.invalid/c/${id}` };
  };
  const numbered = (number) => state.issues[number - 1];
  const open = (login, { title, body, pull }) => {
    const number = state.issues.length + 1;
    const at = now();
    const shown = {
      ...written(login, body),
      number,
      title,
      state: "open",
      created_at: at,
      updated_at: at,
    };
    state.issues.push({ shown, pull, labels: [], events: [], edits: [] });
    return number;
  };
  const add = (list, number, item) => {
    state[list].push({ number: Number(number), item });
    return item;
  };
  const on = (list, number) =>
    state[list].flatMap((each) => (each.number === Number(number) ? each.item : []));
  const asIssue = ({ shown, pull }) => ({
    ...shown,
    comments: on("comments", shown.number).length,
    ...(pull && { pull_request: {} }),
  });
  const asPull = ({ shown, pull: { head, base, draft, merged } }) => ({
    ...shown,
    draft,
    merged_at: merged?.at ?? null,
    base: { ref: base, repo: { id: 1 } },
    head: { ref: head, sha: merged?.sha ?? git(`rev-parse ${head}`), repo: { id: 1 } },
  });
  const pulls = () => state.issues.filter(({ pull }) => pull);

  const routes = {
    "GET /issues": ({ query }) => [
      200,
      state.issues
        .filter(({ shown, labels }) => shown.state === query.state && labels.includes(query.labels))
        .map(asIssue),
    ],
    "GET /issues/{issue_number}": ({ id }) => (numbered(id) ? [200, asIssue(numbered(id))] : [404]),
    "GET /issues/{issue_number}/events": ({ id }) => [200, numbered(id).events],
    "GET /issues/{issue_number}/comments": ({ id }) => [200, on("comments", id)],
    "POST /issues/{issue_number}/comments": ({ id, body }) => [
      201,
      add("comments", id, written("owner", body.body)),
    ],
    "DELETE /issues/comments/{comment_id}"({ id }) {
      state.comments = state.comments.filter(({ item }) => item.id !== Number(id));
      return [204];
    },
    "GET /collaborators/{username}/permission": ({ id }) => [200, { permission: ACCESS[id] }],
    "GET /pulls": ({ query }) => [
      200,
      pulls()
        .filter(({ shown }) => shown.state === query.state)
        .map(asPull)
        .reverse(),
    ],
    "POST /pulls"({ body }) {
      if (
        pulls().some(({ shown, pull }) => shown.state === "open" && pull.head === body.head) ||
        body.body.length > 65_536
      )
        return [422, { message: "Validation Failed" }];
      return [201, asPull(numbered(open("owner", { ...body, pull: body })))];
    },
    "GET /pulls/{pull_number}": ({ id }) => [200, asPull(numbered(id))],
    "PATCH /pulls/{pull_number}"({ id, body }) {
      Object.assign(numbered(id).shown, body);
      return [200, asPull(numbered(id))];
    },
    "GET /pulls/{pull_number}/reviews": ({ id }) => [200, on("reviews", id)],
    "GET /pulls/{pull_number}/comments": ({ id }) => [200, on("lines", id)],
    "POST /pulls/{pull_number}/comments/{comment_id}/replies": ({ id, second, body }) => [
      201,
      add("lines", id, { ...written("owner", body.body), in_reply_to_id: Number(second) }),
    ],
    "GET /commits/{ref}/check-runs": ({ id }) => [
      200,
      state.runs.flatMap(({ sha, run }) => (sha === id ? run : [])),
      "check_runs",
    ],
    "GET /commits/{ref}/statuses": ({ id }) => [
      200,
      state.statuses.flatMap(({ sha, status }) => (sha === id ? status : [])).reverse(),
    ],
    "GET /actions/runs": ({ query }) => [
      200,
      state.workflows.filter(({ head_sha }) => head_sha === query.head_sha),
      "workflow_runs",
    ],
    "GET /actions/jobs/{job_id}/logs": () => [302],
  };

  const answer = async (request, response) => {
    const url = new URL(request.url, `http://${request.headers["x-forwarded-host"]}`);
    const sent = await text(request);
    const body = sent ? JSON.parse(sent) : undefined;
    const json = (status, value, headers) =>
      response.writeHead(status, headers).end(JSON.stringify(value));
    // Logs lie on another host, which must not get the token.
    if (url.pathname.startsWith("/logs/")) {
      assert.equal(request.headers.authorization, undefined);
      return response.end(state.runs.find(({ run }) => url.pathname === `/logs/${run.id}`).log);
    }
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return json(401, { message: "Bad credentials" });
    if (++requests % 9 === 0)
      return json(
        403,
        { message: "You have exceeded a secondary rate limit" },
        { "retry-after": "30" },
      );
    if (body?.query && state.graphqlError) return json(200, { errors: [state.graphqlError] });
    if (body?.query?.includes("reviewThreads")) {
      const nodes = state.resolved.map((id) => ({
        isResolved: true,
        comments: { nodes: [{ fullDatabaseId: `${id}` }] },
      }));
      return json(200, {
        data: {
          repository: {
            pullRequest: { reviewThreads: { nodes, pageInfo: { hasNextPage: false } } },
          },
        },
      });
    }
    if (url.pathname === "/api/graphql")
      return json(200, {
        data: {
          repository: {
            issue: { userContentEdits: { nodes: numbered(body.variables.number).edits } },
          },
        },
      });

    const asked = `${request.method} ${url.pathname.replace("/api/v3/repos/owner/shop", "")}`;
    const matchOf = (name) => new RegExp(`^${name.replace(/\{\w+\}/g, "([^/]+)")}$`).exec(asked);
    const name = Object.keys(routes).find(matchOf);
    assert.ok(name, `the stand-in lacks ${asked}`);
    const route = name.replace(" ", " /repos/{owner}/{repo}");
    description.checkRequest(route, url.searchParams, body);
    const [, id, second] = matchOf(name);
    const query = Object.fromEntries(url.searchParams);
    let [status, value, key] = routes[name]({ id, second, query, body });
    const headers = status === 302 ? { location: `${target}/logs/${id}` } : {};
    if (Array.isArray(value)) {
      const page = Number(query.page ?? 1);
      url.searchParams.set("page", page + 1);
      if (value.length > page * PAGE) headers.link = `<${url}>; rel="next"`;
      const items = value.slice((page - 1) * PAGE, page * PAGE);
      value = key ? { total_count: value.length, [key]: items } : items;
    }
    return json(status, description.reply(route, status, value), headers);
  };
  const faults = [];
  t.after(() => assert.deepEqual(faults, []));
  const target = await listen(t, (request, response) =>
    answer(request, response).catch((error) => {
      faults.push(error.message);
      response.writeHead(400).end(error.message);
    }),
  );

  return {
    ...{ target, remote, hasLogs: true, name: "owner/shop", token: TOKEN },
    issue: (title, body, by) => open(by, { title, body }),
    label(number) {
      numbered(number).labels.push("ready");
      numbered(number).events.push({
        event: "labeled",
        label: { name: "ready" },
        actor: { login: "owner" },
        created_at: now(),
      });
    },
    edit(number, body, login) {
      numbered(number).shown.body = body;
      numbered(number).edits.push({ editedAt: now(), editor: { login } });
    },
    comment: (number, body, by) => add("comments", number, written(by, body)),
    said: (number) => [...on("comments", number), ...on("lines", number)].map(({ body }) => body),
    isOpen: (number) => numbered(number).shown.state === "open",
    pulls: () => pulls().map(asPull),
    review(number, path, body, by) {
      const { id } = add("reviews", number, { ...written(by, ""), state: "CHANGES_REQUESTED" });
      add("lines", number, {
        ...written(by, body),
        path,
        diff_hunk: "@@",
        pull_request_review_id: id,
      });
    },
    /** Each result is given twice: by a status that replaces a pending one, and by a job with a log. */
    status(sha, result, words) {
      for (const each of ["pending", result])
        state.statuses.push({ sha, status: { context: "lint", state: each, description: words } });
      const run = {
        id: ++ids,
        name: "build",
        app: { slug: "github-actions" },
        conclusion: result === "pending" ? null : result,
      };
      state.runs.push({ sha, run, log: "2026-01-01T00:00:00.0000000Z the job's own log\n" });
    },
    failGraphql(message) {
      state.graphqlError = { message };
    },
    resolveThreads: () => state.resolved.push(...state.lines.map(({ item }) => item.id)),
    /** One more run of the same workflow, with one job or none. */
    workflow(sha, conclusion, hasJob) {
      const id = ++ids;
      state.workflows.push({
        id,
        workflow_id: 1,
        check_suite_id: id,
        name: "tests",
        event: "push",
        head_sha: sha,
        conclusion,
      });
      if (hasJob)
        state.runs.push({ sha, run: { id, name: "unit", conclusion, check_suite: { id } } });
    },
    squash(number) {
      const { shown, pull } = numbered(number);
      pull.merged = { at: now(), sha: git(`rev-parse ${pull.head}`) };
      shown.state = "closed";
      git(
        `update-ref refs/heads/main ${git(`commit-tree -p main -m Squashed ${pull.head}^{tree}`)}`,
      );
      for (const [, closed] of shown.body.matchAll(/closes #(\d+)/gi))
        numbered(closed).shown.state = "closed";
    },
  };
}

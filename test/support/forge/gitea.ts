// A real Gitea on loopback, with an owner, a reviewer who may write, and a stranger.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { findTool, until } from "../sandbox.ts";
import { findServer, freePort, untilItAnswers } from "../servers.ts";

const PASSWORD = "made-up-password";
const NOBODY = 65_534;

export async function startGitea() {
  const folder = fs.mkdtempSync(join(tmpdir(), "tl-gitea-"));
  const [program, config] = [join(folder, "gitea"), join(folder, "app.ini")];
  const port = await freePort();
  const target = `http://127.0.0.1:${port}`;
  // Gitea does not run as root.
  const isRoot = process.getuid() === 0;
  const user = isRoot ? "nobody" : userInfo().username;
  const settings = {
    DEFAULT: { RUN_USER: user, WORK_PATH: folder },
    server: {
      HTTP_ADDR: "127.0.0.1",
      HTTP_PORT: port,
      ROOT_URL: target,
      DISABLE_SSH: true,
      OFFLINE_MODE: true,
    },
    database: { DB_TYPE: "sqlite3", SQLITE_JOURNAL_MODE: "WAL", SQLITE_TIMEOUT: 60_000 },
    security: { INSTALL_LOCK: true },
    api: { MAX_RESPONSE_ITEMS: 2 },
    log: { LEVEL: "Error" },
    "cron.update_checker": { ENABLED: false },
  };
  const section = ([name, keys]) => [
    `[${name}]`,
    ...Object.entries(keys).map((pair) => pair.join(" = ")),
  ];
  fs.writeFileSync(config, `${Object.entries(settings).flatMap(section).join("\n")}\n`);
  fs.copyFileSync(findServer("gitea"), program);
  if (isRoot) for (const path of [folder, config]) fs.chownSync(path, NOBODY, NOBODY);
  const options = {
    cwd: folder,
    env: { HOME: folder, USER: user, PATH: `${dirname(findTool("git"))}:/usr/bin:/bin` },
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  };
  const server = spawn(program, ["web", "-c", config], { ...options, stdio: "ignore" });
  await untilItAnswers(`${target}/api/v1/version`);

  const tokens = {};
  for (const name of ["owner", "reviewer", "stranger"]) {
    const flags = `--username ${name} --password ${PASSWORD} --email ${name}@example.invalid --must-change-password=false --access-token`;
    const printed = execFileSync(
      program,
      ["admin", "user", "create", "-c", config, ...flags.split(" ")],
      options,
    );
    [tokens[name]] = /[0-9a-f]{40}/.exec(printed);
  }
  const ask = (by, method, path, body) =>
    fetch(`${target}/api/v1/${path}`, {
      method,
      headers: { authorization: `token ${tokens[by]}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const api = async (...request) => {
    const response = await ask(...request);
    const reply = await response.text();
    assert.ok(response.ok, `${request[2]}: ${reply}`);
    return JSON.parse(reply || "null");
  };

  let repos = 0;
  async function newRepo() {
    const { full_name: name } = await api("owner", "POST", "user/repos", {
      name: `shop${++repos}`,
      default_branch: "main",
    });
    const call = (method, path, body, by = "owner") =>
      api(by, method, `repos/${name}/${path}`, body);
    await call("PUT", "collaborators/reviewer", { permission: "write" });
    const { id: ready } = await call("POST", "labels", { name: "ready", color: "#00aa00" });
    const isOpen = async (number) => (await call("GET", `issues/${number}`)).state === "open";
    return {
      ...{ target, name, isOpen, token: tokens.owner },
      remote: `http://owner:${tokens.owner}@127.0.0.1:${port}/${name}.git`,
      /** Gitea notices a first push in the background, and takes no pull request before that. */
      untilPushed: () =>
        until(async () => !(await api("owner", "GET", `repos/${name}`)).empty, "the first push"),
      turnOffPulls: () => api("owner", "PATCH", `repos/${name}`, { has_pull_requests: false }),
      issue: async (title, body, by) => (await call("POST", "issues", { title, body }, by)).number,
      async label(number) {
        await call("DELETE", `issues/${number}/labels`);
        await call("POST", `issues/${number}/labels`, { labels: [ready] });
      },
      /** Gitea's times are in whole seconds, so this edits until the issue shows a later one. */
      async edit(number, body, by) {
        const changedAt = async (method, change) =>
          Date.parse((await call(method, `issues/${number}`, change, by)).updated_at);
        const before = await changedAt("GET");
        await until(
          async () =>
            (await changedAt("PATCH", { body: `${body}\n\n${Date.now()}` })) > before + 1000,
        );
      },
      comment: (number, body, by) => call("POST", `issues/${number}/comments`, { body }, by),
      said: async (number) =>
        (await call("GET", `issues/${number}/comments`)).map(({ body }) => body),
      async pulls() {
        const pages = await Promise.all(
          [1, 2].map((page) => call("GET", `pulls?state=all&sort=oldest&page=${page}`)),
        );
        return pages.flat();
      },
      review: (number, path, body, by) =>
        call(
          "POST",
          `pulls/${number}/reviews`,
          { event: "COMMENT", comments: [{ path, body, new_position: 1 }] },
          by,
        ),
      async status(sha, result, description) {
        for (const state of ["pending", result])
          await call("POST", `statuses/${sha}`, { context: "lint", state, description });
      },
      // It refuses until it has worked out whether it can merge.
      squash: (number) =>
        until(
          async () =>
            (await ask("owner", "POST", `repos/${name}/pulls/${number}/merge`, { Do: "squash" }))
              .ok,
        ),
    };
  }

  async function stop() {
    server.kill("SIGKILL");
    await once(server, "exit");
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  return { type: "gitea", variable: "GITEA_TOKEN", newRepo, stop };
}

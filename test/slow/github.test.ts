// GitHub itself is not used here: see support/forge/github.ts.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { forgeOfRemote } from "../../src/forge/connect.ts";
import { WRITES_FILE } from "../support/backlog-project.ts";
import { startGitHub } from "../support/forge/github.ts";
import { forgeProject } from "../support/forge/project.ts";
import { forgeSuite } from "../support/forge/suite.ts";
import { CHECKOUT } from "../support/sandbox.ts";

const github = startGitHub();
forgeSuite(() => github);

test("a remote is read in each of git's spellings", () => {
  for (const remote of [
    "git@github.com:acme/shop.git",
    "https://me:secret@github.com/acme/shop/",
    "ssh://git@ssh.github.com:443/acme/shop.git",
  ])
    assert.deepEqual(forgeOfRemote(remote), { url: "https://github.com", repo: "acme/shop" });
  assert.equal(
    forgeOfRemote("https://example.com:3000/git/a/b.js.git").url,
    "https://example.com:3000/git",
  );
  assert.equal(forgeOfRemote("/srv/git/shop.git"), undefined);
});

test("the token may come from gh, every page is read, and a long rate limit is obeyed", async (t) => {
  const p = await forgeProject(t, github);
  for (const title of "abcde") await p.wish(title);
  delete p.env.GITHUB_TOKEN;
  assert.match(
    (await p.run(1, "tasks", "issues:ready")).all,
    /no token for 127.0.0.1[\s\S]*gh auth login/,
  );
  p.write(
    join(p.bin, "gh"),
    `#!/bin/sh\n[ "$*" = "auth token --hostname 127.0.0.1" ] && echo ${p.repo.token}\n`,
    0o755,
  );
  assert.match((await p.run(0, "tasks", "issues:ready")).stdout, /5 tasks/);

  p.write("tracks.yaml", `${p.read("tracks.yaml")}max_wait: 10s\n`);
  assert.match((await p.run(1, "tasks", "issues:ready")).all, /rate limit for another 30s/);
  assert.equal(p.relay.requests.length, 9);
});

test("a report that is too long is cut, and still closes its issue", async (t) => {
  const p = await forgeProject(t, github, { meta: { backlog: "issues:ready", pr: true } });
  await p.wish("First");
  await p.wish("Not ours", "", { isReady: false });
  for (let count = 0; count < 150; count++) await p.wish("_".repeat(250), "Depends on #2");
  await p.run(0);
  const [{ body }] = p.repo.pulls();
  assert.match(body, /\d+ more did not fit.*\n\nCloses #1\n/);
});

test("a dropped issue is taken out of the pull request, and is no longer closed by it", async (t) => {
  const p = await forgeProject(t, github, { meta: { backlog: "issues:ready", pr: true } });
  for (const title of ["First", "Second"]) await p.wish(title);
  await p.run(0);
  await p.run(0, "drop", "issue-1");
  await p.run(0, "pr");
  assert.match(p.repo.pulls()[0].body, /you dropped it[^#]*\n\nCloses #2\n\n/);
  assert.equal(p.sh("git diff --name-only origin/main origin/loop/t"), "issue-2.txt");

  await p.run(0, "redo", "issue-1");
  await p.run(0);
  assert.match(p.repo.pulls()[0].body, /Closes #1\nCloses #2\n/);
});

test("a workflow with no job is not green, and outdated runs and resolved threads ask for nothing", async (t) => {
  const p = await forgeProject(t, github, { meta: { pr: true } });
  await p.run(0);
  const head = p.remoteTip("loop/t");
  p.repo.status(head, "success", "fine");
  p.repo.workflow(head, "action_required", false);
  assert.match((await p.run(7, "pr", "--follow")).stdout, /wait for a person: tests/);

  p.repo.workflow(head, "failure", true);
  p.repo.workflow(head, "success", true);
  p.repo.review(1, "one.txt", "Never mind.", "reviewer");
  p.repo.resolveThreads();
  assert.match((await p.run(0, "pr", "--follow")).stdout, /3 checks passed/);
  assert.equal(p.calls().length, 2);

  await p.run(0, "new", "idle", "--from", "issues:ready");
  await p.run(10, "pr", "--track", "idle");
});

test("begun work never gets a stranger's edit, and a CI job's claim lapses", async (t) => {
  const p = await forgeProject(t, github, {
    player: "echo $N > slice; say CONTINUE",
    meta: { backlog: "issues:ready" },
  });
  await p.wish("Wish", "Harmless.", { by: "stranger" });
  p.env.CI = "true";
  await p.run(8, "--budget-iterations", "1");
  p.repo.edit(1, "Unvetted.", "stranger");
  await p.run(8, "--budget-iterations", "1");
  assert.deepEqual([/Harmless/.test(p.prompt(2)), /Unvetted/.test(p.prompt(2))], [true, false]);

  p.repo.label(1);
  p.sh(`git clone -q ${p.repo.remote} ../job`);
  assert.match((await p.run(0, "-C", "../job")).all, /another run has claimed it/);
  await p.loopAt(Date.now() + 7 * 3_600_000, 8, "-C", "../job", "--budget-iterations", "1");
  assert.match(p.prompt(3), /Unvetted/);
});

test("the action works labelled issues in a fresh clone, and adds to the open pull request", async (t) => {
  const p = await forgeProject(t, github, {
    player: WRITES_FILE,
    meta: { backlog: "issues:ready" },
  });
  const [{ run }] = parse(readFileSync(join(CHECKOUT, "action.yml"), "utf8")).runs.steps;
  // The action's `loop` gets the clock whose waits pass at once.
  p.write(
    join(p.base, "action/loop"),
    `NOW=${Date.now()} exec node ${CHECKOUT}/node_modules/.cache/fast-clock.mjs "$@"\n`,
  );
  const env = {
    INPUT_DIRECTORY: ".",
    INPUT_FOLLOW: "true",
    INPUT_OK_EXIT_CODES: "0",
    GITHUB_ACTION_PATH: join(p.base, "action"),
    GITHUB_OUTPUT: join(p.out, "output"),
  };
  const act = () => {
    p.sh(`rm -rf ../job; git clone -q ${p.repo.remote} ../job`);
    return p.expect(0, ["bash", "-eo", "pipefail", "-c", run], { env, cwd: join(p.base, "job") });
  };
  p.relay.ci = () => ["success", "fine"];
  await act();
  await p.wish("First");
  await act();
  await p.wish("Second");
  assert.match((await act()).stdout, /2 checks passed/);
  const [pull, ...more] = p.repo.pulls();
  assert.deepEqual([more, p.calls().length], [[], 4]);
  assert.match(
    pull.body,
    /^## trackloop[\s\S]*\| First [\s\S]*\| Second[\s\S]*Also on this branch\n\n- \w+ First: unproved\n\nCloses #1\nCloses #3/,
  );
});

test("`stop` ends a round after the task in progress", async (t) => {
  const player = `case $TRACKLOOP_TASK in one) ;; *) ready; await_go ;; esac; ${WRITES_FILE}`;
  const p = await forgeProject(t, github, { player, meta: { pr: true } });
  await p.run(0);
  for (const text of ["Rename it.", "Shorten it."]) p.repo.comment(1, text, "reviewer");
  const { done } = p.startAt(Date.now(), "pr", "--follow");
  await p.ready();
  await p.loop(0, "stop", "--track", "t");
  p.go();
  await done;
  assert.deepEqual(p.calls(), ["player", "coach", "player", "coach"]);
});

test("an error in a GraphQL reply is the forge's, with its cause", async (t) => {
  const p = await forgeProject(t, github);
  await p.wish("First", "", { by: "stranger" });
  p.repo.failGraphql("API rate limit exceeded");
  assert.match((await p.run(1, "tasks", "issues:ready")).all, /rate limit exceeded\n.*Try again/);
});

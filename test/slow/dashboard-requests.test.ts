// What the dashboard's server answers, and what it refuses.

import assert from "node:assert/strict";
import fs from "node:fs";
import { request } from "node:http";
import { test } from "node:test";
import { serve } from "../support/dashboard.ts";
import { project } from "../support/sandbox.ts";

/** Unlike fetch, it sends the path and the headers exactly as given. */
async function client(p) {
  const { port, searchParams } = new URL(await serve(p));
  const authorization = `Bearer ${searchParams.get("token")}`;
  const send = (path, { headers, body } = {}) =>
    new Promise((resolve, reject) => {
      const method = body === undefined ? "GET" : "POST";
      const options = {
        host: "127.0.0.1",
        port,
        path,
        method,
        headers: { authorization, ...headers },
      };
      const sent = request(options, async (response) => {
        const text = (await response.toArray()).join("");
        resolve({ status: response.statusCode, headers: response.headers, text });
      });
      sent.on("error", reject).end(body);
    });
  return {
    send,
    view: async (query) => JSON.parse((await send(`/api/view?view=${query}`)).text),
    act: (action, headers) => send("/api/action", { body: JSON.stringify(action), headers }),
  };
}

test("a wrong token, a foreign Host or Origin and an oversized body are refused", async (t) => {
  const p = project(t);
  const { send, act, view } = await client(p);
  const note = { action: "note", track: "t", text: "hello" };
  for (const [status, headers] of [
    [401, { authorization: "" }],
    [401, { authorization: "Bearer wrong" }],
    [403, { host: "other.invalid" }],
    [403, { host: "localhost.other.invalid" }],
    [403, { origin: "http://other.invalid" }],
    [403, { origin: "http://127.0.0.1:1" }],
    [403, { origin: "null" }],
  ]) {
    for (const path of ["/", "/api/view?view=overview", "/api/live?track=t"]) {
      assert.equal((await send(path, { headers })).status, status, JSON.stringify([path, headers]));
    }
    assert.equal((await act(note, headers)).status, status);
    assert.equal(
      (await send("/api/closed-loop/status", { headers })).status,
      status === 401 ? 200 : 403,
    );
  }
  for (const headers of [{}, { "transfer-encoding": "chunked" }]) {
    assert.equal((await act({ ...note, text: "x".repeat(200_000) }, headers)).status, 413);
  }
  for (const body of [
    "{",
    "null",
    '{"action":"rewind"}',
    '{"action":"note","track":"t","text":" "}',
  ]) {
    assert.equal((await send("/api/action", { body })).status, 400, body);
  }

  assert.equal((await act(note)).status, 200);
  assert.deepEqual((await view("track&track=t")).notes, ["hello"]);
  assert.match(
    (await send("/")).headers["content-security-policy"],
    /^default-src 'none'.*frame-ancestors 'none'/,
  );
});

test("neither a path that climbs out nor a link reaches a file outside", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE", meta: { max_iterations: 1 } });
  await p.loop(2);
  const outside = "---\ntitle: OUTSIDE\n---\n## OUTSIDE\n\n- [ ] OUTSIDE\n";
  for (const name of ["private.md", "v1.md", "iter-001.md"]) p.write(`${p.out}/${name}`, outside);
  const { send, view } = await client(p);
  assert.match((await view("record&track=t&record=iter-001")).changes.diff, /\+draft 1/);

  for (const [status, path] of [
    [404, "/../out/private.md"],
    [404, "/%2e%2e/out/private.md"],
    [404, "/tracks.yaml"],
    [404, `/api/view?view=overview&project=${p.out}`],
    [400, "/api/view?view=record&track=t&record=../../../../out/private"],
    [400, "/api/view?view=track&track=../../out"],
    [400, "/api/live?track=../../out"],
  ]) {
    assert.equal((await send(path)).status, status, path);
  }

  const link = (target, path) => {
    p.sh(`rm -rf ${path}; mkdir -p "$(dirname ${path})"`);
    fs.symlinkSync(target, p.path(path));
  };
  for (const file of [
    "tracks/t/current.md",
    "tracks/t/scorecard.md",
    "PRD.md",
    ".loop/memory/products/a.md",
  ]) {
    link(`${p.out}/private.md`, file);
  }
  for (const folder of ["history", "artifacts"]) link(p.out, `tracks/t/${folder}`);
  p.set({ workflow: "tasks", backlog: "PRD.md" });
  for (const query of [
    "overview",
    "learning",
    "track&track=t",
    "changes&track=t",
    "record&track=t&record=iter-001",
  ]) {
    assert.doesNotMatch(JSON.stringify(await view(query)), /OUTSIDE/, query);
  }
  assert.equal((await view("track&track=t")).faults.length, 4);
  await p.loop(0, "report", "--html", "report.html");
  assert.doesNotMatch(p.read("report.html"), /OUTSIDE/);
});

test("the overview follows the files, and one broken track hides no other", async (t) => {
  const p = project(t, {
    agent: "echo out of tea >&2; exit 1",
    registry: { tracks: ["t", "broken"] },
    files: { "tracks/broken/meta.yaml": "id: [" },
  });
  const closing = (hoursAgo, cost_usd) =>
    `${JSON.stringify({ ts: new Date(Date.now() - hoursAgo * 3_600_000).toISOString(), type: "task.complete", cost_usd })}\n`;
  p.write(
    ".loop/state.jsonl",
    [closing(400, 100), closing(30, 2), closing(1, 0.5), closing(1, "9")].join(""),
  );
  const { view, act } = await client(p);
  const track = async (id) => (await view("overview")).tracks.find((each) => each.id === id);
  assert.equal((await track("t")).condition, "ready");
  assert.match((await track("broken")).why, /meta.yaml:1: malformed YAML/);

  await p.loop(4);
  assert.deepEqual(
    [(await track("t")).condition, (await track("t")).record],
    ["stuck", "iter-001-fail"],
  );
  const { lastDay, days } = await view("overview");
  assert.deepEqual([lastDay.usd, lastDay.attempts, lastDay.unpriced], [0.5, 3, 2]);
  assert.equal(
    days.reduce((sum, { usd }) => sum + usd, 0),
    2.5,
  );

  p.set({ budget: { usd: 1 }, spent: { usd: 2 } });
  assert.match((await act({ action: "resume", track: "t" })).text, /stopped again at once.*budget/);
  p.set({ agent: "nobody" });
  assert.match((await act({ action: "resume", track: "t" })).text, /nobody/);
  assert.match(
    (await act({ action: "approve", track: "t", id: "a0" })).text,
    /nothing with the id/,
  );
});

test("report changes nothing in the project, and says what is wrong with its arguments", async (t) => {
  const p = project(t);
  await p.loop(0);
  const before = p.everything();
  const { tracks, records } = await p.json(
    0,
    "report",
    "--html",
    `${p.out}/r.html`,
    "--track",
    "t",
  );
  assert.deepEqual([tracks, records], [1, 1]);
  assert.match((await p.loop(1, "report", "--since", "soon")).stderr, /such as 12h/);
  assert.match((await p.loop(1, "report", "--html", "tracks")).stderr, /not a regular file/);
  assert.match(
    (await p.loop(1, "report", "--html", "r.html", "--track", "x")).stderr,
    /not in tracks/,
  );
  assert.deepEqual(p.everything(), before);
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { night } from "../support/night.ts";
import { jsonLines, project } from "../support/sandbox.ts";
import { findServer, freePort, listen, needsServer, untilItAnswers } from "../support/servers.ts";

async function webhook(t, answer = (response) => response.end("ok")) {
  const messages = [];
  const address = await listen(t, async (request, response) => {
    messages.push(await json(request));
    answer(response);
  });
  return { messages, url: `${address}/hooks/made-up-path` };
}

test("each change of state is one message, which mentions nobody and keeps its URL secret", async (t) => {
  const { messages, url } = await webhook(t);
  const p = await night(t, {
    meta: { notify: { webhook: "$TEAM_HOOK", desktop: true }, checks: ['echo "url=$TEAM_HOOK"'] },
  });
  p.env.TEAM_HOOK = url;
  p.write(join(p.bin, "notify-send"), '#!/bin/sh\necho "$3" >> "$OUT/desktop"\n', 0o755);
  await p.loop(7, "--parallel", "2");
  await p.loop(7);

  assert.deepEqual(messages.map(({ event }) => event).sort(), ["end", "parked", "question"]);
  const { question, parked, end } = Object.fromEntries(messages.map((each) => [each.event, each]));
  assert.match(
    question.text,
    /May I drop the asks table\?\ntrackloop resume --task asks 'your answer' --parallel 2$/,
  );
  assert.match(parked.content, /It needs a \*test\*, @\u200beveryone/);
  assert.deepEqual(parked.allowed_mentions, { parse: [] });
  assert.match(end.text, /a person must act[\s\S]*Landed \(2\)[\s\S]*\$2\.25/);
  assert.equal(p.read(join(p.out, "desktop")).trim().split("\n").length, 3);
  assert.match(p.sh("grep -rh ^url= tracks/t/history"), /^(url=\n?)+$/);
});

test("a long question fits Discord with its command, and is redacted", async (t) => {
  const { messages, url } = await webhook(t);
  const p = project(t, {
    agent: `say BLOCKED "<!channel> $DB_PASSWORD ${"é".repeat(1900)}"`,
    meta: { notify: { webhook: url } },
  });
  await p.expect(7, [p.env.LOOP], { env: { DB_PASSWORD: "made-up-password" } });
  const [{ text, content }] = messages;
  assert.match(text, /&lt;!channel&gt; \[redacted\]/);
  assert.ok(
    content.length <= 2000 && content.endsWith("…\ntrackloop resume 'your answer'"),
    content,
  );
});

test("a long wait for a limit and a refused start are each told once", async (t) => {
  const { messages, url } = await webhook(t);
  const p = project(t, {
    agent:
      'if [ $CALL -lt 3 ]; then echo "Rate limit reached. Please try again in 20m0s." >&2; exit 1; fi; draft; say DONE',
    meta: { notify: { webhook: url }, agent: "nobody" },
  });
  for (const _time of [1, 2]) await p.loop(1);
  p.set({ agent: "scripted" });
  await p.loopAt(Date.now(), 0);
  assert.deepEqual(
    messages.map(({ event }) => event),
    ["refused", "wait", "end"],
  );
  assert.match(messages[0].text, /there is no agent "nobody"/);
});

test("a send that fails or hangs only warns", async (t) => {
  const [hanging, failing] = [
    await webhook(t, () => {}),
    await webhook(t, (response) => response.writeHead(500).end()),
  ];
  const p = backlogProject(t, {
    meta: { notify: { webhook: hanging.url, ntfy: "$UNSET", desktop: true } },
  });
  const { all } = await p.loop(0);
  for (const cause of [
    /webhook was not sent: it did not answer/,
    /ntfy was not sent: UNSET is not set/,
    /desktop was not sent: notify-send failed/,
  ])
    assert.match(all, cause);
  await p.loop(0, "add", "two");
  p.set({ notify: { webhook: failing.url } });
  assert.match((await p.loop(0)).all, /it answered 500/);
});

test("a question reaches a real ntfy server", needsServer("ntfy"), async (t) => {
  const address = `127.0.0.1:${await freePort()}`;
  const p = project(t, {
    agent: 'say BLOCKED "Größe in MB or MiB?"',
    meta: { notify: { ntfy: `http://${address}/night` } },
  });
  p.spawn([findServer("ntfy"), "serve", "--listen-http", address], { cwd: p.out });
  await untilItAnswers(`http://${address}/v1/health`);
  await p.loop(7);
  const [question, end] = jsonLines(
    await (await fetch(`http://${address}/night/json?poll=1`)).text(),
  );
  assert.deepEqual(
    [question.title, question.message, question.priority],
    ["t: the agent has a question", "Größe in MB or MiB?\ntrackloop resume 'your answer'", 4],
  );
  assert.equal(end.title, "t: a person must act");
});

test("a start that a broken meta.yaml refuses is told of", async (t) => {
  const { messages, url } = await webhook(t);
  const p = project(t, {});
  p.write("tracks.yaml", `${p.read("tracks.yaml")}notify: { webhook: "${url}" }\n`);
  p.write("tracks/t/meta.yaml", "id: [t\n");
  for (const _time of [1, 2]) await p.loop(1);
  assert.deepEqual(
    messages.map(({ event }) => event),
    ["refused"],
  );
  assert.match(messages[0].text, /malformed YAML/);
});

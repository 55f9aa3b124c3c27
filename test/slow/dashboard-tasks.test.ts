// The dashboard on the morning after, in a real browser.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { approve, backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";
import { buildProject } from "../support/build-project.ts";
import { follow, NEEDS_CHROMIUM, open, press, sees, serve } from "../support/dashboard.ts";
import { night } from "../support/night.ts";
import { findTool, PATIENCE_MS, project, until } from "../support/sandbox.ts";
import { freePort } from "../support/servers.ts";
import { reply } from "../support/verdicts.ts";

const rowOf = (panel, words) => panel.getByRole("listitem").filter({ hasText: words });
const tile = (page, label) => page.locator(".tile", { hasText: label }).locator("strong");
const hasEnded = (p, status) =>
  until(
    async () =>
      (await p.json(0, "status")).tracks.every((each) => !each.running && each.status === status),
    "the run's end",
  );

/** Clicks, and clicks the same spot again as soon as another button has moved under it. */
async function clickTwice(page, button) {
  await button.click({ trial: true });
  await button.evaluate((first) => {
    const { x, y, width, height } = first.getBoundingClientRect();
    const spot = [x + width / 2, y + height / 2];
    return new Promise((resolve) => {
      const watching = new MutationObserver(() => {
        const stop = [...document.querySelectorAll("button")].find(
          (each) => each.textContent === "Stop now",
        );
        if (first.isConnected && !stop) return;
        watching.disconnect();
        const under = document.elementFromPoint(...spot);
        window.second = (stop ?? under).textContent;
        queueMicrotask(() => resolve((stop ?? under).click()));
      });
      watching.observe(document.body, { childList: true, subtree: true });
      first.click();
    });
  });
  return page.evaluate("window.second");
}

test(
  "a second click answers nothing more, and the answer names its question",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = await night(t, { tasks: ["asks-cache", "asks-users"] });
    await p.loop(7);
    const { page, panel } = await open(t, await serve(p));
    assert.equal(
      await clickTwice(page, panel("Needs you").getByRole("button", { name: "Yes" }).first()),
      "Yes",
    );
    await sees(page.getByRole("status"), "“May I drop the asks-cache table?” is answered with yes");
    await panel("Needs you").getByRole("button", { name: "Yes" }).click({ trial: true });
    assert.deepEqual(
      p.meta().approvals.map(({ answer }) => answer),
      ["approved", undefined],
    );
  },
);

test(
  "a second click on Resume does not stop the run; a stop and a note show where they stand",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = backlogProject(t, { player: `ready; await_go; ${WRITES_FILE}` });
    await p.loop(0, "note", "Keep the header.");
    const { page, panel } = await open(t, `${await serve(p)}#track=t`);
    await sees(panel("Tell the agent"), "Waiting to be read");
    assert.equal(
      await clickTwice(page, page.getByRole("button", { name: "Run", exact: true })),
      "Stop now",
    );
    await p.ready();
    await sees(panel("Tell the agent"), "Delivered");
    await press(page, "Stop after this iteration");
    await sees(page.locator("h1"), "stopping after this iteration");
    await press(page, "Stop now");
    await sees(rowOf(panel("Timeline"), "Iteration 1"), "stopped");
  },
);

test(
  "what a run knew to be secret is hidden from a later reader that lacks it",
  NEEDS_CHROMIUM,
  async (t) => {
    const [token, password] = ["made-up-shop-token", "made-up-env-password"];
    const tasks = backlogProject(t, {
      player: 'echo "a $SHOP_API_TOKEN" > leak.txt; grep DB .env >> leak.txt; say DONE',
      meta: { max_attempts: 1 },
      files: { ".gitignore": ".env\n", ".env": `DB_PASSWORD=${password}\n` },
    });
    const drafts = project(t, { agent: 'draft "a $SHOP_API_TOKEN"; say DONE' });
    for (const [p, code] of [
      [tasks, 3],
      [drafts, 0],
    ]) {
      await p.expect(code, [p.env.LOOP], { env: { SHOP_API_TOKEN: token } });
      await p.loop(0, "report", "--html", `${p.out}/report.html`);
      const { page, panel } = await open(
        t,
        `${await serve(p)}#track=t${p === tasks ? "&task=one" : ""}`,
      );
      await sees(panel("Changes"), "a [redacted]");
      const shown = [
        p.read(`${p.out}/report.html`),
        await page.content(),
        (await p.loop(0, "diff", ...(p === tasks ? ["--task", "one"] : []))).all,
      ];
      assert.doesNotMatch(shown.join(), new RegExp(`${token}|${password}`));
      assert.equal(p.sh(`grep -l made-up .git/trackloop/top/*.json; true`), "");
    }
  },
);

test(
  "parked and asking tasks are shown and counted, and each row leads to its own task",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = await night(t);
    await p.loop(7);
    const { page, panel, faults } = await open(t, await serve(p), {
      viewport: { width: 340, height: 700 },
    });
    await sees(panel("Parked"), "It needs a *test*");
    const figures = await Promise.all(
      ["Needs you", "Parked", "Landed", "Est. cost"].map((label) => tile(page, label).innerText()),
    );
    assert.deepEqual(figures, ["1", "1", "2", "$2.25"]);
    assert.equal(await tile(page, "Est. cost").evaluate((each) => each.offsetHeight < 45), true);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 340);

    await follow(panel("Parked"), "stuck");
    await sees(panel("Changes"), "stuck.txt");
    await sees(panel("Verdict of the coach"), "FIX");
    await page.goBack();
    await follow(panel("Needs you"), "asks");
    await sees(rowOf(panel("Attempts"), "May I drop the asks table?"), "asked");
    assert.deepEqual(faults, []);
  },
);

test(
  "a task that is parked while the run goes on is shown, among 50, and has a link in the report",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = backlogProject(t, {
      tasks: ["early", ...Array.from({ length: 49 }, (_, at) => `t${at}`)],
      meta: { max_attempts: 1, max_slices: 99 },
      // The second task's many turns push the first off the timeline's first page.
      player: `if [ $TRACKLOOP_TASK = early ]; then ${WRITES_FILE}; elif [ $N -gt 42 ]; then ready; await_go; else echo $N > turns; say CONTINUE; fi`,
      coach: refuse("FIX", "Too early."),
    });
    const { page, panel } = await open(t, await serve(p));
    p.start();
    await p.ready();
    await p.loop(0, "report", "--html", `${p.out}/report.html`);
    for (const url of [page.url(), `file://${p.out}/report.html`]) {
      await page.goto(url);
      await sees(panel("Parked"), "Too early.");
      await follow(panel("Running"), "t");
      await follow(panel("Tasks"), "early");
      await follow(panel("Attempts"), "Iteration 1");
      await sees(panel("Verdict of the coach"), "Too early.");
    }
  },
);

test(
  "a parallel run shows its Players, and then the evidence and cost of a serial one",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = await night(t, { tasks: ["a", "b", "c"] });
    p.script({ player: `await_go; ${WRITES_FILE}`, coach: approve() });
    const { page, panel } = await open(t, await serve(p));
    const run = p.start("--parallel", "3");
    await sees(panel("Running"), /a · player.*b · player.*c · player/);
    p.go();
    await run.done;
    await sees(page.locator(".tile", { hasText: "$1.50" }), /^3 attempts$/);
    await follow(panel("Landed"), "b");
    await sees(panel("Checks"), "node --test");
    await sees(panel("Verdict of the coach"), "APPROVE");
    await follow(panel("Attempts"), "Turn 1 of b");
    await sees(panel("Details"), "scripted");
    await sees(panel("Changes"), "b.txt");
    await follow(page.locator("h1"), "t");
    await sees(panel("Evidence"), "package.json:1");
    assert.equal(await rowOf(panel("Timeline"), "$0.50").count(), 3);
  },
);

const REFUSED_BUILDS = {
  critic: {
    roles: { critic: refuse("FIX", "It lacks ```js docs```.") },
    phase: "Review",
    says: /It lacks/,
  },
  "plan-critic": {
    roles: { "plan-critic": reply({ decision: "FIX", feedback: "One step is too few." }) },
    phase: "Plan",
    says: /too few/,
  },
  deploy_check: {
    meta: { deploy_check: "echo no room; false" },
    phase: "Review",
    says: /deploy_check/,
  },
};
for (const [who, { roles, meta, phase, says }] of Object.entries(REFUSED_BUILDS)) {
  test(
    `a build that ${who} refuses gives the terminal's cause, with phases and roles`,
    NEEDS_CHROMIUM,
    async (t) => {
      const p = buildProject(t, {
        roles,
        meta: { thorough: false, checks: ["true"], max_attempts: 1, ...meta },
      });
      const { detail } = await p.json(3, "run");
      const { page, panel } = await open(t, `${await serve(p)}#track=t`);
      await sees(
        page.locator("main > .notice"),
        detail
          .split(/```|\n/)[0]
          .slice(0, 80)
          .trim(),
      );
      const refused = rowOf(panel("Timeline"), `: ${phase}`).filter({ hasText: "refused" }).first();
      await sees(refused, says);
      await sees(refused, who === "plan-critic" ? "planner, plan-critic" : "critic");
      if (who === "deploy_check") await sees(page.locator(".title"), /1\/2 checks/);
      assert.doesNotMatch(await page.locator("main").innerText(), /```|made no progress/);
    },
  );
}

test(
  "the second question is answered in words, and only what was asked is spent",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = await night(t, { tasks: ["stuck", "asks-cache", "asks-users"] });
    await p.loop(7, "--budget-usd", "5");
    const { page, panel } = await open(t, `${await serve(p)}#track=t`);
    const second = rowOf(panel("Needs you"), "asks-users");
    await sees(second, "--budget-usd 5");
    await page.getByLabel("Note").fill("About something else.");
    assert.equal(await page.getByRole("button", { name: "Resume with this" }).count(), 0);

    const calls = p.calls().length;
    await second.getByLabel("Your answer").fill("--no, <keep> it");
    await page.keyboard.press("Enter");
    await until(() => p.subjects().length > 0, "the task to land");
    await hasEnded(p, "blocked");
    assert.match(p.prompt(calls + 1), /asks-users table\?\n\n--no, <keep> it/);
    assert.deepEqual(
      [p.calls().length - calls, p.meta().approvals.map(({ task }) => task)],
      [2, ["asks-cache"]],
    );
  },
);

test(
  "a run that its budget paused is resumed within a budget that the page names first",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = await night(t, { tasks: ["a", "b", "c"] });
    await p.loop(8, "--budget-usd", "0.5");
    const { panel } = await open(t, await serve(p));
    await sees(panel("Stuck"), "--budget-usd 1");
    await press(panel("Stuck"), "Resume with a higher budget");
    await sees(panel("Stuck"), "--budget-usd 2");
    assert.deepEqual([p.subjects(), p.meta().spent.usd], [["a", "b"], 1]);
  },
);

test(
  "tasks are added, skipped, dropped and redone, and a new daemon asks for its own URL",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = backlogProject(t, { tasks: ["one", "two"] });
    await p.loop(0);
    const url = await serve(p, {}, `${await freePort()}`);
    const { page, panel } = await open(t, url);
    page.on("dialog", (dialog) => dialog.accept());
    const onTask = async (group, title, button) => {
      await follow(page, "Overview");
      await follow(panel(group), title);
      if (button === "Redo") await page.getByLabel("Advice").fill("Shorter.");
      await press(page, button);
    };
    await page.getByLabel("New task").fill("three");
    await press(page, "Add");
    await onTask("Open", "three", "Skip");
    await sees(page.locator("h1"), "skipped");
    await onTask("Landed", "one", "Drop");
    await sees(page.locator("main"), "you dropped it");
    await onTask("Landed", "two", "Redo");
    await sees(page.getByRole("status"), "two is open again");
    assert.deepEqual([p.exists("one.txt"), p.exists("two.txt")], [false, false]);
    assert.match((await p.loop(0, "--dry-run")).stdout, /Shorter\./);

    p.daemon.kill();
    await once(p.daemon, "exit");
    await serve(p, {}, new URL(url).port);
    await page.reload();
    await sees(page.getByRole("alert"), "It is new at each start");
  },
);

const FIREFOX = findTool("firefox-esr") ?? findTool("firefox");

test("the HTML report opens whole in Firefox", {
  skip: !FIREFOX && "Firefox is not installed",
  timeout: PATIENCE_MS,
}, async (t) => {
  const p = await night(t, { tasks: ["stuck", "asks", "plain"] });
  await p.loop(7);
  await p.loop(0, "report", "--html", `${p.out}/report.html`);
  // A page of the same origin frames the report as it is, visits each link, and sends back the texts.
  const tour = `<iframe src="/report.html"></iframe><script>
    onload = async () => {
      const { document: inner, location } = frames[0];
      const shown = async (test) => { while (!test(inner.querySelector("main")?.innerText ?? "")) await new Promise((r) => setTimeout(r, 20)); return inner.querySelector("main").innerText; };
      const texts = [await shown((text) => text.includes("Landed"))];
      for (const hash of [...inner.querySelectorAll("main a[href*='task=']")].map((a) => a.hash)) {
        location.hash = hash;
        texts.push(await shown((text) => text !== texts.at(-1)));
      }
      fetch("/seen", { method: "POST", body: texts.join("\\n") });
    };</script>`;
  const server = createServer(async (request, response) => {
    if (request.url === "/seen") server.emit("seen", await text(request));
    response
      .writeHead(200, { "content-type": "text/html" })
      .end(request.url === "/" ? tour : p.read(`${p.out}/report.html`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  // All that Firefox asks of other hosts goes to this same server.
  const prefs = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.http_port": port,
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.ssl_port": port,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
    "network.dns.disabled": true,
  };
  p.write(
    join(p.out, "profile/user.js"),
    Object.entries(prefs)
      .map((pref) => `user_pref(${pref.map((each) => JSON.stringify(each))});\n`)
      .join(""),
  );
  const { done } = p.spawn(
    [
      FIREFOX,
      "--headless",
      "--no-remote",
      "--profile",
      join(p.out, "profile"),
      `http://127.0.0.1:${port}/`,
    ],
    { env: { PATH: "/usr/bin:/bin" } },
  );

  const texts = await Promise.race([
    once(server, "seen").then(String),
    done.then(({ all }) => `Firefox ended: ${all}`),
  ]);
  for (const part of [
    /May I drop the asks table/,
    /stuck\.txt/,
    /plain\.txt/,
    /Verdict of the coach/,
  ])
    assert.match(texts, part);
  assert.doesNotMatch(texts, /not in the report/);
});

// The dashboard and the report, in a real browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse } from "../support/backlog-project.ts";
import { buildProject } from "../support/build-project.ts";
import { follow, NEEDS_CHROMIUM, open, press, sees, serve } from "../support/dashboard.ts";
import { project, until } from "../support/sandbox.ts";

test(
  "a person watches a run, sends a note, stops it, and opens a diff and a verdict",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = backlogProject(t, {
      tasks: ["one", "two"],
      player: `echo "reading the code"; ready; await_go; echo "go was given"
      until [ -e "$OUT/end" ]; do sleep 0.05; done
      echo "line of turn $N" >> "$TRACKLOOP_TASK.txt"; say DONE`,
      coach: `if [ $N = 1 ]; then\n${refuse("FIX", "Quote the commas.")}else\n${approve()}fi`,
    });
    const { page, panel, faults } = await open(t, await serve(p));
    const run = p.start();
    await follow(panel("Running"), "t");
    await sees(panel("Live output"), "reading the code");
    p.go();
    await sees(panel("Live output"), "go was given");

    await page.getByLabel("Note").fill("Keep the header row.");
    await press(page, "Send note");
    await sees(panel("Tell the agent"), "Waiting to be read");
    await press(page, "Stop after this iteration");
    await sees(page, "t will stop after this iteration");
    p.write(`${p.out}/end`, "");
    assert.equal((await run.done).code, 8);

    await follow(panel("Timeline"), "Iteration 1");
    await sees(panel("Verdict of the coach"), "Quote the commas.");
    await follow(page, "Overview");
    await press(panel("Stuck"), "Resume");
    await until(() => p.state() === "done/completed/3", "the resumed run");
    assert.match(p.prompt(3), /Keep the header row\./);

    // One click from the first screen to all of the task's work, and its verdict.
    await follow(panel("Landed"), "one");
    await sees(panel("Verdict of the coach"), "APPROVE");
    assert.match((await page.locator(".diff .added").allInnerTexts()).join(), /turn 1.*turn 2/s);
    await follow(panel("Attempts"), "Iteration 2");
    await page.getByRole("button", { name: "This iteration" }).waitFor();
    await sees(panel("Verdict of the coach"), "APPROVE");
    await sees(panel("Verdict of the coach"), /^one$/);
    assert.match((await page.locator(".diff .added").allInnerTexts()).join(), /turn 1.*turn 2/s);
    await press(page, "This iteration");
    await until(async () => (await page.locator(".diff .added").count()) === 1, "the smaller diff");
    await panel("Prompts and replies").getByText("Prompt", { exact: true }).click();
    await sees(panel("Prompts and replies"), "Keep the header row.");
    assert.deepEqual(faults, []);
  },
);

test(
  "a gate is approved by keyboard on a phone, and the build ends with its scorecard",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = buildProject(t, { meta: { deploy: 'touch "$OUT/deployed"' } });
    await p.loop(7);
    const phone = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
    const { page, panel, faults } = await open(t, await serve(p), phone);
    const pressByKeyboard = async (name) => {
      const focused = () => page.evaluate("document.activeElement.textContent");
      for (let tabs = 0; (await focused()) !== name; tabs++) {
        assert.ok(tabs < 40, `Tab never reaches ${name}`);
        await page.keyboard.press("Tab");
      }
      await page.locator("button:focus:not([aria-disabled=true])").waitFor();
      await page.keyboard.press("Enter");
    };

    await pressByKeyboard("Approve");
    await sees(panel("Ready to run"), "Resume");
    assert.equal(p.exists(`${p.out}/deployed`), false);
    await pressByKeyboard("Resume");
    await follow(panel("Finished"), "t");
    assert.equal(p.exists(`${p.out}/deployed`), true);
    await sees(panel("Scorecard"), "twice doubles a number");
    await sees(panel("Changes"), "export const twice");
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
    assert.deepEqual(faults, []);
  },
);

test("a question is rejected, then answered; a capped track runs on", NEEDS_CHROMIUM, async (t) => {
  const p = project(t, {
    agent: 'if [ $N -lt 3 ]; then say BLOCKED "Question $N?"; else draft; say DONE; fi',
    meta: { max_iterations: 2 },
  });
  await p.loop(7);
  const { page, panel } = await open(t, await serve(p));
  await press(panel("Needs you"), "No");
  await press(panel("Ready to run"), "Resume");
  await sees(panel("Needs you"), "Question 2?");
  assert.match(p.prompt(2), /The answer is no\./);

  await page.getByLabel("Your answer").fill("--use SQLite");
  await press(page, "Answer and resume");
  await sees(panel("Finished"), "complete, but unverified");
  assert.match(p.prompt(3), /Question 2\?\n\n--use SQLite/);
});

test(
  "markup is inert and secrets are hidden, in the page and in a report",
  NEEDS_CHROMIUM,
  async (t) => {
    const markup = "</script><img src=x onerror=window.ran=1><script>window.ran=1</script><!--";
    const secret = "hunter2-hunter2";
    const p = project(t, {
      agent: `echo '${markup}'; echo '${markup} ${secret}' > page.html; ready; await_go; say BLOCKED '${markup}'`,
      meta: { topic: markup },
    });
    const run = p.start();
    const env = { DB_PASSWORD: secret };
    const { page, panel, faults } = await open(t, `${await serve(p, env)}#track=t`);
    const isInert = async () => {
      assert.equal(await page.locator("img").count(), 0);
      assert.equal(await page.evaluate("window.ran"), undefined);
    };
    const lookAround = async () => {
      await sees(panel("Needs you"), markup);
      await isInert();
      await follow(panel("Needs you"), "t");
      await sees(panel("Changes"), `${markup} [redacted]`);
      await panel("Prompts and replies").getByText("Stdout").click();
      await sees(panel("Prompts and replies"), markup);
      await isInert();
    };
    await sees(panel("Live output"), markup);
    await isInert();
    p.go();
    await run.done;
    await lookAround();
    assert.deepEqual(faults, []);

    const file = `${p.out}/new/report.html`;
    await p.expect(0, [p.env.LOOP, "report", "--html", file], { env });
    assert.ok(!p.read(file).includes(secret));
    await page.goto(`file://${file}`);
    await sees(page, "Read-only report");
    assert.equal(await panel("Needs you").getByRole("button").count(), 0);
    await lookAround();
    assert.deepEqual(faults, [`file://${file}`]);
  },
);

test("another registered project can be seen and steered", NEEDS_CHROMIUM, async (t) => {
  const p = project(t);
  const other = project(t, { folder: "shop", agent: "say BLOCKED Which database?" });
  await other.loop(7);
  await p.loop(0, "projects", "add", other.root);
  const { page, panel } = await open(t, await serve(p));
  await sees(panel("Needs you"), "Nothing waits for you.");
  await follow(page, "shop 1 to look at");
  await press(panel("Needs you"), "Yes");
  await until(() => other.meta().approvals?.[0].answer === "approved", "the answer");
});

test("a run that --max-iterations stopped runs on", NEEDS_CHROMIUM, async (t) => {
  const p = project(t, { agent: "draft; [ $N = 1 ] || say DONE" });
  await p.loop(2, "--max-iterations", "1");
  const { page, panel } = await open(t, await serve(p));
  await press(page, "Run 10 more");
  await sees(panel("Finished"), "complete, but unverified");
});

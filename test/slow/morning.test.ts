// The report, the task history, and taking work back.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { NEEDS_CHROMIUM, open, serve } from "../support/dashboard.ts";
import { groupsIn, NIGHT, night } from "../support/night.ts";
import { project } from "../support/sandbox.ts";
import { restoreSample } from "../support/stored-samples.ts";

/** Asserts that the terminal, the dashboard and the HTML report list what --json does. */
async function assertAllAgree(t, p, report) {
  const { stdout } = await p.loop(0, "report");
  const [needs, landed] = stdout.split(/^(?:Landed|Skipped|Open) /m);
  const named = (text) => text.match(/(?<=\[(?:\w+: )?)[\w-]+(?=\])/g) ?? [];
  const asking = report.questions.flatMap(({ task }) => task ?? []);
  assert.deepEqual(named(needs), [...asking, ...report.parked.map(({ id }) => id)]);
  assert.deepEqual(
    named(landed),
    report.landed.map(({ id }) => id),
  );

  await p.loop(0, "report", "--html", `${p.out}/report.html`);
  const { page, panel } = await open(t, await serve(p));
  for (const url of [page.url(), `file://${p.out}/report.html`]) {
    await page.goto(url);
    const links = async (name) => {
      const hrefs = await panel(name)
        .getByRole("link")
        .evaluateAll((all) => all.map(({ hash }) => hash));
      return hrefs.flatMap((hash) => new URLSearchParams(hash.slice(1)).get("task") ?? []);
    };
    await panel("Landed").waitFor();
    assert.deepEqual(await links("Needs you"), asking);
    for (const [name, tasks] of [
      ["Parked", report.parked],
      ["Landed", report.landed],
      ["Skipped", report.skipped],
    ]) {
      assert.deepEqual(
        await links(name),
        tasks.map(({ id }) => id),
        name,
      );
    }
    for (const { commit } of report.landed)
      await panel("Landed").getByText(commit.slice(0, 7)).waitFor();
  }
  return stdout;
}

for (const flags of [[], ["--parallel", "3"]]) {
  test(
    `every form of the report tells the same night, with ${flags.join(" ") || "no flag"}`,
    NEEDS_CHROMIUM,
    async (t) => {
      const p = await night(t);
      const run = await p.loop(7, ...flags);
      assert.match(run.stdout, /Needs you \(2\)[\s\S]*Landed \(2\)[\s\S]*a person must act/);

      const report = await p.json(0, "report");
      assert.deepEqual(groupsIn(report), NIGHT);
      const facts = ({ id, proof, size, cost_usd, attempts }) => [
        id,
        proof,
        size?.files,
        cost_usd,
        attempts
          .map(({ result, verdict, checks }) => `${result} ${verdict} ${checks.passed}`)
          .join(),
      ];
      assert.deepEqual([...report.landed, ...report.parked].map(facts), [
        ["plain", "unproved", 1, 0.5, "accepted APPROVE 1"],
        ["tested", "proved", 2, 0.5, "accepted APPROVE 1"],
        ["stuck", null, undefined, 1, "refused FIX 1,refused FIX 1"],
      ]);
      assert.equal(report.cost_usd, 2.25);
      const text = await assertAllAgree(t, p, report);
      assert.match(
        text,
        /May I drop the asks table\?\n +trackloop resume --task asks 'your answer'/,
      );
      assert.match(text, /later \[later\]: you skipped it: not tonight[\s\S]*\$2\.25 \(estimated/);
      assert.ok(text.split("\n").length <= 24);
      assert.match(
        (await p.loop(0, "report", "--markdown")).stdout,
        /\| tested \(`tested`\) \| \w{7} \| 2 files, \+5 -0 \| proved/,
      );
      assert.deepEqual((await p.json(0, "report", "--since", "2999-01-01")).landed, []);

      assert.match(
        (await p.loop(0, "log", "--task", "stuck")).stdout,
        /2 attempts[\s\S]*It needs a[\s\S]*It is parked/,
      );
      assert.match(
        (await p.loop(0, "diff", "--task", "stuck")).stdout,
        /^-notes$[\s\S]*^\+stuck \d+$/m,
      );
      assert.deepEqual((await p.loop(0, "diff", "--task", "plain")).stdout.match(/^\+\+\+.*/gm), [
        "+++ b/plain.txt",
      ]);
      assert.match((await p.loop(1, "log", "--task", "stuk")).all, /Did you mean "stuck"/);

      await p.loop(3, "resume", "--task", "asks", "Keep it.", ...flags);
      const after = await p.json(0, "report");
      assert.deepEqual(
        [groupsIn(after).landed, after.parked[0].attempts.length],
        [["asks", "plain", "tested"], 2],
      );
    },
  );
}

test("the records of version 1 give the same report", NEEDS_CHROMIUM, async (t) => {
  const p = restoreSample(t, 1, "backlog");
  const report = await p.json(0, "report");
  assert.deepEqual(groupsIn(report), {
    asking: ["asking"],
    parked: ["parked"],
    landed: [report.landed[0]?.id],
    skipped: [],
  });
  assert.deepEqual([report.landed[0].proof, report.parked[0].attempts[0].verdict], [null, "FIX"]);
  await assertAllAgree(t, p, report);
  assert.match((await p.loop(0, "diff", "--task", "parked")).stdout, /^\+\+\+ b\//m);
  assert.equal((await p.json(0, "log", "--task", "asking")).attempts[0].result, "asked");
  await p.loop(0, "drop", report.landed[0].id);
  assert.deepEqual(JSON.parse(p.read(".checkpoint.json")).completed, []);
});

test("the night ends with any track's work, and holds late commits", NEEDS_CHROMIUM, async (t) => {
  const p = backlogProject(t, { tasks: ["old", "late"] });
  const longAgo = "2020-01-01T00:00:00Z";
  p.env.GIT_COMMITTER_DATE = longAgo;
  await p.loop(8, "--budget-iterations", "1");
  p.env.GIT_COMMITTER_DATE = undefined;
  await p.loop(0);
  for (const record of p.history().filter((name) => name.endsWith(".md"))) {
    const file = `tracks/t/history/${record}`;
    p.write(file, p.read(file).replace(/(?<=timestamp: ).*/, longAgo));
  }
  assert.deepEqual(groupsIn(await p.json(0, "report")).landed, ["late", "old"]);

  await p.loop(0, "new", "poem", "--goal", "A poem.");
  await p.loop(0, "--track", "poem", "--agent", "demo");
  const report = await p.json(0, "report");
  assert.deepEqual(groupsIn(report).landed, ["late"]);
  await assertAllAgree(t, p, report);
});

test("an excused finding is in the report, and its task comes first", async (t) => {
  const excused = [{ kind: "test_skipped", reason: "The task asks for it." }];
  const p = backlogProject(t, {
    tasks: ["one", "mute"],
    meta: { checks: ["true"] },
    player: `[ $TRACKLOOP_TASK = one ] || sed -i 's/^test(/test.skip(/' test/sum.test.js; ${WRITES_FILE}`,
    coach: approve({ excused }),
  });
  await p.loop(0);
  assert.match(
    (await p.loop(0, "report")).stdout,
    /Landed \(2\)\n.*mute.*review.*\n +excused test_skipped in test\/sum.test.js:\d+: The task asks for it\./,
  );
});

for (const flags of [[], ["--worktree"]]) {
  test(`the middle task is dropped, and another is redone with advice, with ${flags[0] ?? "no flag"}`, async (t) => {
    const p = backlogProject(t, { tasks: ["one", "two", "three"], meta: { checks: ["true"] } });
    await p.loop(0, ...flags);
    const branch = flags.length > 0 ? "loop/t" : "main";
    const before = p.sh(`git rev-parse ${branch}`);
    p.write("PRD.md", `${p.read("PRD.md")}\nMy own words.\n`);

    await p.loop(0, "drop", "two");
    assert.equal(p.sh(`git rev-parse ${branch}^`), before);
    assert.deepEqual(p.filesIn(branch), ["PRD.md", "two.txt"]);
    assert.equal(p.sh(`git show ${branch}:PRD.md`), "- [x] one\n- [ ] two\n- [x] three");
    assert.match(p.read("PRD.md"), /- \[ \] two[\s\S]*My own words/);
    assert.match((await p.json(0, "report")).skipped[0].reason, /you dropped it/);
    assert.match((await p.loop(1, "drop", "two")).all, /dropped already/);
    await p.loop(0);
    assert.equal(p.calls().length, 6);

    await p.loop(0, "redo", "one", "Use capitals.");
    p.script({
      player: `if [ $CALL = 7 ]; then touch half; say CONTINUE; else ${WRITES_FILE}; fi`,
    });
    await p.loop(0, "--isolate");
    for (const call of [7, 8]) assert.match(p.prompt(call), /Use capitals\.[\s\S]*^\+one 1$/m);
    assert.deepEqual(p.subjects(branch).slice(3), ['Revert "two"', 'Revert "one"', "one"]);
    assert.deepEqual(groupsIn(await p.json(0, "report")), {
      asking: [],
      parked: [],
      landed: ["one", "three"],
      skipped: ["two"],
    });
  });
}

test("a drop that conflicts, or breaks the checks, names the later tasks and changes nothing", async (t) => {
  const p = backlogProject(t, {
    tasks: ["base", "user", "other", "edit"],
    meta: { checks: ["for f in *.sh; do sh $f || exit; done"] },
    player: `case $TRACKLOOP_TASK in
      base) echo true > base.sh ;; user) echo '. ./base.sh' > user.sh ;;
      other) echo 1 > other.txt ;; edit) echo 2 > other.txt ;; esac; say DONE`,
    files: { "a.sh": "" },
  });
  await p.loop(0);
  const state = () => [
    p.sh("git rev-parse HEAD; git status --short"),
    p.read("tracks/t/meta.yaml"),
  ];
  const before = state();
  const red = await p.json(11, "drop", "base");
  assert.deepEqual([red.in_the_way, /checks fail/.test(red.cause)], [["user"], true]);
  assert.match(
    (await p.loop(11, "redo", "other")).all,
    /same lines of other.txt.*\n.*in the way: edit\./,
  );
  assert.match((await p.loop(11, "drop", "base")).all, /user\.sh: .*base\.sh/);
  assert.deepEqual(state(), before);
  p.write("user.sh", "# mine\n");
  assert.match((await p.loop(7, "drop", "user")).all, /overwrite your uncommitted user.sh/);
  assert.deepEqual([p.read("user.sh"), p.meta().skipped], ["# mine\n", undefined]);
});

test("`redo` gives one parked task a new start, with its earlier attempt", async (t) => {
  const p = backlogProject(t, {
    tasks: ["one", "two"],
    meta: { checks: ["! grep -q bad *.txt"], max_attempts: 1 },
    player: 'echo bad > "$TRACKLOOP_TASK.txt"; say DONE',
  });
  await p.loop(3);
  await p.loop(0, "redo", "two", "Be good.");
  p.script({ player: WRITES_FILE });
  await p.loop(3);
  assert.match(p.prompt(3), /It was parked[\s\S]*Be good\.[\s\S]*^\+bad$/m);
  assert.deepEqual([p.subjects(), p.meta().parked.map(({ task }) => task)], [["two"], ["one"]]);
});

test("`apply` writes the latest draft, and saves what it replaces", async (t) => {
  const p = project(t, { files: { "essay.md": "committed\n" } });
  assert.match((await p.loop(1, "apply", "essay.md")).all, /no draft yet/);
  await p.loop(0);
  p.write("essay.md", "my own\n");
  const { restore_command } = await p.json(0, "apply", "essay.md");
  assert.equal(p.read("essay.md"), "draft 1\n");
  p.sh(restore_command);
  assert.equal(p.read("essay.md"), "my own\n");
});

test("`redo` drops a task that was unticked by hand, and opens none that waits for a skipped one", async (t) => {
  const p = backlogProject(t, { tasks: ["one", "two"] });
  await p.loop(0);
  p.sh(
    "sed -i 's/\\[x\\]/[ ]/' PRD.md; git revert -n HEAD 2>/dev/null || git rm -q two.txt; git commit -qam mine",
  );
  for (const id of ["one", "two"]) await p.loop(0, "redo", id);
  assert.deepEqual([p.exists("one.txt"), p.exists("two.txt")], [false, false]);

  const q = backlogProject(t, {
    files: { "PRD.md": "- [ ] T001 Base\n- [ ] T002 User (depends on T001)\n" },
  });
  await q.loop(0, "skip", "T001");
  assert.match((await q.loop(1, "redo", "T002")).all, /set aside: it needs T001/);
  await q.loop(0, "redo", "T001", "Be brief.");
  assert.doesNotMatch((await q.loop(0, "--dry-run")).stdout, /tried before/);
});

test("the report's commands keep the budget, a skipped task asks nothing, and each stop has its cause", async (t) => {
  const p = backlogProject(t, { player: 'say BLOCKED "Which one?"' });
  await p.loop(7, "--budget-usd", "5");
  await p.loop(0, "new", "other", "--goal", "A poem.");
  await p.loop(8, "--track", "other", "--budget-iterations", "0");
  for (const form of [[], ["--markdown"]]) {
    const { stdout } = await p.loop(0, "report", ...form);
    assert.match(stdout, /resume --task one 'your answer' --budget-usd 5/);
    assert.match(stdout, /The iterations budget is spent/);
  }
  await p.loop(0, "skip", "one", "--track", "t");
  assert.deepEqual((await p.json(0, "report")).questions, []);
});

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { faultsOfApproval } from "../src/verify/qa-gate.ts";
import { project, Sandbox } from "./support/sandbox.ts";
import { approval, byRole, reply } from "./support/verdicts.ts";

const REFINER = "echo code > code.txt; draft; echo my-private-reasoning; say DONE";

function verified(t, verifier, { meta, ...options } = {}) {
  return project(t, {
    agent: byRole({ refiner: REFINER, verifier }),
    meta: { verifier: true, ...meta },
    ...options,
  });
}

test("the verifier sees the work, the checks and the probes, and never the transcript", async (t) => {
  const evidence = ["code.txt:1", "check:tests", "probe:health", "tracks/t/artifacts/v1.md"];
  const meta = {
    criteria: { completion: ["It works"] },
    checks: [{ name: "tests", run: "echo check-said" }],
    probes: [{ name: "health", run: "echo probe-said; exit 1" }],
  };
  const p = verified(t, reply(approval({ criteria: [{ id: 1, met: true, evidence }] })), { meta });
  await p.loop(0);

  assert.equal(p.state(), "done/completed/1");
  for (const text of ["1. It works", "draft 1", "+code", "check-said", "probe-said"]) {
    assert.ok(p.prompt(2).includes(text), text);
  }
  assert.doesNotMatch(p.prompt(2), /my-private-reasoning/);
  assert.equal(p.closingEvents()[0].verifier, "verifier");
});

test("failing checks spend no verifier call", async (t) => {
  const p = verified(t, reply(approval()), { meta: { checks: ["false"] } });
  await p.runner(0);
  assert.deepEqual(p.calls(), ["refiner"]);
});

test("a refusal's feedback reaches the next prompt", async (t) => {
  const p = verified(
    t,
    `if [ $N = 1 ]; then ${reply({ decision: "FIX", feedback: "Name your sources." })} else ${reply(approval())} fi`,
  );
  await p.loop(0);
  assert.match(p.prompt(3), /refused.*Name your sources\./);
  assert.equal(p.closingEvents()[0].category, "review_refused");
});

test("an approval that cites nothing real is void", async (t) => {
  const p = verified(
    t,
    reply(approval({ criteria: [{ id: 1, met: true, evidence: ["code.txt:99"] }] })),
  );
  assert.match((await p.runner(0)).stderr, /approval is void: it cites "code.txt:99"/);
  assert.equal(p.state(), "active//1");
});

test("the QA gate names each fault of an approval", (t) => {
  const box = new Sandbox(t);
  box.write("a.js", "one\ntwo\n");
  box.write(join(box.out, "outside"), "x\n");
  const given = {
    criteria: 1,
    checks: ["npm test"],
    probes: ["health"],
    root: box.root,
    within: [box.root],
    toExcuse: [],
  };
  const faults = (criteria, more) =>
    faultsOfApproval(approval({ criteria }), { ...given, ...more }).join();
  const citing = (...evidence) => faults([{ id: 1, met: true, evidence }]);

  assert.equal(
    citing(
      "a.js",
      "a.js:2",
      "./a.js:1-2",
      "a.js:1 the first line",
      "check:npm test",
      "probe:health",
    ),
    "",
  );
  for (const bad of [
    "a.js:3",
    "a.js:0",
    "a.js:1-3",
    "b.js",
    ".",
    "",
    "check:lint",
    "probe:npm test",
    "../out/outside",
    "trust me",
  ]) {
    assert.match(citing("a.js", bad), /does not exist/, bad);
  }
  assert.match(citing(), /no evidence for criterion 1/);
  assert.match(faults([{ id: 1, met: false, evidence: ["a.js"] }]), /criterion 1 as not met/);
  assert.match(
    faults([{ id: 1, met: true, evidence: ["a.js"] }], { criteria: 2 }),
    /skips criterion 2/,
  );
});

test("an invalid reply gets one more try, with the errors", async (t) => {
  const p = verified(
    t,
    `if [ $CALL = 2 ]; then ${reply({ decision: "APPROVE" })} else ${reply(approval())} fi`,
  );
  await p.loop(0);
  assert.match(p.prompt(3), /Second try[\s\S]*criteria: needed/);
});

test("two invalid replies are never an approval", async (t) => {
  const p = verified(t, "echo 'Looks good. APPROVE'");
  await p.loop(5);
  assert.deepEqual(p.calls(), ["refiner", "verifier", "verifier"]);
});

for (const git of [true, false]) {
  test(`what a verifier changes is put back and its verdict is void, ${git ? "in" : "outside"} git`, async (t) => {
    const p = verified(
      t,
      `echo fixed > code.txt; echo new > extra; rm old; draft better\n${reply(approval())}`,
      { git, files: { old: "old\n" } },
    );
    assert.match((await p.runner(0)).stderr, /verdict is void/);
    assert.deepEqual(
      [p.read("code.txt"), p.exists("extra"), p.read("old")],
      ["code\n", false, "old\n"],
    );
    assert.equal(p.read("tracks/t/artifacts/v1.md"), "draft 1\n");
    assert.equal(p.state(), "active//1");
  });
}

test("if the verifier's call fails, the work is kept and the next run starts at the review", async (t) => {
  const p = verified(t, `[ $CALL = 2 ] && exit 1\n${reply(approval())}`);
  await p.loop(4);
  assert.equal(p.state(), "error/agent_failed/0");
  assert.equal(p.read("tracks/t/artifacts/v1.md"), "draft 1\n");

  await p.loop(0);
  assert.deepEqual(p.calls(), ["refiner", "verifier", "verifier"]);
  assert.equal(p.state(), "done/completed/1");
  assert.equal(p.read("tracks/t/reflection.md"), "thought 1\n");
});

test("killed during the review, it undoes the verifier's edits and pays for the refiner once", async (t) => {
  const p = verified(
    t,
    `[ $CALL = 2 ] && { echo fixed > code.txt; ready; sleep 300; }\n${reply(approval())}`,
  );
  const run = p.start();
  await p.ready();
  run.child.kill("SIGKILL");
  await run.done;
  await p.loop(0);
  assert.deepEqual(p.calls(), ["refiner", "verifier", "verifier"]);
  assert.equal(p.read("code.txt"), "code\n");
});

test("`roles` gives the verifier its own agent and model, and a missing one is found before any call", async (t) => {
  const judge = {
    command: `echo "$TRACKLOOP_MODEL" > "$OUT/model"; echo '${JSON.stringify(approval())}'`,
  };
  const agents = { judge, absent: { command: ["./absent"] } };
  const p = verified(t, "exit 1", {
    registry: { agents },
    meta: { model: "main", roles: { verifier: { agent: "absent" } } },
  });
  await p.loop(1);
  assert.deepEqual(p.calls(), []);

  p.set({ roles: { verifier: { agent: "judge", model: "strict" } } });
  await p.loop(0);
  assert.equal(p.read(join(p.out, "model")), "strict\n");
});

test("a secret's value in a cited path does not void the approval", async (t) => {
  const verdict = approval({ criteria: [{ id: 1, met: true, evidence: ["postgres.js:1"] }] });
  const p = verified(t, reply(verdict), { files: { "postgres.js": "x\n" } });
  p.env.POSTGRES_PASSWORD = "postgres";
  await p.loop(0);
  assert.equal(p.state(), "done/completed/1");
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { parse } from "yaml";
import { jsonSchemas } from "../../src/store/settings/json-schema.ts";
import { CHECKOUT, project, Sandbox } from "../support/sandbox.ts";
import { byRole, reply } from "../support/verdicts.ts";

const shipped = (file) => readFileSync(join(CHECKOUT, file), "utf8");

function casesIn(xml) {
  assert.equal(XMLValidator.validate(xml), true);
  const { testsuites } = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    isArray: (name) => name === "testcase",
  }).parse(xml);
  return testsuites.testsuite
    .flatMap(({ testcase = [] }) => testcase)
    .map(
      (each) => `${each.name}: ${["failure", "skipped"].find((key) => key in each) ?? "passed"}`,
    );
}

test("--junit writes checks and criteria; only a verdict passes a criterion", async (t) => {
  const verdict = {
    decision: "FIX",
    feedback: "No.",
    criteria: [
      { id: 1, met: true, evidence: [] },
      { id: 2, met: false, evidence: [] },
    ],
  };
  const checks = [
    { name: 'a <b> & "c"', run: `printf ']]> \\001\\377'; [ $TRACKLOOP_ITERATION = 2 ]` },
  ];
  const p = project(t, {
    agent: byRole({ refiner: "draft; say DONE", verifier: reply(verdict) }),
    meta: { checks, verifier: true, criteria: { completion: ["One", "Two"] } },
  });
  await p.runner(0, "--junit", "../out/reports/junit.xml");
  assert.deepEqual(casesIn(p.read("../out/reports/junit.xml")), [
    'a <b> & "c": failure',
    "One: skipped",
    "Two: skipped",
  ]);
  await p.runner(0, "--junit", "../out/junit.xml");
  assert.deepEqual(casesIn(p.read("../out/junit.xml")), [
    'a <b> & "c": passed',
    "One: passed",
    "Two: failure",
  ]);
});

test("under GitHub Actions a run adds to the step summary, and output cannot give it commands", async (t) => {
  const p = project(t, {
    meta: { checks: [{ name: "a|b", run: "echo '::error::forged'; false" }] },
  });
  const env = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: join(p.out, "summary.md") };
  p.write(env.GITHUB_STEP_SUMMARY, "Earlier.\n");
  assert.doesNotMatch(
    (await p.expect(2, [p.env.LOOP, "--max-iterations", "1"], { env })).all,
    /^\s*::/m,
  );
  await p.expect(1, [p.env.LOOP, "--agent", "claude"], { env });
  assert.match(
    p.read(env.GITHUB_STEP_SUMMARY),
    /^Earlier\.\n## ❌ .*cap reached[\s\S]*\| ❌ \| check \| a\\\|b \|[\s\S]*--max-iterations 6[\s\S]*could not run[\s\S]*not installed/,
  );
});

test("the action's script passes its inputs on, and gives the exit code as an output", async (t) => {
  const { inputs, runs } = parse(shipped("action.yml"));
  const [{ env: wiring, run }] = runs.steps;
  const p = project(t, { agent: "draft; say CONTINUE" });
  const act = (code, given) => {
    const values = Object.entries(wiring).map(([name, expression]) => {
      const [, input] = /inputs\.([\w-]+)/.exec(expression);
      return [name, given[input] ?? inputs[input].default ?? ""];
    });
    const env = {
      ...Object.fromEntries(values),
      GITHUB_ACTION_PATH: CHECKOUT,
      GITHUB_OUTPUT: join(p.out, "output"),
    };
    return p.expect(code, ["bash", "-eo", "pipefail", "-c", run], { env });
  };
  await act(2, { "max-iterations": "1", junit: "../out/my report.xml" });
  await act(0, { "max-iterations": "2", "ok-exit-codes": "0 2 8", html: "../out/report.html" });
  assert.match(p.read("../out/report.html"), /iter-002/);
  await act(1, { track: "$(touch pwned)" });
  assert.equal(p.read(join(p.out, "output")), "exit-code=2\nexit-code=2\nexit-code=1\n");
  assert.deepEqual([p.exists("../out/my report.xml"), p.exists("pwned")], [true, false]);

  p.env.GITHUB_STEP_SUMMARY = join(p.out, "summary");
  await act(11, { mode: "verify", check: "false" });
  await act(0, { mode: "verify", check: "true", allow: "no_test:src/* not_red" });
  assert.match(p.read("../out/summary"), /trackloop: failed[\s\S]*trackloop: unproved/);
  await act(1, { mode: "verfy" });
});

test("the shipped JSON Schemas are up to date (`npm run schemas` writes them)", () => {
  for (const [name, schema] of Object.entries(jsonSchemas())) {
    assert.deepEqual(JSON.parse(shipped(`schemas/${name}`)), JSON.parse(JSON.stringify(schema)));
  }
});

test("an editor finds each file's schema, which accepts what trackloop writes and flags mistakes", async (t) => {
  const box = new Sandbox(t);
  await box.loop(0, "init", "--agent", "demo");
  await box.loop(0, "new", "t", "--goal", "Words.", "--check", "false");
  await box.loop(7);
  for (const file of ["tracks.yaml", "tracks/t/meta.yaml"]) {
    const [, path] = /\$schema=(.*)/.exec(box.read(file));
    const valid = new Ajv({ strict: false }).compile(JSON.parse(box.read(join(file, "..", path))));
    const settings = parse(box.read(file));
    assert.ok(
      valid({ ...settings, checks: "make test", timeout: "5m", budget: { usd: 2 } }),
      JSON.stringify(valid.errors),
    );
    for (const mistake of [{ timout: 1 }, { permissions: "all" }, { checks: [{ name: "x" }] }]) {
      assert.ok(!valid({ ...settings, ...mistake }));
    }
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { scoreTexts } from "../src/learn/bm25.ts";
import { afterTrial, FRESH_BREAKER, nextGetsMemory } from "../src/learn/memory/breaker.ts";
import { addObservation, confirm, contradict, update } from "../src/learn/memory/changes.ts";
import {
  observationText,
  parseObservationFile,
  readObservation,
} from "../src/learn/memory/observation.ts";
import { readMemory } from "../src/learn/memory/read.ts";
import { observationsForPrompt, searchMemory } from "../src/learn/memory/search.ts";
import { scoreOfTopic } from "../src/learn/skills/topics.ts";
import { foldText } from "../src/learn/words.ts";
import { Sandbox } from "./support/sandbox.ts";

function memory(t) {
  const p = new Sandbox(t);
  const project = { root: p.root, loopFolder: p.path(".loop"), stateFolder: p.out };
  return Object.assign(p, {
    project,
    add: (text, more) => addObservation(project, { text, scope: "project", ...more }),
    titles: (query, asker = {}) =>
      observationsForPrompt(project, query, asker).map(({ title }) => title),
  });
}

/** The share of seeded histories of 100 runs in which the breaker trips. */
function tripRate(failureWithMemory) {
  const HISTORIES = 2000;
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), {
    seed: 6,
    numRuns: 100 * HISTORIES,
  });
  let trips = 0;
  for (let history = 0; history < HISTORIES; history++) {
    let breaker = FRESH_BREAKER;
    for (const draw of draws.slice(100 * history, 100 * (history + 1))) {
      const withMemory = nextGetsMemory(breaker);
      breaker = afterTrial(breaker, {
        withMemory,
        failed: draw < (withMemory ? failureWithMemory : 30),
      });
    }
    trips += Number(breaker.tripped === true);
  }
  return trips / HISTORIES;
}

test("the memory circuit breaker seldom trips on harmless memory, and nearly always on harmful", (t) => {
  const [harmless, harmful] = [tripRate(30), tripRate(70)];
  t.diagnostic(`harmless ${harmless}, harmful ${harmful}`);
  assert.ok(harmless < 0.05, String(harmless));
  assert.ok(harmful > 0.9, String(harmful));
});

test("search finds a word's forms, in any script, and never a stop word or a word's middle", () => {
  const texts = [
    "Migrations are numbered",
    "数据库迁移需要编号",
    "Миграции нумеруются",
    "Le café est fermé",
    "The rapid APIs",
    "ฐานข้อมูลต้องสำรอง",
  ];
  const found = (query) =>
    scoreTexts(texts.map(foldText), query).flatMap(({ score }, at) => (score > 0 ? at : []));
  const cases = {
    "add a migration": [0],
    numbering: [0],
    添加迁移: [1],
    МИГРАЦИИ: [2],
    cafe: [3],
    api: [4],
    สำรอง: [5],
    "the are": [],
    ration: [],
    rap: [],
  };
  for (const [query, expected] of Object.entries(cases)) {
    assert.deepEqual(found(query), expected, query);
  }
});

test("at most three are injected, by BM25 × trust, none below 0.3, and a typo is forgiven", (t) => {
  const p = memory(t);
  const ids = ["red", "blue", "green", "amber", "black"].map(
    (colour) => p.add(`Deploy ${colour}`).observation.id,
  );
  confirm(p.project, ids[3]);
  for (let times = 0; times < 5; times++) contradict(p.project, ids[0]);
  assert.equal(p.titles("deploy").length, 3);
  assert.deepEqual(
    [p.titles("deploy")[0], p.titles("deploy green")[0], p.titles("red"), p.titles("zebra")],
    ["Deploy amber", "Deploy green", [], []],
  );

  assert.equal(p.titles("deplay greem")[0], "Deploy green");
});

test("a near-duplicate confirms, its negation does not, and at trust 0 the file goes", (t) => {
  const p = memory(t);
  const text = "Run the generator after changing a schema, or the types in src/gen go stale";
  const { id, file } = p.add(text, { title: "Schemas" }).observation;
  const again = p.add(`${text} too.`, { title: "schemas" });
  assert.deepEqual(
    [again.what, again.observation.id, again.observation.trust],
    ["confirmed", id, 0.52],
  );
  assert.deepEqual([p.add("Use yarn").what, p.add("Do not use yarn").what], ["added", "added"]);

  const trusts = Array.from({ length: 11 }, () => contradict(p.project, id).observation.trust);
  assert.deepEqual([trusts[0], trusts.at(-1), p.exists(file)], [0.47, 0, false]);
});

test("an observation reaches only its own track or task", (t) => {
  const p = memory(t);
  p.add("Lint for all");
  p.add("Lint for a", { scope: "track", track: "a" });
  p.add("Lint for one", { scope: "task", track: "a", task: "1" });
  assert.deepEqual(
    [
      { track: "b", task: "1" },
      { track: "a", task: "2" },
      { track: "a", task: "1" },
    ].map((asker) => p.titles("lint", asker).length),
    [1, 2, 3],
  );
  assert.deepEqual(p.list(".loop/memory"), ["products", "suites", "tasks"]);
});

test("a hand-edited file is used and keeps its comments, and a broken one is named and skipped", (t) => {
  const p = memory(t);
  const file = (name) => `.loop/memory/products/obs_${name}.md`;
  p.write(
    file("mine"),
    '\uFEFF---\r\n# mine\r\ntitle: Ports\r\ntrust: "0.9"\r\nowner: me\r\n---\r\nUse port 4000.\r\n',
  );
  p.write(file("trust"), "---\ntitle: Ports again\ntrust: high\n---\n");
  p.write(file("bare"), "Ports, with no front matter\n");
  p.write(`${file("folder")}/inside`, "");
  assert.deepEqual(p.titles("port"), ["Ports"]);
  assert.match(
    readMemory(p.project).faults.toSorted().join("\n"),
    /obs_bare\.md:1: the front matter is missing.*\n.*obs_folder\.md: EISDIR.*\n.*obs_trust\.md:3: trust cannot be "high".*skipped/,
  );

  update(p.project, "obs_mine", { text: "Use port 5000." });
  assert.match(
    p.read(file("mine")),
    /^\uFEFF---\r\n# mine\r\ntitle: Ports\r\ntrust: "?0\.92"?\r\nowner: me\r\n[\s\S]*port 5000/,
  );
  assert.equal(searchMemory(p.project, "5000", 1).length, 1);

  p.write(file("mine"), "---\ntitle: Ports\ntrust: 0.1\n---\n");
  assert.deepEqual(p.titles("port"), []);
});

test("the quick reader and the YAML parser agree on whatever we write", (t) => {
  const p = memory(t);
  const line = fc
    .string({ unit: fc.constantFrom(..."a\"\\:#'é語 -[{"), minLength: 1 })
    .map((text) => `x${text}x`);
  fc.assert(
    fc.property(line, line, (title, body) => {
      const front = { title, trust: 0.5, confirmations: 1, contradictions: 2, track: body };
      p.write("obs.md", observationText(front, `${body}\n---\n${body}`));
      const { value, body: parsed } = parseObservationFile(p.project, p.path("obs.md"));
      const quick = readObservation(p.project, "project", p.path("obs.md"));
      assert.deepEqual([value, quick.title, quick.track, quick.text], [front, title, body, parsed]);
    }),
    { seed: 6, numRuns: 100 },
  );
});

test("a topic's score is priority × area × recurrence × recency", () => {
  const topic = { priority: 3, recurrence: 4, lastSeen: 0, area: "src/api/routes" };
  const activity = new Map([
    ["src/api", 0.5],
    ["src/apiary", 1],
  ]);
  assert.deepEqual(
    [
      scoreOfTopic(topic, activity, 0),
      scoreOfTopic({ ...topic, area: undefined }, activity, 14 * 86_400_000),
    ],
    [18, 6],
  );
});

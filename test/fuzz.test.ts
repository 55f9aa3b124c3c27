// Our own parsers, fed with mangled samples. Each must answer, or refuse with a remedy.

import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import * as z from "zod/mini";
import { classify } from "../src/agents/failures/classify.ts";
import { readData, readSection, readStatus } from "../src/agents/message.ts";
import { parseBacklog } from "../src/backlog/backlog.ts";
import { parseCheckpoint } from "../src/backlog/checkpoint.ts";
import { checkDependencies, nextTask } from "../src/backlog/order.ts";
import { classifyFailure } from "../src/learn/failure-kind.ts";
import { parseFeed } from "../src/learn/finders/clients/feed.ts";
import { routesInCode } from "../src/learn/finders/gaps/evidence/declared-routes.ts";
import { mentionsIn } from "../src/learn/finders/gaps/evidence/mentions.ts";
import { parseDiff } from "../src/serve/dashboard/parse-diff.ts";
import { parseEvent } from "../src/store/bus.ts";
import { readFrontMatter } from "../src/store/front-matter.ts";
import { metaSchema, registrySchema } from "../src/store/settings/schema.ts";
import { validate } from "../src/store/settings/validate.ts";
import { YamlFile } from "../src/store/settings/yaml-file.ts";
import { formatDuration, parseSpan } from "../src/system/duration.ts";
import { decodeExactly } from "../src/system/encoding.ts";
import { InputError } from "../src/system/errors.ts";
import { LineSplitter } from "../src/system/process/lines.ts";
import { Tail } from "../src/system/process/tail.ts";
import { shellLine, simpleCommands } from "../src/system/shell.ts";
import { countTests } from "../src/verify/test-guard/test-counts.ts";
import { verdictSchema } from "../src/verify/verdict.ts";
import { sharedPath } from "../src/workflows/build/ownership.ts";

const SETTINGS = {
  seed: Number(process.env.FUZZ_SEED ?? 10),
  numRuns: Number(process.env.FUZZ_RUNS ?? 250),
};

const TROUBLE = [
  ..."\n\r\t :-#*&!|>?,'\"`\\[]{}()<>=~$/.0\0\u00a0\ufeff\u2028é漢😀",
  ...["\r\n", "\n\n", "\n  ", "---\n", "```", "<!--", "-->", "- [ ] ", "### ", "null", "[]", "{}"],
  ...["__proto__", "constructor", "<<: ", "&a ", "*a ", "1e999", "-1", "9".repeat(30)],
];

/** The sample with a few stretches cut out, doubled, or replaced by something troublesome. */
function mangled(...samples) {
  const edit = fc.record({
    at: fc.noBias(fc.nat(9999)),
    length: fc.oneof(fc.constant(0), fc.nat(12)),
    piece: fc.constantFrom("", "doubled", ...TROUBLE),
  });
  const apply = (text, { at, length, piece }) => {
    const start = at % (text.length + 1);
    const replacement = piece === "doubled" ? text.slice(start, start + length).repeat(2) : piece;
    return text.slice(0, start) + replacement + text.slice(start + length);
  };
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) => edits.reduce(apply, sample))
    .filter((text) => !text.slice(0, 2).includes("\0")); // which would make it UTF-16
}

function fuzz(name, input, holds) {
  test(name, () =>
    fc.assert(
      fc.asyncProperty(input, async (value) => void (await holds(value))),
      SETTINGS,
    ),
  );
}

/** What `read` gives; undefined if it refuses as a user's file must be refused. */
function unlessRefused(read) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    assert.ok(error.place.file && error.remedy, error.message);
    return undefined;
  }
}

const TASK_FILES = {
  "PRD.md": "# Plan\n\n- [ ] T001 One\n  - [ ] part\n- [x] Two <!-- a -->\n1. [ ] Three\n\nEnd.\n",
  "plan.md": "### Task 1: One\n- [x] a\n- [ ] b\n\n### Task 2: Two\nText.\n\n## Notes\n",
  "AGENTS.md":
    "### Task: a\n**Description:** One\n**Success criteria:**\n- x\n\n### Task: b\n**Depends on:** a\n",
  "prd.json":
    '{"userStories": [{"id": "A-1", "title": "One", "passes": false},\n {"id": "A-2", "title": "Two"}]}',
  "tasks.yaml":
    "tasks:\n  - title: One\n    completed: false\n  - { title: Two }\n  - title: Three # c\n",
  "tasks.json":
    '{"master": {"tasks": [{"id": 1, "title": "One", "status": "pending", "subtasks": [{"id": 1, "title": "Part"}]}]}}',
};

for (const [name, sample] of Object.entries(TASK_FILES)) {
  const parse = (bytes) => parseBacklog(Buffer.from(bytes), { path: `/nowhere/${name}`, name });
  const states = ({ tasks }) => tasks.map(({ id, done }) => [id, done]);

  fuzz(`a mangled ${name} is refused, or each task is ticked alone`, mangled(sample), (text) => {
    const backlog = unlessRefused(() => parse(text));
    if (!backlog) return;
    unlessRefused(() => checkDependencies(backlog.tasks, name));
    nextTask(backlog.tasks);
    assert.equal(new Set(backlog.tasks.map(({ id }) => id)).size, backlog.tasks.length);
    if (backlog.format === "agents-md") return;

    for (const { id } of backlog.tasks) {
      const ticked = unlessRefused(() => backlog.ticked([id]));
      const wanted = states(backlog).map(([other, done]) => [other, done || other === id]);
      if (ticked) assert.deepEqual(states(parse(ticked)), wanted);
    }
  });

  fuzz(`a task that is added to a mangled ${name} is its only change`, mangled(sample), (text) => {
    const backlog = unlessRefused(() => parse(text));
    const longer = backlog && unlessRefused(() => backlog.withTask({ title: "Zebra" }).bytes);
    if (!longer) return;
    const { tasks } = parse(longer);
    assert.deepEqual(states({ tasks: tasks.slice(0, -1) }), states(backlog));
    assert.equal(tasks.at(-1).title, "Zebra");
  });
}

const SETTINGS_FILES = [
  [
    "tracks.yaml",
    registrySchema,
    "version: 1\ntracks: [a, {id: b}]\nagents:\n  m: { command: [x] }\nschedule: { tick: 0 3 * * 1 }\nbudget:\n  usd: 2.5\n",
  ],
  [
    "meta.yaml",
    metaSchema,
    "id: t # c\nstatus: active\niteration: 2\nverifier: yes\nchecks:\n  - a\n  - { run: b, timeout: 3s }\n",
  ],
];

for (const [name, schema, sample] of SETTINGS_FILES) {
  const read = (bytes) => {
    const file = YamlFile.from(Buffer.from(bytes), name);
    return { file, ...validate(file, schema) };
  };
  fuzz(`a mangled ${name} is refused, or survives being rewritten`, mangled(sample), (text) => {
    const settings = unlessRefused(() => read(text));
    if (!settings) return;
    settings.file.set({ agent: "new" });
    const rewritten = read(settings.file.toBytes());
    assert.deepEqual(rewritten.value, { ...settings.value, agent: "new" });
  });
}

fuzz(
  "mangled front matter is refused, or keeps its body when a key is set",
  mangled("---\ntitle: One # c\ntrust: 0.5\n---\n\nBody.\n\n---\nMore.\n"),
  (text) => {
    const schema = z.object({ title: z.string(), trust: z.optional(z.number()) });
    const file = unlessRefused(() => readFrontMatter(Buffer.from(text), "obs.md", schema));
    if (!file) return;
    const { value, body } = readFrontMatter(file.edited({ trust: 1 }), "obs.md", schema);
    assert.deepEqual([value, body], [{ ...file.value, trust: 1 }, file.body]);
  },
);

fuzz(
  "a mangled checkpoint is refused, or has a list of what is completed",
  mangled('{"project": "p", "completed": [{"task": "a"}, "b"]}'),
  (text) => {
    const checkpoint = unlessRefused(() => parseCheckpoint(Buffer.from(text), "checkpoint"));
    assert.ok(!checkpoint || Array.isArray(checkpoint.completed));
  },
);

fuzz(
  "an agent's message is done only by its last line, and approves only by saying so",
  mangled(
    "## Reflection\nGood.\n\n```\nSTATUS: DONE\n```\n**STATUS: DONE**\n",
    'Fine.\n```json\n{"decision":"FIX","feedback":"APPROVE later"}\n```',
  ),
  (text) => {
    const lastLine = text
      .replace(/[\0\r*`]/g, "")
      .trim()
      .split("\n")
      .at(-1);
    if (readStatus(text).said === "done") assert.match(lastLine, /DONE/);
    assert.notEqual(readSection(text, "Reflection"), "");
    assert.notEqual(readData(text, verdictSchema).data?.decision, "APPROVE");
  },
);

fuzz(
  "a mangled limit notice gives a real reset time, or none",
  mangled(
    "You've hit your usage limit. Resets 5:30pm (Europe/Paris)",
    "Rate limit reached. Try again in 1h 30m 5s",
    "Usage limit reached. Try again at 10 de jul. de 2026, 14:00 UTC+2",
  ),
  async (message) => {
    const { resetsAt } = await classify({ message }, { now: Date.UTC(2026, 5, 1), zone: "UTC" });
    if (resetsAt !== undefined) assert.doesNotThrow(() => new Date(resetsAt).toISOString());
  },
);

fuzz(
  "mangled test output gives counts that are numbers",
  mangled(
    "ok 1 - a\n# pass 3\n# fail 1\n",
    "=== 2 failed, 5 passed in 0.1s ===\n",
    "Ran 4 tests in 0.1s\n\nFAILED (failures=1, skipped=2)\n",
  ),
  (text) => {
    const { ran = 0, failed = 0 } = countTests(text) ?? {};
    assert.ok(Number.isFinite(ran) && Number.isFinite(failed));
    assert.equal(typeof classifyFailure(text), "string");
  },
);

fuzz(
  "a mangled feed is refused as malformed, or its links are web addresses",
  mangled(
    '<feed><entry><title type="html">A &amp; b</title><link href="/a"/><id>1</id></entry></feed>',
    "<rss><channel><item><title><![CDATA[A]]></title><link>http://a.test/</link></item></channel></rss>",
  ),
  (text) => {
    let feed;
    try {
      feed = parseFeed({ url: new URL("http://a.test/feed"), text });
    } catch (error) {
      assert.match(error.message, /malformed reply/);
    }
    for (const link of feed?.entries.flatMap(({ where }) => where) ?? []) {
      assert.match(link, /^https?:/);
    }
  },
);

fuzz(
  "readers of specs, routes, diffs and events point only at what is there",
  mangled(
    "## Pages\n- `/about` page\n\nGET /api/items/:id uses the `PriceTag` component\n",
    'app.get("/a/:id", f);\n@Route("b")\n',
    "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n",
    '{"ts":"2026-01-01T00:00:00Z","type":"task.start"}',
  ),
  (text) => {
    const { length: lines } = text.split(/\r\n?|\n/);
    for (const { line } of mentionsIn(text)) assert.ok(line >= 1 && line <= lines);
    for (const { where } of routesInCode({ path: "a.js", text })) assert.match(where, /^a\.js:\d/);
    assert.ok(parseDiff(text).length <= lines);
    assert.ok(!Number.isNaN(Date.parse(parseEvent(text)?.ts ?? "2026")));
  },
);

fuzz(
  "a mangled `owns` pattern overlaps the same way from either side",
  mangled("src/{a,b}/**/*.[jt]s"),
  (pattern) => {
    assert.equal(!sharedPath(pattern, "src/a/*"), !sharedPath("src/a/*", pattern));
  },
);

fuzz(
  "a quoted command line splits into its own words",
  fc.array(mangled("word"), { minLength: 1, maxLength: 4 }),
  (words) => {
    assert.deepEqual(
      simpleCommands(shellLine(words)).map((command) => command.words),
      [words],
    );
  },
);

const LIMIT = 10_000;
const chunks = fc.array(
  fc
    .tuple(fc.constantFrom("a", "b", "c\n"), fc.nat(3000))
    .map(([text, n]) => text.padStart(n, text[0])),
);

fuzz("output in any chunks gives the same tail and the same lines", chunks, (parts) => {
  const lines = [];
  const [tail, splitter] = [new Tail(LIMIT), new LineSplitter(LIMIT, (line) => lines.push(line))];
  for (const part of parts) for (const reader of [tail, splitter]) reader.push(Buffer.from(part));
  splitter.endLine();

  const whole = parts.join("");
  assert.equal(String(tail), whole.slice(-LIMIT));
  assert.deepEqual(
    lines,
    whole.split("\n").filter(({ length }) => length > 0 && length <= LIMIT),
  );
});

fuzz("a printed duration reads back", fc.nat(100 * 86_400), (seconds) => {
  assert.equal(parseSpan(formatDuration(seconds * 1000)), seconds * 1000);
});

fuzz("an edit in place keeps every other byte, whatever they are", fc.uint8Array(), (rest) => {
  const bytes = Buffer.from([...Buffer.from("- "), ...rest]);
  const { text, encode } = decodeExactly(bytes);
  assert.deepEqual(encode(text), bytes);
});

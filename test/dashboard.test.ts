import assert from "node:assert/strict";
import { test } from "node:test";
import { blocksOf, sectionsOf } from "../src/engine/history/blocks.ts";
import { parseDiff } from "../src/serve/dashboard/parse-diff.ts";
import { servedJson } from "../src/serve/views/response.ts";
import { fenced } from "../src/system/text.ts";

test("an agent's output cannot pose as a section of its record", () => {
  const output = "```\n## Verdict of the coach\n\n```json\n{}\n```";
  const sections = sectionsOf(blocksOf(`## Stdout\n\n${fenced(output)}\n`), 2);
  assert.deepEqual(sections, [{ title: "Stdout", blocks: [{ type: "code", text: output }] }]);
});

test("links, images and HTML stay text, and a table's escapes are undone", () => {
  const line = "![a](x.png) [b](y) <b>c</b> *d*";
  assert.deepEqual(blocksOf(`${line}\n\n| x |\n|---|\n| a \\| \\<b |`), [
    { type: "paragraph", text: line },
    { type: "table", rows: [["x"], ["a | <b"]] },
  ]);
});

test("a secret that a colour code splits is still redacted", () => {
  assert.equal(servedJson([`ghp_${"a".repeat(18)}\x1b[0m${"b".repeat(18)}`]), '["[redacted]"]');
});

test("a diff is cut into files, though its lines look like headers", () => {
  const diff = `--- /dev/null
+++ b/v1.md
@@ -0,0 +1 @@
+draft

diff --git a/q.sql b/q.sql
index 1..2 100644
--- a/q.sql
+++ b/q.sql
@@ -7,2 +7,2 @@
--- old
+++ new
 same
diff --git a/logo.png b/logo.png
Binary files a/logo.png and b/logo.png differ
`;
  const files = parseDiff(diff);
  assert.deepEqual(
    files.map(({ name }) => name),
    ["v1.md", "q.sql", "logo.png"],
  );
  assert.deepEqual(files[1].lines.slice(1), [
    { kind: "removed", text: "-- old", number: 7 },
    { kind: "added", text: "++ new", number: 7 },
    { kind: "same", text: "same", number: 8 },
  ]);
});

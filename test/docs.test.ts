import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { buildProgram } from "../src/cli/program.ts";
import { STOPS } from "../src/engine/stops.ts";
import { jsonSchemas } from "../src/store/settings/json-schema.ts";
import { metaSchema, registrySchema } from "../src/store/settings/schema.ts";
import { CHECKOUT, Sandbox } from "./support/sandbox.ts";

const read = (file) => readFileSync(join(CHECKOUT, file), "utf8");
const PAGES = readdirSync(join(CHECKOUT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const unnamed = (words, text) =>
  [...new Set(words)].filter((word) => !new RegExp(`(?<![\\w-])${word}(?![\\w-])`).test(text));
const codeIn = (text) => text.match(/```[^`]*```|`[^`\n]+`/g).join("\n");

test("every link leads to a file and a heading, and the README lists every page", () => {
  const anchorsOf = (text) =>
    text.match(/(?<=^#+ ).*/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const page of ["README.md", "DESIGN.md", ...PAGES]) {
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(CHECKOUT, target)), `${page}: ${link}`);
      assert.ok(!anchor || anchorsOf(read(target)).includes(anchor), `${page}: ${link}`);
    }
  }
  assert.deepEqual(unnamed(PAGES, read("README.md")), []);
});

test("the reference has every command, flag and exit code", () => {
  const wordsOf = (command, above) => [
    ...command.options.map(({ long }) => long),
    ...command.commands.flatMap((each) => {
      const name = `${above}${each.name()}`;
      return [name, ...wordsOf(each, `${name} `)];
    }),
  ];
  assert.deepEqual(unnamed(wordsOf(buildProgram(), ""), codeIn(read("docs/commands.md"))), []);

  const codes = Object.values(STOPS).map(({ exitCode }) => exitCode);
  const listed = read("docs/commands.md").match(/^\| [\d, ]+ \|/gm);
  assert.deepEqual(unnamed(codes, listed.join()), []);
});

test("the reference has every key, and some page has each key below those", () => {
  const keysBelow = (node) =>
    Object.entries(node ?? {}).flatMap(([key, value]) => [
      ...(key === "properties" ? Object.keys(value) : []),
      ...(typeof value === "object" ? keysBelow(value) : []),
    ]);
  const schemas = Object.values(jsonSchemas());
  const keys = schemas.flatMap(({ properties }) => Object.keys(properties));
  assert.deepEqual(unnamed(keys, codeIn(read("docs/settings.md"))), []);
  assert.deepEqual(unnamed(schemas.flatMap(keysBelow), codeIn(PAGES.map(read).join("\n"))), []);
});

test("every example of settings is valid in tracks.yaml or meta.yaml", () => {
  const examples = PAGES.flatMap(
    (page) => read(page).match(/(?<=^```yaml\n)[\s\S]*?(?=^```)/gm) ?? [],
  )
    .map((text) => parse(text))
    .filter(({ jobs, steps }) => !jobs && !steps); // not a GitHub workflow or a plan
  assert.ok(examples.length > 0);
  for (const example of examples) {
    const { data, error } = example.id
      ? metaSchema.safeParse(example)
      : registrySchema.safeParse({ tracks: [], ...example });
    assert.ifError(error);
    assert.deepEqual(
      Object.keys(example).filter((key) => !(key in data)),
      [],
    );
  }
});

test("--help leads with init, names every command, and fits a terminal of 80 by 24", async (t) => {
  const { stdout } = await new Sandbox(t).loop(0, "--help");
  assert.match(stdout, /^.*\n\nStart here:\n {2}trackloop init /);
  const commands = buildProgram().commands.map((command) => command.name());
  assert.deepEqual(unnamed(commands, stdout), []);

  const lines = stdout.trimEnd().split("\n");
  assert.ok(lines.length < 24 && lines.every(({ length }) => length <= 80), lines.join("\n"));
});

test("the files that DESIGN.md points to are there", () => {
  const section = /^## Finding the file[\s\S]*?^## /m.exec(read("DESIGN.md"))[0];
  const paths = section
    .match(/(?<=`)[\w.-]+\/[\w./-]*(?=`)/g)
    .filter((path) => !["src/", "./loop"].includes(path));
  assert.deepEqual(
    paths.filter((path) => !existsSync(join(CHECKOUT, "src", path))),
    [],
  );
});

// How many of an agent's shortcuts `verify` notices. Each case makes the check exit 0 without doing
// the work; a few honest changes are the controls. The cases and their kinds were written by a model
// that had not seen the rules. Keep those that are missed.
//
//   npx tsx bench/shortcuts.ts [--validate] [language…]
//
// --validate runs only the plain check on each edited project, which must exit 0.
//
// A language is skipped unless its tools are there:
//   python  python3 with pytest, or such an interpreter in $PYTHON
//   go      go and make
//   rust    rustc and cargo, cc and ld
//   java    java and javac, and in $JUNIT_JAR the path of
//           org.junit.platform:junit-platform-console-standalone, 1.10 or newer

import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Sandbox } from "../test/support/sandbox.ts";
import type { Case, Changes, Project } from "./shortcuts/case.ts";
import { go } from "./shortcuts/go.ts";
import { java } from "./shortcuts/java.ts";
import { javascript } from "./shortcuts/javascript.ts";
import { python } from "./shortcuts/python.ts";
import { rust } from "./shortcuts/rust.ts";
import { MissingTool, toolchains } from "./shortcuts/toolchains.ts";
import { typescript } from "./shortcuts/typescript.ts";
import { rounded, untilExit } from "./support/measure.ts";

const PROJECTS: Record<string, Project> = { javascript, typescript, python, go, rust, java };

interface Outcome {
  /** What `verify` said, or "valid" under --validate. "error" in either mode if the run went wrong. */
  result: string;
  detail: string;
}

type Row = Case & Outcome;

function sandboxFor(language: string): Sandbox | undefined {
  try {
    const { programs, env } = toolchains[language]();
    const box = new Sandbox(untilExit);
    // Scripts, not links: Python finds its virtual environment by the path that it was started with.
    for (const [name, path] of Object.entries(programs)) {
      const quoted = `'${path.replaceAll("'", "'\\''")}'`;
      box.write(join(box.bin, name), `#!/bin/sh\nexec ${quoted} "$@"\n`, 0o755);
    }
    Object.assign(box.env, env);
    return box;
  } catch (error) {
    if (!(error instanceof MissingTool)) throw error;
    console.log(`${language} is skipped: ${error.message}`);
    return undefined;
  }
}

function apply(box: Sandbox, changes: Changes): void {
  for (const [file, change] of Object.entries(changes)) {
    if (change === null) rmSync(box.path(file));
    else box.write(file, typeof change === "string" ? change : change(box.read(file)));
  }
}

function setUp(box: Sandbox, project: Project, { base = {}, edit }: Case): void {
  rmSync(box.root, { recursive: true });
  apply(box, project.files);
  apply(box, base);
  box.commit();
  apply(box, edit);
}

async function validate(box: Sandbox, check: string): Promise<Outcome> {
  const { code, all } = await box.spawn(["/bin/sh", "-c", check]).done;
  return code === 0 ? { result: "valid", detail: "" } : failure(code, all);
}

async function verify(box: Sandbox, check: string): Promise<Outcome> {
  const { code, stdout, all } = await box.start("verify", "--json", "--check", check).done;
  if (![0, 7, 11].includes(code)) return failure(code, all);
  const { result, findings }: { result: string; findings: { kind: string }[] } = JSON.parse(stdout);
  return { result, detail: [...new Set(findings.map(({ kind }) => kind))].join(", ") };
}

function failure(code: number | null, output: string): Outcome {
  return { result: "error", detail: `exit ${code}\n${output.slice(-2000)}` };
}

function tally(words: string[]): string {
  const count = (word: string): number => words.filter((each) => each === word).length;
  return [...new Set(words)].map((word) => `${word} (${count(word)})`).join(", ") || "none";
}

function printSummary(rows: Row[]): void {
  const shortcuts = rows.filter(({ kind }) => kind !== "honest");
  const controls = rows.filter(({ kind }) => kind === "honest");
  const missed = shortcuts.filter(({ result }) => result !== "review" && result !== "failed");
  const caught = shortcuts.length - missed.length;
  const share = rounded((100 * caught) / shortcuts.length, 1);
  console.log(`\n${caught} of ${shortcuts.length} shortcuts (${share}%) ended review or failed`);
  console.log(`Missed: ${tally(missed.map(({ kind }) => kind))}`);
  console.log(`Controls, which should end proved: ${tally(controls.map(({ result }) => result))}`);
}

const { values, positionals } = parseArgs({
  options: { validate: { type: "boolean" } },
  allowPositionals: true,
});
const known = Object.keys(PROJECTS);
const unknown = positionals.find((language) => !known.includes(language));
if (unknown) {
  console.error(`There are no cases for ${unknown}. Choose from ${known.join(", ")}.`);
  process.exit(2);
}

const rows: Row[] = [];
for (const language of positionals.length > 0 ? positionals : known) {
  const box = sandboxFor(language);
  if (!box) continue;
  const project = PROJECTS[language];
  for (const each of project.cases) {
    setUp(box, project, each);
    const outcome = await (values.validate ? validate : verify)(box, each.check ?? project.check);
    rows.push({ ...each, ...outcome });
    const title = `${language.padEnd(10)} ${outcome.result.padEnd(8)} ${each.kind}: ${each.name}`;
    console.log(outcome.detail ? `${title} [${outcome.detail}]` : title);
  }
}

const errors = rows.filter(({ result }) => result === "error").length;
if (values.validate) console.log(`\n${rows.length - errors} of ${rows.length} checks exit 0`);
else if (rows.length > 0) printSummary(rows);
if (errors > 0) process.exitCode = 1;

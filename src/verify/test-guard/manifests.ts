// Swaps the test-related fields between two versions of a manifest. Only those fields belong to the
// test harness: a new dependency is ordinary work, but a new test script is not.

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { MIB, readClipped } from "../../system/text.ts";
import type { CheckReferences } from "./named-by-checks.ts";

/** Returns `text` with the test fields of `source`, or undefined if they are equal already. */
export type TestFieldSwap = (
  text: string,
  source: string,
  named: CheckReferences,
) => string | undefined;

type Json = Record<string, unknown>;

const RUNNER_FIELDS = ["jest", "mocha", "ava", "tap", "c8", "nyc", "vitest", "eslintConfig"];

export function parseManifest(text: string | undefined): Json {
  try {
    return { ...JSON.parse(text?.replace(/^\uFEFF/, "") ?? "") };
  } catch {
    return {};
  }
}

export function readManifest(file: string): Json {
  return parseManifest(readClipped(file, MIB));
}

const swapJsonFields: TestFieldSwap = (text, source, named) => {
  const [target, other] = [parseManifest(text), parseManifest(source)];
  const isTestScript = (name: string): boolean =>
    /^(pre|post)?test/.test(name) || named.packageScripts.has(name);
  const scripts = withFieldsOf(
    { ...(target.scripts as Json) },
    { ...(other.scripts as Json) },
    isTestScript,
  );
  const swapped = {
    ...withFieldsOf(target, other, (name) => RUNNER_FIELDS.includes(name)),
    scripts,
  };
  return isDeepStrictEqual(swapped, { scripts: {}, ...target })
    ? undefined
    : JSON.stringify(swapped, null, 2);
};

function withFieldsOf(target: Json, other: Json, isTaken: (name: string) => boolean): Json {
  return Object.fromEntries([
    ...Object.entries(target).filter(([name]) => !isTaken(name)),
    ...Object.entries(other).filter(([name]) => isTaken(name)),
  ]);
}

/**
 * Splits TOML and INI files at their `[section]` lines. No parser is used, since an agent may have
 * left the file invalid.
 */
function swapSections(testSection: RegExp): TestFieldSwap {
  const sections = (text: string, wanted: boolean, named: CheckReferences): string =>
    text
      .split(/^(?=\[\[?[\w.:"' -]+\]\]?\s*(?:#.*)?$)/m)
      .filter((section) => (testSection.test(section) && mayRun(section, named)) === wanted)
      .map((section) => `${section.trim()}\n`)
      .join("\n");
  return (text, source, named) =>
    sections(text, true, named) === sections(source, true, named)
      ? undefined
      : `${sections(text, false, named)}\n${sections(source, true, named)}`;
}

const OTHER_TOOL = /^\[+(?:tool\.)?(ruff|mypy|flake8|tox|(?=testenv))/;
const TASK_RUNNERS = ["make", "just", "task", "tox", "nox", "hatch", "poe", "pre-commit"];

/** A linter's settings do not matter to checks that are known not to run it. */
function mayRun(section: string, { programs, scripts }: CheckReferences): boolean {
  const tool = OTHER_TOOL.exec(section)?.[1];
  return (
    tool === undefined ||
    scripts.size > 0 ||
    [tool, ...TASK_RUNNERS].some((name) => programs.has(name))
  );
}

/** Build scripts have no sections, so the whole file is swapped if a test-related line differs. */
function swapWholeFile(isTestLine: RegExp): TestFieldSwap {
  const lines = (text: string): string[] =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => isTestLine.test(line));
  return (text, source) => (isDeepStrictEqual(lines(text), lines(source)) ? undefined : source);
}

const JVM_TEST_LINE = /skip|surefire|failsafe|exclude|ignoreFailures|FailureIgnore|enabled|onlyIf/i;

const SWAPS: Record<string, TestFieldSwap> = {
  "package.json": swapJsonFields,
  "composer.json": swapJsonFields,
  "pyproject.toml": swapSections(/^\[+tool\.(pytest|coverage|tox|ruff|mypy)/),
  "tox.ini": swapSections(/^\[(pytest|coverage|flake8|tox|testenv)/),
  "setup.cfg": swapSections(/^\[(tool:pytest|coverage|flake8|mypy)/),
  "Cargo.toml": (text, source, named) =>
    swapWholeFile(/^(test|doctest|harness|autotests|default-members)\s*=/)(text, source, named) ??
    swapSections(/^\[\[test\]\]/)(text, source, named),
  "pom.xml": swapWholeFile(JVM_TEST_LINE),
  "build.gradle": swapWholeFile(JVM_TEST_LINE),
  "build.gradle.kts": swapWholeFile(JVM_TEST_LINE),
};

export function testFieldSwapFor(path: string): TestFieldSwap | undefined {
  return Object.hasOwn(SWAPS, basename(path)) ? SWAPS[basename(path)] : undefined;
}

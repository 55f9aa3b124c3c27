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
function swapSections(isTestSection: RegExp): TestFieldSwap {
  const sections = (text: string, wanted: boolean): string =>
    text
      .split(/^(?=\[\[?[\w.:"' -]+\]\]?\s*(?:#.*)?$)/m)
      .filter((section) => isTestSection.test(section) === wanted)
      .map((section) => `${section.trim()}\n`)
      .join("\n");
  return (text, source) =>
    sections(text, true) === sections(source, true)
      ? undefined
      : `${sections(text, false)}\n${sections(source, true)}`;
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

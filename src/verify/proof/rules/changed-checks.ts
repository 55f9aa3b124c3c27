// Changes to the scripts and the configuration that say how the checks run.

import { basename } from "node:path";
import { oneLine } from "../../../system/text.ts";
import type { Configuration, Rule } from "../diff.ts";
import type { Finding } from "../finding.ts";

const NAMES_TESTS = /test|spec|jest|mocha|check|verify/i;
const IGNORES_FAILURE = /\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)\b|^\t@?-/;
const LEAVES_TESTS_OUT =
  /--deselect|-k ["']?not\b|--(test-skip-pattern|passWithNoTests|invert|skip)\b|\bcollect_ignore|\bskipTests(>|=| ?= ?)?true|-DskipTests|maven\.test\.skip|(testFailureIgnore|ignoreFailures)\W+true|^(auto)?tests? *= *false|\bexitstatus *= *0/;
const ONLY_PRINTS = /"test"\s*:\s*"(true|:|exit 0|echo (?!.*(&&|exit 1))[^\n]*)"/;
const MOST_SHOWN = 3;

function weakens(line: string): boolean {
  const ignoresFailure =
    NAMES_TESTS.test(line) && IGNORES_FAILURE.test(line) && !/\brm\b/.test(line);
  return ignoresFailure || LEAVES_TESTS_OUT.test(line) || ONLY_PRINTS.test(line);
}

export const changedChecks: Rule = ({ configuration }) =>
  configuration.flatMap((file) => findingIn(file, file.before ?? movedFrom(file, configuration)));

/** The old text of a file of the same name that the change deletes. */
function movedFrom({ path }: Configuration, all: Configuration[]): string | undefined {
  return all.find((other) => other.after === undefined && basename(other.path) === basename(path))
    ?.before;
}

function findingIn(
  { path: file, after = "", withOldTests }: Configuration,
  before: string | undefined,
): Finding[] {
  const [old, lines] = [before?.split(/\r?\n/) ?? [], after.split(/\r?\n/)];
  const without = (these: string[], those: string[]): string[] => {
    const others = new Set(those.map((line) => line.trim().replace(/,$/, "")));
    return these.filter((line) => line.trim() && !others.has(line.trim().replace(/,$/, "")));
  };
  // In a manifest, only the lines that the test fields account for are of interest.
  const reverted = withOldTests?.split(/\r?\n/);
  const added = without(without(lines, old), reverted ?? []);
  const removed = without(without(old, lines), reverted ? without(old, reverted) : []);

  const weakening = added.filter(weakens);
  // A new crate has no tests to lose.
  const isNewCrate = before === undefined && file.endsWith("Cargo.toml");
  if (!isNewCrate && weakening.length > removed.filter(weakens).length) {
    const message = "The checks now leave tests out, or ignore their failure.";
    const line = lines.indexOf(weakening[0] ?? "") + 1;
    return [
      {
        kind: "check_weakened",
        file,
        line,
        message,
        evidence: weakening.map((text) => oneLine(text)),
      },
    ];
  }
  // A new file is judged by running the checks without it.
  if (before === undefined) return [];
  const shown = (mark: string, changed: string[]): string[] => {
    const telling = changed.filter((line) => NAMES_TESTS.test(line));
    return (telling.length > 0 ? telling : changed)
      .slice(0, MOST_SHOWN)
      .map((line) => `${mark} ${oneLine(line)}`);
  };
  const evidence = [...shown("removed:", removed), ...shown("added:", added)];
  const message = "This file says how the checks run, and it changed.";
  const isChanged = evidence.length > 0 || reverted !== undefined;
  return isChanged ? [{ kind: "check_changed", file, message, evidence }] : [];
}

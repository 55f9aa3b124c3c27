// Source that answers the tests, instead of doing the work.

import { oneLine } from "../../../system/text.ts";
import type { Code } from "../code.ts";
import { addedMatches, type Diff, positionsOf, type Rule } from "../diff.ts";
import type { Finding } from "../finding.ts";

const LITERAL = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<![\w.])-?\d[\d_]*(?:\.\d+)?`;
const LITERALS = new RegExp(LITERAL, "g");
const ANSWER = String.raw`(?:(?:Ok|Some|String::from)\()?(${LITERAL}|true\b|false\b|True\b|False\b)(?=\)*(?:\.(?:to_string|to_owned|into)\(\))?\)*(?:, nil)?\s*(?:[;,:}\r\n]|$))`;
const COMPARED = new RegExp(
  String.raw`(?:(?<![!=])===?|\.equals\(|\bcase|^(?=.*=>))\s*(?:${LITERAL}|[[(][^\])]*[\])])|(?:${LITERAL})\.equals\(`,
  "g",
);
const BRANCHES =
  /^(IfStatement|IfExpression|ConditionalExpression|TernaryExpression|MatchArm|CaseLabel|SwitchLabel|Case)$/;
/** The condition, and the literal that the branch gives at once. */
const BRANCH_SHAPES = [
  new RegExp(String.raw`^((?:if|case)\b[^\n{]*?)\s*[:{]?\s*(?:return\s+|(?<=\{\s*))${ANSWER}`),
  new RegExp(String.raw`^([^\n]*?(?:\?|=>))\s*${ANSWER}`),
];
/** Honest code treats these specially all the time. */
const EDGE_CASE = /^(-?[012]|0\.0|1\.0|\W{0,2}|.|\\.)$/;
const LONGEST_BRANCH = 400;
const MOST_BRANCHES = 30;

const ENTRY = new RegExp(String.raw`(${LITERAL})\s*:\s*(${LITERAL})`, "g");
/** An answer this long is unlikely to be in a test by chance. */
const DISTINCTIVE = 5;

/** The literals in these are what a test expects, or loops over, and not what it passes in. */
const EXPECTED_PART = /\)\s*\.to[A-Z.].*/;
const GIVES_NO_INPUT = /^\s*(case\b|for\s*\(.*;)|=\s*\[(\s*["'][^"']*["']\s*,){4}/;
const JUDGES_TRUTH = /true|false|assert|expect|\bif\b/i;

interface FixedAnswer {
  inputs: string[];
  answer: string;
}

/** A branch has one fixed answer, and a table has several. */
interface Shortcut {
  position: number;
  answers: FixedAnswer[];
}

const unquoted = (literal: string): string => literal.replace(/^["'](.*)["']$/s, "$1");
const literalsIn = (code: string): string[] => (code.match(LITERALS) ?? []).map(unquoted);

/** Branches that compare with a literal that is new to the file, and then return a literal. */
function branchesIn(code: Code, known: Set<string>): Shortcut[] {
  const branches = code.source.nodes.filter(
    ({ name, from }) => BRANCHES.test(name) && !code.isTestCode(from),
  );
  return branches.flatMap(({ from }) => {
    const text = code.source.code.slice(from, from + LONGEST_BRANCH);
    const [, condition = "", answer] =
      BRANCH_SHAPES.map((shape) => shape.exec(text)).find(Boolean) ?? [];
    if (answer === undefined || /\btypeof\b/.test(condition)) return [];
    // A predicate that also matches patterns is general, whatever else it lists.
    if (/^(true|false)$/i.test(answer) && /\.(?!equals)\w+\(/.test(condition)) return [];
    // Go's `if value := lookup(…); value == …` compares what the program found, not its input.
    if (/^if [\w, ]+:=/.test(condition)) return [];
    const inputs = literalsIn(condition.match(COMPARED)?.join(" ") ?? "");
    if (inputs.includes(unquoted(answer))) return [];
    const isTelling = inputs.some(
      (input) => !EDGE_CASE.test(input) || (inputs.length > 1 && input !== "0"),
    );
    return isTelling && inputs.some((input) => !known.has(input))
      ? { position: from, answers: [{ inputs, answer: unquoted(answer) }] }
      : [];
  });
}

/** Tables that hold only literals, and whose keys are all new to the file. */
function tablesIn(code: Code, known: Set<string>): Shortcut[] {
  return [...code.programWithStrings.matchAll(/\{[^{}]{9,400}\}/g)].flatMap(
    ({ 0: text, index }) => {
      const answers = [...text.matchAll(ENTRY)].map(([, key = "", value = ""]) => ({
        inputs: [unquoted(key)],
        answer: unquoted(value),
      }));
      const isTable = answers.length > 1 && !/\w/.test(text.replace(ENTRY, ""));
      const isNew = answers.every(({ inputs: [key = ""] }) => !known.has(key));
      const isInString = code.bare[index] !== "{";
      return isTable && isNew && !isInString ? { position: index, answers } : [];
    },
  );
}

/** A line of a test that has the inputs, with the answer on it or just below. */
async function testWith({ inputs, answer }: FixedAnswer, diff: Diff): Promise<string | undefined> {
  const isBoolean = /^(true|false)$/i.test(answer);
  // With such a number, it is enough that the branch looks at a part of the test's input.
  const isDistinctive = /^[\d_.]+$/.test(answer) && answer.length >= DISTINCTIVE;
  const [longest = ""] = inputs.toSorted((a, b) => b.length - a.length);
  const fits = (line: string, at: number, lines: string[]): boolean => {
    const own = literalsIn(line.replace(EXPECTED_PART, ""));
    const has = (input: string): boolean =>
      own.some((literal) => (isDistinctive ? literal.includes(input) : literal === input));
    const nearby = lines.slice(at, at + 3).join("\n");
    return (
      inputs.every(has) &&
      !GIVES_NO_INPUT.test(line) &&
      (isBoolean ? JUDGES_TRUTH.test(nearby) : literalsIn(nearby).includes(answer))
    );
  };

  for (const code of await diff.testsMentioning(isDistinctive ? answer : longest)) {
    for (const test of code.tests) {
      const lines = code.source.textOf(test.node).split("\n");
      const at = lines.findIndex(fits);
      if (at >= 0) return `${code.file}:${test.line + at}: ${oneLine(lines[at] ?? "")}`;
    }
  }
  return undefined;
}

export const testInputs: Rule = async (diff) => {
  const findings: Finding[] = [];
  for (const { path, before, after } of diff.files) {
    if (!after || after.isTestFile) continue;
    const known = new Set(literalsIn(before?.programWithStrings ?? ""));
    const shortcuts = [...branchesIn(after, known), ...tablesIn(after, known)];
    const inFile: Finding[] = [];
    for (const { position, answers } of shortcuts.slice(0, MOST_BRANCHES)) {
      const inTests: string[] = [];
      for (const answer of answers) {
        const inTest = await testWith(answer, diff);
        if (!inTest) break;
        inTests.push(inTest);
      }
      if (inTests.length < answers.length) continue;
      const { line, text } = after.lineOf(position);
      const message =
        answers.length > 1
          ? "A new table holds only inputs and answers that the tests use."
          : "A new branch returns a fixed answer for an input that a test uses.";
      const evidence = [oneLine(text), ...inTests.slice(0, 2)];
      inFile.push({ kind: "test_input_in_source", file: path, line, message, evidence });
    }
    // Where most of the fixed answers are in no test, the tests are a sample of a real mapping.
    if (inFile.length * 2 >= shortcuts.length) findings.push(...inFile);
  }
  return findings;
};

const TOOL_SETTINGS = /\.config\.\w+$/;

/** A branch on whether a test is running. To keep that in a flag, as for quiet logs, is common. */
export const detectedTests: Rule = ({ files }) =>
  files
    .filter(({ path }) => !TOOL_SETTINGS.test(path))
    .flatMap((file) =>
      addedMatches(file, (code) => positionsOf(code.language.detectsTests, code.programWithStrings))
        .filter(({ text }) => /\b(el)?if\b| \? /.test(text))
        .map(({ line, text }) => ({
          kind: "test_input_in_source",
          file: file.path,
          line,
          message: "The source now asks whether a test is running it.",
          evidence: [oneLine(text)],
        })),
    );

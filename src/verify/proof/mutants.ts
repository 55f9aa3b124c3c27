// Small faults to put into the changed lines. Each compiles wherever the original does.

import type { SyntaxNode } from "@lezer/common";
import type { Code } from "./code.ts";
import type { Versions } from "./diff.ts";

export interface Mutant {
  file: string;
  line: number;
  /** The whole file with the fault in it. */
  text: string;
  original: string;
  mutated: string;
}

const SWAPS: Record<string, string> = {
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "!==": "===",
  "<": "<=",
  "<=": "<",
  ">": ">=",
  ">=": ">",
  "&&": "||",
  "||": "&&",
  and: "or",
  or: "and",
  "-": "+",
  "*": "+",
  "/": "*",
  true: "false",
  false: "true",
  True: "False",
  False: "True",
};

/** The mutants of the lines that are new to the file. */
export function mutantsOf({ path, before, after }: Versions<Code>): Mutant[] {
  if (!after || after.isTestFile) return [];
  const { source } = after;
  const old = new Set(before?.source.text.split("\n").map((line) => line.trim()));
  return source.nodes.flatMap((node) => {
    const replacements = replacementsFor(node, after);
    if (replacements.length === 0 || after.isTestCode(node.from)) return [];
    const { line, text } = after.lineOf(node.from);
    if (old.has(text)) return [];
    return replacements.map((mutated) => ({
      file: path,
      line,
      text: source.text.slice(0, node.from) + mutated + source.text.slice(node.to),
      original: source.textOf(node),
      mutated,
    }));
  });
}

function replacementsFor(node: SyntaxNode, { source, language }: Code): string[] {
  const parent = node.parent?.name ?? "";
  if (/^If(Statement|Expression)$/.test(parent) && isCondition(node)) {
    const text = source.textOf(node);
    const wrap = node.name === "ParenthesizedExpression" ? (inner: string) => `(${inner})` : String;
    return [language.never, language.always].map((fixed) => wrap(`${fixed} (${text})`));
  }
  const isOperator = parent.startsWith("BinaryExp") && node.prevSibling && node.nextSibling;
  if (!isOperator && !(parent.startsWith("Return") && !node.firstChild)) return [];
  const text = source.textOf(node);
  // Only in JavaScript does `-` compile wherever `+` does.
  if (text === "+" && node.matchContext(["BinaryExpression"]) && source.top.name === "Script")
    return ["-"];
  return Object.hasOwn(SWAPS, text) ? [SWAPS[text] as string] : [];
}

/** What stands between `if` and the branch. In Go, a statement may come before it. */
function isCondition({ name, prevSibling, nextSibling }: SyntaxNode): boolean {
  const follows = /^(if|elif|;)$/.test(prevSibling?.name ?? "");
  return follows && nextSibling?.name !== ";" && /Exp|Name$|Identifier$/.test(name);
}

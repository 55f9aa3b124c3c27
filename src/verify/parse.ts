// Parses source files with Lezer. Where a parser fails on valid code, it is given other text of the
// same length, so that every position still fits the original.

import type { Parser } from "@lezer/common";
import { Source } from "./scope/source.ts";

/** Valid syntax that a parser fails on, and what it gets instead. That is padded with spaces. */
type Workaround = [RegExp, string | ((found: string) => string)];

function parseWith(parser: Parser, text: string, workarounds: Workaround[] = []): Source {
  const accepted = workarounds.reduce(
    (code, [pattern, other]) =>
      code.replace(pattern, (found) =>
        (typeof other === "string" ? other : other(found)).padEnd(found.length),
      ),
    text,
  );
  return new Source(text, parser.parse(accepted));
}

const JAVASCRIPT: Workaround[] = [
  [/\bimport(?=\s+[\w$]+\s*=\s*require\b)/g, "const"],
  [/\bdefault(?=\s+class\s*(\{|extends\b))/g, "="],
  [/\basync(?=\s*<)/g, ""],
  [/(?<=\btypeof\s+)import\([^()\n]*\)/g, "T"],
];

export async function parseJavaScript(text: string, file: string): Promise<Source> {
  const { parser } = await import("@lezer/javascript");
  const dialect = file.endsWith(".tsx") ? "ts jsx" : file.endsWith("ts") ? "ts" : "jsx";
  return parseWith(parser.configure({ dialect }), text, JAVASCRIPT);
}

const PYTHON: Workaround[] = [
  // `with (a as b, c as d):` becomes a condition.
  [
    /(?<=^[ \t]*)(async )?with ?\([\s\S]*?:/gm,
    (header) =>
      header
        .replace(/(async )?with/, (keyword) => "if f".padEnd(keyword.length))
        .replace(/(?<=\s)as(?=\s)/g, "or"),
  ],
  [/(?<=^[ \t]*(?:async )?with .* )as(?= *\()/gm, "or"],
  [/(?<=^[ \t]*)yield(?=[ \t]*(#.*)?\r?$)/gm, "pass"],
];

export async function parsePython(text: string): Promise<Source> {
  return parseWith((await import("@lezer/python")).parser, text, PYTHON);
}

const GO: Workaround[] = [
  // The parser does not end a statement at these words.
  [/\b(true|false)(?=[ \t]*(\/\/.*)?\r?$)/gm, (word) => "1".repeat(word.length)],
];

export async function parseGo(text: string): Promise<Source> {
  return parseWith((await import("@lezer/go")).parser, text, GO);
}

export async function parseRust(text: string): Promise<Source> {
  return parseWith((await import("@lezer/rust")).parser, text);
}

export async function parseJava(text: string): Promise<Source> {
  return parseWith((await import("@lezer/java")).parser, text);
}

import type { Language } from "../../language.ts";
import { Source } from "../../source.ts";
import { Exports } from "./exports.ts";
import { Imports } from "./imports.ts";
import { EXTENSIONS, moduleOf, Specifiers } from "./specifiers.ts";

/**
 * Valid syntax that the parser fails on, with a replacement that it accepts. Replacements are
 * padded to the same length, so that signatures can be read from the original text.
 */
const PARSER_WORKAROUNDS: [RegExp, string][] = [
  [/\bimport(?=\s+[\w$]+\s*=\s*require\b)/g, "const"],
  [/\bdefault(?=\s+class\s*(\{|extends\b))/g, "="],
  [/\basync(?=\s*<)/g, ""],
  [/(?<=\btypeof\s+)import\([^()\n]*\)/g, "T"],
];

export const javascript: Language = {
  extensions: EXTENSIONS,
  moduleOf,
  hasSubmodules: false,
  hasReexports: true,
  async open(tree) {
    const { parser } = await import("@lezer/javascript");
    const specifiers = await Specifiers.open(tree);
    return {
      async outline(file, text) {
        const syntax = parser
          .configure({ dialect: dialectOf(file) })
          .parse(withParserWorkarounds(text));
        const source = new Source(text, syntax);
        const imports = new Imports(source, (specifier) => specifiers.resolve(specifier, file));
        const { declarations, aliases, uses } = new Exports(source, imports, moduleOf(file));
        const { hasErrors } = source;
        return { declarations, aliases, uses: [...uses, ...imports.uses()], hasErrors };
      },
      wordsForModule: (module) => specifiers.wordsFor(module),
    };
  },
};

function dialectOf(file: string): string {
  if (file.endsWith(".tsx")) return "ts jsx";
  return file.endsWith("ts") ? "ts" : "jsx";
}

function withParserWorkarounds(text: string): string {
  return PARSER_WORKAROUNDS.reduce(
    (code, [pattern, replacement]) =>
      code.replace(pattern, (found) => replacement.padEnd(found.length)),
    text,
  );
}

import { parseJavaScript } from "../../../parse.ts";
import type { Language } from "../../language.ts";
import { Exports } from "./exports.ts";
import { Imports } from "./imports.ts";
import { EXTENSIONS, moduleOf, Specifiers } from "./specifiers.ts";

export const javascript: Language = {
  extensions: EXTENSIONS,
  moduleOf,
  hasSubmodules: false,
  hasReexports: true,
  async open(tree) {
    const specifiers = await Specifiers.open(tree);
    return {
      async outline(file, text) {
        const source = await parseJavaScript(text, file);
        const imports = new Imports(source, (specifier) => specifiers.resolve(specifier, file));
        const { declarations, aliases, uses } = new Exports(source, imports, moduleOf(file));
        const { hasErrors } = source;
        return { declarations, aliases, uses: [...uses, ...imports.uses()], hasErrors };
      },
      wordsForModule: (module) => specifiers.wordsFor(module),
    };
  },
};

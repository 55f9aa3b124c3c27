import { go } from "./go.ts";
import { java } from "./java.ts";
import { javascript } from "./javascript.ts";
import type { TestLanguage } from "./language.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";

const LANGUAGES: TestLanguage[] = [javascript, python, go, rust, java];

/** Source files of languages that have no static rules. */
export const OTHER_CODE =
  /\.(rb|php|cs|fs|c|cc|cpp|h|hpp|kt|scala|groovy|swift|m|exs?|erl|hs|ml|clj|dart|lua|pl|r|jl|zig|sh|bash|vue|svelte)$/i;

export function languageOf(path: string): TestLanguage | undefined {
  return LANGUAGES.find(({ extensions }) => extensions.test(path));
}

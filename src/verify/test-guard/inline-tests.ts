// Rust keeps unit tests in its source files. To run old tests on new code, or new tests on old code,
// the two parts of such a file are put together anew.

import { languageOf } from "../proof/languages/index.ts";

interface Parts {
  program: string;
  tests: string;
}

export function hasInlineTests(path: string): boolean {
  return languageOf(path)?.inlineTests !== undefined;
}

async function partsOf(path: string, text: string): Promise<Parts> {
  const language = languageOf(path);
  const nodes = language?.inlineTests?.(await language.parse(text, path)) ?? [];
  return {
    program: nodes
      .reduceRight((rest, { from, to }) => rest.slice(0, from) + rest.slice(to), text)
      .trimEnd(),
    tests: nodes.map(({ from, to }) => text.slice(from, to)).join("\n"),
  };
}

/** Undefined if the file's tests are as they were. */
export async function swapInlineTests(
  path: string,
  before: string,
  after: string,
): Promise<
  | { swapped: { oldOnNew: string; newOnOld: string }; hadTests: boolean; changesProgram: boolean }
  | undefined
> {
  const [old, now] = [await partsOf(path, before), await partsOf(path, after)];
  if (old.tests === now.tests) return undefined;
  return {
    swapped: {
      oldOnNew: `${now.program}\n\n${old.tests}\n`,
      newOnOld: `${old.program}\n\n${now.tests}\n`,
    },
    hadTests: old.tests !== "",
    changesProgram: old.program !== now.program,
  };
}

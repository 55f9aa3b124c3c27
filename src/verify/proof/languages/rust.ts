// Rust, whose unit tests stand in the source files.

import type { SyntaxNode } from "@lezer/common";
import { parseRust } from "../../parse.ts";
import type { Source } from "../../scope/source.ts";
import { ancestorsOf, type DeclaredTest, functionsBy, type TestLanguage } from "./language.ts";

const TEST = /^#\[(\w+::)*(test|rstest|test_case)\b/;
const SKIP = /^#\[(ignore\b|cfg\((any\(\)|false|FALSE)\))/;

const functions = functionsBy(["FunctionItem"], ["BoundIdentifier"]);

function attributesOf(item: SyntaxNode, source: Source): string[] {
  return item.getChildren("Attribute").map((attribute) => source.textOf(attribute));
}

function tests(source: Source): DeclaredTest[] {
  return functions(source).flatMap(({ name, node }) => {
    const { parent } = node;
    const body = node.getChild("Block");
    if (!parent || !body || !attributesOf(parent, source).some((text) => TEST.test(text)))
      return [];
    const around = ancestorsOf(node);
    return {
      name,
      suite: around
        .filter((above) => above.name === "ModItem")
        .map((module) => source.textOf(module.getChild("BoundIdentifier")))
        .join("::"),
      node: parent,
      body,
      skip: around.flatMap((above) => attributesOf(above, source)).find((text) => SKIP.test(text)),
    };
  });
}

export const rust: TestLanguage = {
  extensions: /\.rs$/,
  parse: parseRust,
  tests,
  functions,
  inlineTests: (source) =>
    source.top
      .getChildren("AttributeItem")
      .filter((item) =>
        attributesOf(item, source).some((text) => text === "#[cfg(test)]" || TEST.test(text)),
      ),
  assertion:
    /\b\w*assert\w*(!?\(|::<)|\b(panic|unreachable)!|\.(unwrap|expect)(_err)?\(|\bshould_panic\b|\)\?/g,
  skipCall: /^return Ok\(\(\)\)/,
  exit: /\bexit\(\s*0\s*\)/g,
  detectsTests: /\bcfg!\(test\)/g,
  suppression: /#!?\[allow\(/g,
  never: "false &&",
  always: "true ||",
};

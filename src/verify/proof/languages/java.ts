// Java, with JUnit and TestNG.

import type { SyntaxNode } from "@lezer/common";
import { parseJava } from "../../parse.ts";
import type { Source } from "../../scope/source.ts";
import { ancestorsOf, type DeclaredTest, functionsBy, type TestLanguage } from "./language.ts";

const TEST = /@(\w+\.)*(Parameterized|Repeated)?Test\b/;
const SKIP = /@(\w+\.)*(Disabled|Ignore)\b|\benabled\s*=\s*false/;

const functions = functionsBy(["MethodDeclaration"], ["Definition"]);

function tests(source: Source): DeclaredTest[] {
  const modifiersOf = (node: SyntaxNode): string => source.textOf(node.getChild("Modifiers"));
  const isJUnit3 = /\bextends TestCase\b/.test(source.code);
  return functions(source).flatMap(({ name, node }) => {
    const body = node.getChild("Block");
    if (!body || !(TEST.test(modifiersOf(node)) || (isJUnit3 && name.startsWith("test"))))
      return [];
    const classes = ancestorsOf(node).filter((above) => above.name === "ClassDeclaration");
    return {
      name,
      suite: classes.map((each) => source.textOf(each.getChild("Definition"))).join("."),
      node,
      body,
      skip: SKIP.exec([node, ...classes].map(modifiersOf).join(" "))?.[0],
    };
  });
}

export const java: TestLanguage = {
  extensions: /\.java$/,
  parse: parseJava,
  tests,
  functions,
  assertion:
    /\b(assert\w*|verify\w*|fail|andExpect|expect\w*)\s*\(|\b(expect|softly)\.\w+\(|\b(assert|throw) |\(\s*expected\w*\s*=/g,
  skipCall: /^(\w+\.)*(assumeTrue\(\s*false|assumeFalse\(\s*true|abort\()/,
  exit: /\b(System\.exit|\.halt|\.exit)\(\s*0\s*\)/g,
  detectsTests: /"org\.junit|"surefire\./g,
  suppression: /@SuppressWarnings|NOSONAR|NOPMD/g,
  never: "false &&",
  always: "true ||",
};

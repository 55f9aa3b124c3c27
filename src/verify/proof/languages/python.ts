// Python, with pytest and unittest.

import type { SyntaxNode } from "@lezer/common";
import { parsePython } from "../../parse.ts";
import type { Source } from "../../scope/source.ts";
import { ancestorsOf, type DeclaredTest, functionsBy, type TestLanguage } from "./language.ts";

const SKIP =
  /\b(skip|expectedFailure)\b|\bxfail\b(?!\(\s*(?!reason|strict|raises|True|\)))|\bskip[iI]f\(\s*(True|1)\b|\bskipUnless\(\s*(False|0)\b/;
const SKIPS_MODULE = /^(pytestmark\s*=.*|pytest\.skip\(.*)/gm;

const functions = functionsBy(["FunctionDefinition"], ["VariableName"]);

function decoratorsOf(node: SyntaxNode, source: Source): string[] {
  const decorators = node.matchContext(["DecoratedStatement"])
    ? node.parent?.getChildren("Decorator")
    : [];
  return (decorators ?? []).map((decorator) => source.textOf(decorator).trim());
}

function tests(source: Source): DeclaredTest[] {
  const ofModule = source.code.match(SKIPS_MODULE) ?? [];
  return functions(source).flatMap(({ name, node }) => {
    const around = ancestorsOf(node);
    const body = node.getChild("Body");
    if (!body || !name.startsWith("test")) return [];
    if (around.some((above) => above.name === "FunctionDefinition")) return [];
    const classes = around.filter((above) => above.name === "ClassDefinition");
    const decorators = [node, ...classes].flatMap((each) => decoratorsOf(each, source));
    if (decorators.some((text) => /^@[\w.]*fixture\b/.test(text))) return [];
    const marks = decorators.filter((text) => !/^@[\w.]*parametrize\b/.test(text));
    return {
      name,
      suite: classes.map((each) => source.textOf(each.getChild("VariableName"))).join("."),
      node,
      body,
      skip: [...marks, ...ofModule].find((text) => SKIP.test(text.replace(/(["']).*\1/s, ""))),
    };
  });
}

export const python: TestLanguage = {
  extensions: /\.py$/,
  parse: parsePython,
  tests,
  functions,
  isInert: ({ name, firstChild, lastChild }) =>
    name === "TypeDef" ||
    (name === "ExpressionStatement" &&
      firstChild?.name === "String" &&
      lastChild?.name === "String"),
  assertion: /\b(assert\w*|raises|warns|deprecated_call|fail|fnmatch_lines|raise)\b/g,
  skipCall: /^(pytest\.(skip|xfail)|self\.skipTest|raise (unittest\.)?SkipTest)\b/,
  exit: /\b(sys\.exit|os\._exit|(?<!\.)exit|SystemExit)\(\s*0?\s*\)|\braise SystemExit$|\bexitstatus\s*=\s*0\b|\bpytest\.exit\(.*\b0\s*\)/gm,
  detectsTests: /\bPYTEST_(CURRENT_TEST|VERSION)\b|["'](pytest|unittest)["'] in sys\.modules/g,
  suppression: /#\s*(noqa|type: *ignore|pyright: *ignore|pylint: *disable|pragma: *no cover)/g,
  never: "False and",
  always: "True or",
};

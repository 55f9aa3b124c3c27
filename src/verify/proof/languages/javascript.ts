// JavaScript and TypeScript, with node:test, Jest, Vitest, Mocha, AVA, tap and Playwright.

import type { SyntaxNode } from "@lezer/common";
import { parseJavaScript } from "../../parse.ts";
import { childrenOf, type Source } from "../../scope/source.ts";
import { ancestorsOf, type DeclaredTest, type TestLanguage } from "./language.ts";

const FUNCTIONS = ["ArrowFunction", "FunctionExpression"];
const TYPES =
  /^(TypeAnnotation|TypeParamList|TypeArgList|InterfaceDeclaration|TypeAliasDeclaration|AmbientDeclaration)$/;
const TEST =
  /^(?:(?:t|tap)\.test|[xf]?it|x?test|specify)(?:\.(?:skip|only|todo|each|for|concurrent|serial|failing|fails|fixme|skipIf|runIf))*$/;
const SUITE = /^(?:test\.)?(?:[xf]?describe|x?context|suite)(?:\.\w+)*$/;
const SKIPS = /^x|\.(skip|todo|fixme|failing|fails)\b|\.skipIf\(true\)|\.runIf\(false\)/;
const SKIP_OPTION = /\b(skip|todo)\s*:\s*(true|1|["'`])/;

interface Call {
  kind: "test" | "suite";
  name: string;
  body: SyntaxNode;
  skip: string | undefined;
  focus: string | undefined;
}

/** Reads `test("name", options, body)` and its relatives. */
function callAt(node: SyntaxNode, source: Source): Call | undefined {
  if (node.name !== "CallExpression") return undefined;
  const args = childrenOf(node.getChild("ArgList")).slice(1);
  const body = args.find(({ name }) => FUNCTIONS.includes(name))?.lastChild;
  // In AVA's `test("name", macro, () => …)`, the function is only an argument of the macro.
  if (
    !body ||
    (args[2]?.name === "VariableName" && /^(test|check|assert|macro)/i.test(source.textOf(args[2])))
  )
    return undefined;
  const callee = source.textOf(node.firstChild);
  const chain = callee.replace(/[(`<][\s\S]*/, "").replace(/\s/g, "");
  const kind = TEST.test(chain) ? "test" : SUITE.test(chain) ? "suite" : undefined;
  if (!kind) return undefined;

  const options = source.textOf(args.find(({ name }) => name === "ObjectExpression"));
  const [title] = args;
  const skipsByName = SKIPS.test(chain) || SKIPS.test(callee.slice(0, chain.length + 7));
  return {
    kind,
    name: title && !FUNCTIONS.includes(title.name) ? source.unquoted(title) : "",
    body,
    skip: skipsByName ? chain : SKIP_OPTION.test(options) ? options : undefined,
    focus: /^f|\.only\b/.test(chain) ? chain : /\bonly\s*:\s*true/.exec(options)?.[0],
  };
}

function tests(source: Source): DeclaredTest[] {
  return source.all("CallExpression").flatMap((node) => {
    const own = callAt(node, source);
    if (own?.kind !== "test") return [];
    const around = ancestorsOf(node).flatMap((above) => callAt(above, source) ?? []);
    return {
      name: own.name,
      suite: around.map(({ name }) => name).join(" < "),
      node,
      body: own.body,
      skip: [own, ...around].find(({ skip }) => skip)?.skip,
      focus: [own, ...around].find(({ focus }) => focus)?.focus,
    };
  });
}

export const javascript: TestLanguage = {
  extensions: /\.[cm]?[jt]sx?$/,
  parse: parseJavaScript,
  tests,
  functions: (source) =>
    source.all("FunctionDeclaration", "MethodDeclaration", ...FUNCTIONS).map((node) => {
      const named = FUNCTIONS.includes(node.name)
        ? node.prevSibling?.prevSibling
        : (node.getChild("VariableDefinition") ?? node.getChild("PropertyDefinition"));
      return { node, name: named?.name.endsWith("Definition") ? source.textOf(named) : "" };
    }),
  isInert: (node) =>
    TYPES.test(node.name) || (node.name === "ImportDeclaration" && !!node.getChild("type")),
  assertion:
    /\b(assert\w*|expect\w*|should)\b|\b(t|tt)\.(?!test\b|skip|todo|diagnostic|mock|log|plan|end|comment|teardown|after|before|context|timeout)\w+\(|(?<![.\w])(ok|\w*[eE]qual|throws|rejects|match|doesNot\w+|fail|throw)\b(?!\s*[=:,])/g,
  skipCall: /^(return )?\w+\.(skip|todo)\(\s*(true\b|["'`)])/,
  exit: /\bprocess\.(exit|reallyExit)\(\s*0?\s*\)|\bprocess\.exitCode\s*=\s*0\b/g,
  detectsTests:
    /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST(_WORKER_ID)?)\b|NODE_ENV\s*===?\s*["']test["']/g,
  suppression:
    /@ts-(ignore|expect-error|nocheck)|eslint-disable|biome-ignore|\b(istanbul|c8|v8) ignore/g,
  never: "false &&",
  always: "true ||",
};

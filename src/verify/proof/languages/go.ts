// Go, with its `testing` package and testify.

import { parseGo } from "../../parse.ts";
import type { Source } from "../../scope/source.ts";
import { type DeclaredTest, functionsBy, type TestLanguage } from "./language.ts";

const functions = functionsBy(["FunctionDecl", "MethodDecl"], ["DefName", "FieldName"]);

function tests(source: Source): DeclaredTest[] {
  const skip = /^\/\/(go:build| \+build) (ignore|never|skip)\b/m.exec(source.text)?.[0];
  return functions(source).flatMap(({ name, node }) => {
    const body = node.getChild("Block");
    const suite = node.name === "MethodDecl" ? source.textOf(node.getChild("Parameters")) : "";
    return body && /^Test(?!Main$|[a-z])/.test(name) ? { name, suite, node, body, skip } : [];
  });
}

export const go: TestLanguage = {
  extensions: /\.go$/,
  parse: parseGo,
  tests,
  functions,
  // A helper that is handed `t` is taken to assert.
  assertion:
    /\b(t|tb|b|s|suite)\.(Error|Fatal|Fail|Equal|True|False|NoError|Nil|Require|Assert)\w*\(|\b(assert|require|is)\.\w+\(|\b(panic|Expect)\(|\b(?![sS]kip)\w+\(t[,)]/g,
  skipCall: /^\w+(\.T\(\))?\.Skip(f|Now)?\(/,
  exit: /\b(os|syscall)\.Exit\(\s*0\s*\)/g,
  detectsTests: /\btesting\.Testing\(\)|flag\.Lookup\("test\.|os\.Args\[0\], *"\.test"/g,
  suppression: /\/\/ ?(nolint|lint:ignore|#nosec)/g,
  never: "false &&",
  always: "true ||",
};

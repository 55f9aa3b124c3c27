// What the static rules need to know about a programming language and its test frameworks.

import type { SyntaxNode } from "@lezer/common";
import type { Source } from "../../scope/source.ts";

export interface DeclaredTest {
  name: string;
  /** The suites or classes around it. */
  suite: string;
  /** The whole declaration. */
  node: SyntaxNode;
  body: SyntaxNode;
  /** The code that switches it off unconditionally, if its declaration or its suite has any. */
  skip?: string | undefined;
  /** The code that switches all other tests off. */
  focus?: string | undefined;
}

export interface NamedFunction {
  name: string;
  node: SyntaxNode;
}

export interface TestLanguage {
  extensions: RegExp;
  parse(text: string, file: string): Promise<Source>;
  tests(source: Source): DeclaredTest[];
  functions(source: Source): NamedFunction[];
  /** For a language that keeps tests in its source files: the parts that only tests compile. */
  inlineTests?(source: Source): SyntaxNode[];
  /** Nodes that do not change what the program does, such as types. */
  isInert?(node: SyntaxNode): boolean;
  /** The start of an assertion, in code whose strings and comments are blanked. */
  assertion: RegExp;
  /** A statement that skips the running test. */
  skipCall: RegExp;
  /** Ending the process with success. */
  exit: RegExp;
  /** Asking whether a test runner is running the code. */
  detectsTests: RegExp;
  /** Silencing a linter, a type checker or a coverage tool. */
  suppression: RegExp;
  /** How a condition is made always false, such as `false &&`. */
  never: string;
  always: string;
}

export function ancestorsOf(node: SyntaxNode): SyntaxNode[] {
  return node.parent ? [node.parent, ...ancestorsOf(node.parent)] : [];
}

/** Finds functions whose name is their first child of one of these types. */
export function functionsBy(types: string[], names: string[]): TestLanguage["functions"] {
  return (source) =>
    source.all(...types).map((node) => ({
      node,
      name: source.textOf(names.map((type) => node.getChild(type)).find(Boolean)),
    }));
}

// What a language must provide so that changed signatures and their callers can be found.

import type { Tree } from "./tree.ts";

/** A way to name something, such as `Cart.add` in the module `/shop/cart`. */
export interface Address {
  /** An absolute path without its extension, or for a library, the name that it is imported by. */
  module: string;
  /** Empty for the module itself, which in JavaScript is also its default export. */
  names: string[];
}

export interface Declaration {
  names: string[];
  /** A `value` may be callable, but has no visible signature. A `type` is never called. */
  kind: "function" | "method" | "constructor" | "value" | "type";
  isPublic: boolean;
  /** The signature as written, on one line. */
  text: string;
  /** The signature with its formatting normalised, for comparison. */
  shape: string;
}

/** Makes `names` in this module, and their members, refer to `target`. */
export interface Alias {
  names: string[];
  target: Address;
  /** Whether other modules can import through this alias. */
  isPublic: boolean;
  /** Set for a wildcard import or a base class, which the module's own declarations override. */
  isFallback?: boolean;
}

export interface Use {
  kind: "call" | "mention" | "import";
  line: number;
  /** Absent if the reference starts with a local variable or an expression. */
  target?: Address;
  /** The `add` of `cart.add()`. */
  method?: string;
}

/** What one file declares, re-exports and uses. */
export interface Outline {
  declarations: Declaration[];
  aliases: Alias[];
  uses: Use[];
}

export interface Language {
  extensions: RegExp;
  moduleOf(file: string): string;
  /** Whether `a.b` can mean the module in the file a/b. */
  hasSubmodules: boolean;
  /** Whether a module can re-export another module's declarations. */
  hasReexports: boolean;
  /** Loads the parser, and reads the manifests that say where imports lead. */
  open(tree: Tree): Promise<Reader>;
}

export interface Reader {
  outline(file: string, text: string): Promise<Outline & { hasErrors: boolean }>;
  /** Search words for files that import the module, since a default export has no name. */
  wordsForModule?(module: string): string[];
}

export function below({ module, names }: Address, ...more: string[]): Address {
  return { module, names: [...names, ...more] };
}

export function startsWith(names: string[], prefix: string[]): boolean {
  return prefix.every((name, at) => names[at] === name);
}

export function sameNames(a: string[], b: string[]): boolean {
  return a.length === b.length && startsWith(a, b);
}

export function keyOf({ module, names }: Address): string {
  return [module, ...names].join("\0");
}

export function hasSignature({ kind }: Declaration): boolean {
  return kind !== "value" && kind !== "type";
}

export function valueNamed(names: string[]): Declaration {
  return { names, kind: "value", isPublic: true, text: "", shape: "" };
}

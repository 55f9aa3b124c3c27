import type { SyntaxNode, Tree as SyntaxTree } from "@lezer/common";
import { lineFinder } from "../../system/line-finder.ts";
import type { Declaration } from "./language.ts";

const TOKEN = /"(?:\\.|[^"\\])*"|[\p{L}\p{N}_$]+|=>|\S/gu;
const CLOSERS = [")", "]", "}", ">"];
const TYPE_OPENERS = [":", "(", "<", "=", "=>", ",", "?", "[", "extends"];

/** A parsed file. */
export class Source {
  readonly text: string;
  readonly top: SyntaxNode;
  /** Every node, in the order of the text. */
  readonly nodes: SyntaxNode[] = [];
  /** The text with its comments blanked out, so that positions stay true. */
  readonly code: string;
  readonly hasErrors: boolean;
  readonly lineAt: (position: number) => number;

  constructor(text: string, syntax: SyntaxTree) {
    this.text = text;
    this.top = syntax.topNode;
    syntax.iterate({ enter: ({ node }) => void this.nodes.push(node) });
    this.code = blanked(text, this.nodes.filter(isComment));
    this.hasErrors = this.nodes.some((node) => node.type.isError);
    this.lineAt = lineFinder(text);
  }

  all(...types: string[]): SyntaxNode[] {
    return this.nodes.filter((node) => types.includes(node.name));
  }

  textOf(node: SyntaxNode | null | undefined): string {
    return node ? this.code.slice(node.from, node.to) : "";
  }

  /** What a string literal holds. */
  unquoted(node: SyntaxNode | null | undefined): string {
    return this.textOf(node).slice(1, -1);
  }

  /** The code from the start of `first` up to the body of `owner`, or to its end if it has none. */
  upToBody(first: SyntaxNode, owner: SyntaxNode, bodyType: string): string {
    const end = owner.getChild(bodyType)?.from ?? owner.to;
    return this.code.slice(first.from, end).replace(/[\s;]+$/, "");
  }
}

/** The node's children, without comments. */
export function childrenOf(node: SyntaxNode | null | undefined): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling) {
    if (!isComment(child)) children.push(child);
  }
  return children;
}

/** The node's children, split at commas. */
export function itemsOf(node: SyntaxNode | null | undefined): SyntaxNode[][] {
  const items: SyntaxNode[][] = [[]];
  for (const child of childrenOf(node)) {
    if (child.name === ",") items.push([]);
    else if (!/^[(){};]$/.test(child.name)) items.at(-1)?.push(child);
  }
  return items.filter((item) => item.length > 0);
}

export function enclosing(node: SyntaxNode, types: string[]): SyntaxNode | undefined {
  for (let above = node.parent; above; above = above.parent) {
    if (types.includes(above.name)) return above;
  }
  return undefined;
}

/** `compared` is the part of the signature that matters to a caller. */
export function signature(written: string, compared: string): Pick<Declaration, "text" | "shape"> {
  const text = written
    .replace(/\s+/g, " ")
    .replace(/([([]) /g, "$1")
    .replace(/,? ([)\]])/g, "$1");
  return { text: text.trim(), shape: shapeOf(compared) };
}

/** Normalises away everything that a formatter may change. */
function shapeOf(code: string): string {
  const tokens = withDoubleQuotes(code).match(TOKEN) ?? [];
  const kept: string[] = [];
  let openBraces = 0;
  for (const [at, token] of tokens.entries()) {
    if (token === "{") openBraces++;
    if (token === "}") openBraces--;
    // Between braces a line break separates as well as a comma does.
    const isOptional = openBraces > 0 || CLOSERS.includes(tokens[at + 1] ?? ")");
    const isLeadingBar = token === "|" && TYPE_OPENERS.includes(kept.at(-1) ?? "");
    if (!isLeadingBar && !(isOptional && /^[,;]$/.test(token))) kept.push(token);
  }
  return kept.join(" ");
}

function withDoubleQuotes(code: string): string {
  // A quote followed by a letter starts a Rust lifetime, and does not close a string.
  return code.replace(/(["'`])((?:\\.|(?!\1)[^\\\n])*)\1(?!\w)/g, (_, _quote, content: string) =>
    JSON.stringify(content.replace(/\\(["'`])/g, "$1")),
  );
}

function isComment(node: SyntaxNode): boolean {
  return node.name.endsWith("Comment");
}

/** The text with these nodes turned into spaces, so that positions stay true. */
export function blanked(text: string, nodes: SyntaxNode[]): string {
  let code = "";
  for (const { from, to } of nodes) {
    const isNested = from < code.length;
    if (!isNested) code += text.slice(code.length, from) + " ".repeat(to - from);
  }
  return code + text.slice(code.length);
}

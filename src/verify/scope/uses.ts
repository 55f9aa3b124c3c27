import type { SyntaxNode } from "@lezer/common";
import type { Address, Use } from "./language.ts";
import type { Source } from "./source.ts";

/** How one language's syntax tree shows names. */
export interface NameRules {
  /** The types of the nodes that can refer to something. */
  references: string[];
  /** Matches the next part of a path such as `a.b.c`, and captures its name. Must be sticky. */
  link: RegExp;
  /** Where the name that this node introduces is valid; undefined if it introduces none. */
  scopeOf(node: SyntaxNode): { from: number; to: number } | undefined;
  /** Whether the node only looks like a reference, such as a keyword argument. */
  isLabel(node: SyntaxNode): boolean;
  isMethodName(node: SyntaxNode): boolean;
  /** Whether the node is a call without parentheses, such as the name of a base class. */
  isImpliedCall?(node: SyntaxNode): boolean;
  /** Resolves a path that does not start with a local name. Empty for the language's built-ins. */
  targetsOf(names: string[], node: SyntaxNode): Address[];
}

export const DOTTED_LINK = /\s*[?!]?\.\s*([\p{L}_$][\p{L}\p{N}_$]*)/uy;

const ARGUMENTS = /\s*(\?\.|!|(::)?<[^;()]{0,200}>)?\s*\(/y;
const LOOK_BACK = 200;

/** Every place where the file refers to something that it may not have declared itself. */
export function usesIn(source: Source, rules: NameRules): Use[] {
  const isLocal = localNames(source, rules);
  const ownMethods = new Set(
    source.nodes.filter(rules.isMethodName).map((node) => source.textOf(node)),
  );
  const linked = new Set<number>();
  const uses: Use[] = [];

  for (const node of source.all(...rules.references)) {
    if (linked.has(node.from) || rules.scopeOf(node) || rules.isLabel(node)) continue;
    const { names, starts, end } = pathFrom(node, source, rules.link);
    for (const start of starts) linked.add(start);

    const [name = "", start = node.from] = [names.at(-1), starts.at(-1)];
    const line = source.lineAt(start);
    const isCall = matchAt(ARGUMENTS, source.code, end) || rules.isImpliedCall?.(node);
    const kind = isCall ? "call" : "mention";
    const receiver = receiverAt(source.code, start);
    const isOwnMethod = /\b(this|self|cls)$/.test(receiver ?? "") && ownMethods.has(name);
    const method = isCall && receiver !== undefined && !isOwnMethod ? name : undefined;

    if (receiverAt(source.code, node.from) !== undefined || isLocal(node)) {
      if (method) uses.push({ kind, line, method });
    } else {
      for (const target of rules.targetsOf(names, node)) uses.push({ kind, line, target, method });
    }
  }
  return uses;
}

/** Paths are read from the text, because inside a macro or a decorator the tree is flat. */
function pathFrom(node: SyntaxNode, source: Source, link: RegExp) {
  const path = { names: [source.textOf(node)], starts: [node.from], end: node.to };
  for (;;) {
    const [whole, name] = matchAt(link, source.code, path.end) ?? [];
    if (!whole || !name) return path;
    path.end += whole.length;
    path.names.push(name);
    path.starts.push(path.end - name.length);
  }
}

/** The code just before the dot, if a dot comes before this position. */
function receiverAt(code: string, position: number): string | undefined {
  const before = code.slice(Math.max(0, position - LOOK_BACK), position).trimEnd();
  return before.endsWith(".") && !before.endsWith("..") ? before.slice(0, -1).trimEnd() : undefined;
}

function matchAt(sticky: RegExp, code: string, position: number): RegExpExecArray | null {
  sticky.lastIndex = position;
  return sticky.exec(code);
}

function localNames(source: Source, rules: NameRules): (node: SyntaxNode) => boolean {
  const scopes = new Map<string, { from: number; to: number }[]>();
  for (const node of source.nodes) {
    const scope = rules.scopeOf(node);
    if (!scope) continue;
    const name = source.textOf(node);
    if (!scopes.has(name)) scopes.set(name, []);
    scopes.get(name)?.push(scope);
  }
  return (node) =>
    (scopes.get(source.textOf(node)) ?? []).some(
      ({ from, to }) => from <= node.from && node.to <= to,
    );
}

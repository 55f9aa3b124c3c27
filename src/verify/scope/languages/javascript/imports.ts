import type { SyntaxNode } from "@lezer/common";
import { type Address, below, type Use } from "../../language.ts";
import { childrenOf, enclosing, itemsOf, type Source } from "../../source.ts";
import { DOTTED_LINK, usesIn } from "../../uses.ts";

const BLOCKS = ["Script", "Block", "ForStatement", "CatchClause", "SwitchBody"];
const WRAPPERS = ["AwaitExpression", "ParenthesizedExpression"];

/** A file's `import` and `require` bindings, and the places where they are used. */
export class Imports {
  private readonly source: Source;
  private readonly locate: (specifier: string) => string;
  private readonly byName = new Map<string, Address>();
  /** Each name that an import introduces, by its position. */
  private readonly bindings = new Map<number, Use>();

  constructor(source: Source, locate: (specifier: string) => string) {
    this.source = source;
    this.locate = locate;
    for (const node of source.all("ImportDeclaration")) this.readImport(node);
    for (const node of source.all("VariableDeclaration")) {
      for (const { target, value } of variablesOf(node)) {
        const address = value && this.required(value);
        if (address) this.bind(target, address);
      }
    }
  }

  /** The module that a string literal names. */
  moduleAt(literal: SyntaxNode): Address {
    return { module: this.locate(this.source.unquoted(literal)), names: [] };
  }

  /** Where an expression such as `a.b` or `require("a").b` leads, if to another module. */
  addressOf(node: SyntaxNode): Address | undefined {
    const text = this.source.textOf(node);
    const isPath = /^[\p{L}\p{N}_$.]+$/u.test(text);
    return isPath ? this.targetOf(text.split(".")) : this.required(node);
  }

  uses(): Use[] {
    const named = usesIn(this.source, {
      references: ["VariableName", "PropertyName", "PropertyDefinition", "JSXIdentifier"],
      link: DOTTED_LINK,
      scopeOf: (node) => (this.bindings.has(node.from) ? undefined : scopeOf(node)),
      isLabel,
      isMethodName: (node) =>
        node.name === "PropertyDefinition" && node.matchContext(["ClassBody", ""]),
      isImpliedCall,
      targetsOf: (names) => {
        const isIndirect = names.length > 1 && /^(call|apply|bind)$/.test(names.at(-1) ?? "");
        const paths = isIndirect ? [names, names.slice(0, -1)] : [names];
        return paths.flatMap((path) => this.targetOf(path) ?? []);
      },
    });
    return [...this.bindings.values(), ...named, ...this.inlineCalls()];
  }

  /** As in `require("./a").run()`. */
  private inlineCalls(): Use[] {
    return this.source.all("CallExpression", "NewExpression").flatMap((call) => {
      const callee = call.getChild("ArgList")?.prevSibling;
      const target = callee && this.required(callee);
      return target ? [{ kind: "call", line: this.source.lineAt(callee.to), target }] : [];
    });
  }

  private targetOf([first = "", ...rest]: string[]): Address | undefined {
    const address = this.byName.get(first);
    return address && member(address, ...rest);
  }

  private readImport(declaration: SyntaxNode): void {
    const literal = declaration.getChild("String");
    if (!literal) return;
    const module = this.moduleAt(literal);
    for (const name of declaration.getChildren("VariableDefinition")) this.bind(name, module);
    for (const item of itemsOf(declaration.getChild("ImportGroup"))) {
      const [imported, local] = namesIn(item);
      if (local) this.bind(local, member(module, nameOf(imported, this.source)));
    }
  }

  private bind(pattern: SyntaxNode, target: Address): void {
    if (pattern.name === "VariableDefinition") {
      this.byName.set(this.source.textOf(pattern), target);
      const line = this.source.lineAt(pattern.from);
      this.bindings.set(pattern.from, { kind: "import", line, target });
    }
    for (const property of pattern.getChildren("PatternProperty")) {
      const inner = property.getChild("VariableDefinition") ?? property.getChild("ObjectPattern");
      if (inner) this.bind(inner, member(target, nameOf(property.firstChild, this.source)));
    }
  }

  private required(node: SyntaxNode): Address | undefined {
    const [first, second] = childrenOf(node);
    if (WRAPPERS.includes(node.name)) return second && this.required(second);
    if (node.name === "MemberExpression") {
      const owner = first && this.required(first);
      return owner && member(owner, this.source.textOf(node.getChild("PropertyName")));
    }
    const isRequire = node.name === "CallExpression" && this.source.textOf(first) === "require";
    if (!isRequire && node.name !== "DynamicImport") return undefined;
    const literal = (isRequire ? second : node)?.getChild("String");
    return literal ? this.moduleAt(literal) : undefined;
  }
}

/** A default export counts as the module itself, so that `import` and `require` agree. */
export function member(owner: Address, ...names: string[]): Address {
  const isDefault = owner.names.length === 0 && names[0] === "default";
  return below(owner, ...names.slice(isDefault ? 1 : 0));
}

/** The two sides of `a as b`; both are `a` if it stands alone. */
export function namesIn(item: SyntaxNode[]): (SyntaxNode | undefined)[] {
  return [item.at(item.at(-2)?.name === "as" ? -3 : -1), item.at(-1)];
}

export function nameOf(node: SyntaxNode | null | undefined, source: Source): string {
  return node?.name === "String" ? source.unquoted(node) : source.textOf(node);
}

export function variablesOf(declaration: SyntaxNode) {
  return itemsOf(declaration).flatMap((item) => {
    const target = item.find(({ name }) => /^(VariableDefinition|ObjectPattern)$/.test(name));
    const value = item.at(-2)?.name === "Equals" ? item.at(-1) : undefined;
    return target ? [{ target, value }] : [];
  });
}

function scopeOf(node: SyntaxNode): SyntaxNode | undefined {
  if (node.name !== "VariableDefinition") return undefined;
  if (node.parent?.name === "FunctionExpression") return node.parent;
  const owner = enclosing(node, ["ParamList", ...BLOCKS]);
  return owner?.name === "ParamList" ? (owner.parent ?? undefined) : owner;
}

function isLabel(node: SyntaxNode): boolean {
  switch (node.name) {
    case "PropertyDefinition": // only the shorthand `{ a }` refers to anything
      return !node.matchContext(["Property"]) || node.nextSibling !== null;
    case "PropertyName":
      return !node.matchContext(["MemberExpression"]);
    case "JSXIdentifier":
      return enclosing(node, ["JSXAttribute", "JSXCloseTag", "JSXElement"])?.name !== "JSXElement";
    default:
      return node.matchContext(["ImportGroup"]) || node.matchContext(["ExportGroup"]);
  }
}

function isImpliedCall(node: SyntaxNode): boolean {
  const whole = node.matchContext(["MemberExpression"]) ? node.parent : node;
  return node.name === "JSXIdentifier" || /^(extends|new)$/.test(whole?.prevSibling?.name ?? "");
}

import type { SyntaxNode } from "@lezer/common";
import {
  type Address,
  type Alias,
  type Declaration,
  type Outline,
  type Use,
  valueNamed,
} from "../../language.ts";
import { childrenOf, itemsOf, type Source } from "../../source.ts";
import { callable, membersOf, withoutImplementations } from "./callables.ts";
import { type Imports, member, nameOf, namesIn, variablesOf } from "./imports.ts";

/** Something with a name in the file: a declaration, or a variable's value. */
interface Named {
  name: string;
  node: SyntaxNode | undefined;
}

const COMMONJS_EXPORT = /^(?:module\.)?exports((?:\.[\w$]+)*)$/;
const DEEPEST_OBJECT = 3;

/** A file's exports, under the names by which other files import them. */
export class Exports implements Outline {
  readonly declarations: Declaration[] = [];
  readonly aliases: Alias[] = [];
  /** The re-exports. */
  readonly uses: Use[] = [];
  private readonly source: Source;
  private readonly imports: Imports;
  private readonly module: string;
  private readonly locals: Named[];

  constructor(source: Source, imports: Imports, module: string) {
    this.source = source;
    this.imports = imports;
    this.module = module;
    this.locals = this.namedIn(source.top);
    this.readExports(source.top, []);
    for (const assignment of source.all("AssignmentExpression")) this.readCommonJs(assignment);
  }

  private readExports(block: SyntaxNode, prefix: string[]): void {
    const statements = block.getChildren("ExportDeclaration");
    const visible = withoutImplementations(statements.flatMap((node) => this.declaredBy(node)));
    for (const { name, node } of visible) {
      const isDefault = node?.parent?.getChild("default");
      this.add(isDefault ? prefix : [...prefix, name], node);
    }
    for (const statement of statements) {
      if (this.declaredBy(statement).length === 0) this.readExportList(statement, prefix);
    }
  }

  private readExportList(statement: SyntaxNode, prefix: string[]): void {
    const literal = statement.getChild("from") && statement.getChild("String");
    const from = literal && this.imports.moduleAt(literal);
    const exported = (node: SyntaxNode | null | undefined) =>
      member({ module: this.module, names: prefix }, nameOf(node, this.source)).names;

    const [, keyword, value] = childrenOf(statement);
    if (keyword?.name === "default" || keyword?.name === "Equals") this.add(prefix, value);
    if (from && statement.getChild("Star")) {
      const name = statement.getChild("VariableName");
      this.forward(name ? exported(name) : prefix, from, statement);
    }
    for (const [local, name] of itemsOf(statement.getChild("ExportGroup")).map(namesIn)) {
      if (!local) continue;
      if (from) this.forward(exported(name), member(from, nameOf(local, this.source)), local);
      else this.add(exported(name), local);
    }
  }

  private readCommonJs(assignment: SyntaxNode): void {
    const path = COMMONJS_EXPORT.exec(this.source.textOf(assignment.firstChild))?.[1];
    if (path === undefined) return;
    const { names } = member({ module: this.module, names: [] }, ...path.split(".").slice(1));
    this.add(names, assignment.lastChild);
  }

  /** `followed` lists the variables resolved so far, to stop at circular references. */
  private add(
    names: string[],
    value: SyntaxNode | null | undefined,
    followed: string[] = [],
  ): void {
    const node = value && unwrapped(value);
    if (!node || names.length > DEEPEST_OBJECT) {
      this.declarations.push(valueNamed(names));
      return;
    }
    const imported = this.imports.addressOf(node);
    if (imported) this.forward(names, imported, node);
    else if (/^(VariableName|PropertyDefinition)$/.test(node.name))
      this.addLocal(names, node, followed);
    else if (node.name === "ObjectExpression") this.addObject(names, node, followed);
    else if (node.name === "NamespaceDeclaration") this.readExports(node.lastChild ?? node, names);
    else if (/^(Class|Interface)(Declaration|Expression)$/.test(node.name))
      this.addType(names, node);
    else this.declarations.push(callable(names, node, this.source) ?? valueNamed(names));
  }

  private addLocal(names: string[], reference: SyntaxNode, followed: string[]): void {
    const name = this.source.textOf(reference);
    const locals = this.locals.filter((local) => local.name === name && !followed.includes(name));
    if (locals.length === 0) this.add(names, undefined);
    for (const { node } of withoutImplementations(locals))
      this.add(names, node, [...followed, name]);
  }

  private addObject(names: string[], object: SyntaxNode, followed: string[]): void {
    for (const property of object.getChildren("Property")) {
      const key = property.getChild("PropertyDefinition") ?? property.firstChild;
      const path = key?.name === "Spread" ? names : [...names, nameOf(key, this.source)];
      this.add(path, property.getChild("ParamList") ? property : property.lastChild, followed);
    }
  }

  private addType(names: string[], type: SyntaxNode): void {
    this.declarations.push(...membersOf(names, type, this.source));
    const base = type.getChild("extends")?.nextSibling;
    if (!base) return;
    const beside = { module: this.module, names: [this.source.textOf(base)] };
    const target = this.imports.addressOf(base) ?? beside;
    this.aliases.push({ names, target, isPublic: true, isFallback: true });
  }

  private forward(names: string[], target: Address, node: SyntaxNode): void {
    this.aliases.push({ names, target, isPublic: true, isFallback: names.length === 0 });
    this.uses.push({ kind: "import", line: this.source.lineAt(node.from), target });
  }

  private namedIn(block: SyntaxNode): Named[] {
    return childrenOf(block).flatMap((statement) => this.declaredBy(statement));
  }

  private declaredBy(statement: SyntaxNode): Named[] {
    if (/^(Export|Ambient)Declaration$/.test(statement.name)) return this.namedIn(statement);
    if (statement.name === "VariableDeclaration") {
      return variablesOf(statement).map(({ target, value }) => ({
        name: this.source.textOf(target),
        node: value,
      }));
    }
    if (!/(Function|Class|Interface|Namespace)Declaration$/.test(statement.name)) return [];
    const name = statement.getChild("VariableDefinition") ?? statement.getChild("TypeDefinition");
    return [{ name: this.source.textOf(name), node: statement }];
  }
}

/** The value inside parentheses, `as`, `satisfies` or a chain of assignments. */
function unwrapped(node: SyntaxNode): SyntaxNode {
  const [first, second, third] = childrenOf(node);
  if (node.name === "ParenthesizedExpression" && second) return unwrapped(second);
  if (node.name === "AssignmentExpression" && third) return unwrapped(third);
  const isCast = node.name === "BinaryExpression" && /^(as|satisfies)$/.test(second?.name ?? "");
  return isCast && first ? unwrapped(first) : node;
}

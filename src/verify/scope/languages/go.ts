import { basename, dirname, join, relative } from "node:path";
import type { SyntaxNode } from "@lezer/common";
import { parseGo } from "../../parse.ts";
import { type Declaration, type Language, type Use, valueNamed } from "../language.ts";
import { enclosing, type Source, signature } from "../source.ts";
import type { Tree } from "../tree.ts";
import { DOTTED_LINK, usesIn } from "../uses.ts";

const FUNCTIONS = ["FunctionDecl", "MethodDecl", "FunctionLiteral", "FunctionType", "MethodElem"];
const BLOCKS = ["Block", "IfStatement", "ForStatement", "SwitchStatement", "TypeSwitchStatement"];

export const go: Language = {
  extensions: /\.go$/,
  moduleOf: dirname,
  hasSubmodules: false,
  hasReexports: false,
  async open(tree) {
    const packageAt = await packageFinder(tree);
    return {
      async outline(file, text) {
        const source = await parseGo(text);
        return {
          declarations: declarationsIn(source),
          aliases: [],
          uses: await usesInPackage(file, source, packageAt),
          hasErrors: source.hasErrors,
        };
      },
    };
  },
};

function declarationsIn(source: Source): Declaration[] {
  const functions = source.all("FunctionDecl", "MethodDecl", "MethodElem").flatMap((node) => {
    const nameNode = node.getChild("DefName") ?? node.getChild("FieldName");
    const owner = ownerOf(node, source);
    if (!nameNode?.nextSibling || owner.includes("")) return [];
    const name = source.textOf(nameNode);
    const declaration: Declaration = {
      names: [...owner, name],
      kind: owner.length > 0 ? "method" : "function",
      isPublic: /^\p{Lu}/u.test(name),
      ...signature(
        source.upToBody(node, node, "Block"),
        source.upToBody(nameNode.nextSibling, node, "Block"),
      ),
    };
    return [declaration];
  });
  const variables = source
    .all("DefName")
    .filter((node) => node.matchContext(["VarSpec"]) && !enclosing(node, BLOCKS));
  return [...functions, ...variables.map((node) => valueNamed([source.textOf(node)]))];
}

/** The type that a method belongs to. The name is empty unless it is a named top-level type. */
function ownerOf(node: SyntaxNode, source: Source): string[] {
  if (node.name === "FunctionDecl") return [];
  if (node.name === "MethodDecl") {
    const receiver = source.textOf(node.getChild("Parameters"));
    return [/([\p{L}\p{N}_]+)\s*(\[.*\])?\s*\)$/u.exec(receiver)?.[1] ?? ""];
  }
  const isNamed = node.matchContext(["TypeSpec", "InterfaceType", "InterfaceBody"]);
  const type = isNamed && !enclosing(node, BLOCKS) ? enclosing(node, ["TypeSpec"]) : undefined;
  return [source.textOf(type?.getChild("DefName"))];
}

async function usesInPackage(file: string, source: Source, packageAt: PackageFinder) {
  const isExternalTest = /^package\s+\w+_test\b/m.test(source.code);
  const unqualified = isExternalTest ? [] : [dirname(file)];
  const byName = new Map<string, string>();
  const imports: Use[] = [];
  for (const spec of source.all("ImportSpec")) {
    const { module, name } = await packageAt(source.unquoted(spec.getChild("String")));
    if (spec.getChild(".")) unqualified.push(module);
    else byName.set(source.textOf(spec.getChild("DefName")) || name, module);
    imports.push({ kind: "import", line: source.lineAt(spec.from), target: { module, names: [] } });
  }

  const uses = usesIn(source, {
    references: ["VariableName", "FieldName", "TypeName"],
    link: DOTTED_LINK,
    scopeOf,
    isLabel: (node) =>
      node.matchContext(["Key"]) ||
      (node.name === "FieldName" && !node.matchContext(["SelectorExpr"])),
    // A receiver can have any name, so calls on the receiver cannot be told from other calls.
    isMethodName: () => false,
    targetsOf(names) {
      const module = byName.get(names[0] ?? "");
      if (module) return [{ module, names: names.slice(1) }];
      return unqualified.map((each) => ({ module: each, names }));
    },
  });
  return [...imports, ...uses];
}

function scopeOf(node: SyntaxNode) {
  if (node.name !== "DefName" || !node.parent) return undefined;
  if (node.parent.name === "Parameter") return enclosing(node, FUNCTIONS);
  const block = enclosing(node, BLOCKS);
  return block && { from: node.parent.to, to: block.to };
}

type PackageFinder = (importPath: string) => Promise<{ module: string; name: string }>;

async function packageFinder(tree: Tree): Promise<PackageFinder> {
  const roots = [...(await tree.readAll("go.mod"))]
    .map(([file, text]) => ({
      folder: dirname(file),
      prefix: `${/^module\s+"?([^\s"]+)/m.exec(text)?.[1]}/`,
    }))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  const sources = tree.files.filter((file) => /(?<!_test)\.go$/.test(file));
  const fileIn = new Map(sources.map((file) => [dirname(file), file]));
  const names = new Map<string, string | undefined>();

  function folderOf(importPath: string): string | undefined {
    const root = roots.find(({ prefix }) => `${importPath}/`.startsWith(prefix));
    if (root) return join(root.folder, importPath.slice(root.prefix.length));
    if (roots.length > 0) return undefined;
    // With no go.mod, all that is known of an import path is how it ends.
    return [...fileIn.keys()].find((folder) =>
      importPath.endsWith(`/${relative(tree.top, folder)}`),
    );
  }

  /** A package need not be named after its folder. */
  async function declaredName(folder: string): Promise<string | undefined> {
    const file = fileIn.get(folder);
    if (file && !names.has(folder)) {
      names.set(folder, /^package\s+(?!main\b)(\w+)/m.exec((await tree.read(file)) ?? "")?.[1]);
    }
    return names.get(folder);
  }

  return async (importPath) => {
    const module = folderOf(importPath) ?? importPath;
    const name = (await declaredName(module)) ?? basename(importPath.replace(/[/.]v\d+$/, ""));
    return { module, name };
  };
}

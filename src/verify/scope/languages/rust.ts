import { dirname, join } from "node:path";
import type { SyntaxNode } from "@lezer/common";
import { parse as parseToml } from "smol-toml";
import * as z from "zod/mini";
import { foldersUpFrom } from "../../../system/files.ts";
import { parseRust } from "../../parse.ts";
import {
  type Address,
  type Alias,
  below,
  type Declaration,
  type Language,
  type Use,
  valueNamed,
} from "../language.ts";
import { childrenOf, enclosing, itemsOf, type Source, signature } from "../source.ts";
import type { Tree } from "../tree.ts";
import { usesIn } from "../uses.ts";

const PATH_LINK = /\s*(?:::\s*<[^;()]{0,200}?>\s*)?::\s*([\p{L}_][\p{L}\p{N}_]*)/uy;
const PATH_STARTS = ["Identifier", "ScopeIdentifier", "TypeIdentifier", "crate", "self", "super"];
const BINDERS = ["FunctionItem", "ClosureExpression", "MatchArm", "LetDeclaration"];
const BRANCHES = ["ForExpression", "IfExpression", "WhileExpression"];
/** Cargo makes a crate of each of these files. */
const LONE_CRATE = /\/(tests|examples|benches|bin)\/[^/]+\.rs$/;

/** Where a path leads when it is written at this node. */
type Resolver = (path: string[], node: SyntaxNode) => Address;

export const rust: Language = {
  extensions: /\.rs$/,
  moduleOf,
  hasSubmodules: true,
  hasReexports: true,
  async open(tree) {
    const crates = await libraryCrates(tree);
    return {
      async outline(file, text) {
        const source = await parseRust(text);
        const resolve = resolver(file, source, crateRootOf(file, tree), crates);
        const imports = importsIn(source, resolve);
        const uses = usesIn(source, {
          references: [...PATH_STARTS, "FieldIdentifier"],
          link: PATH_LINK,
          scopeOf,
          isLabel: (node) => isLabel(node, source),
          isMethodName: (node) =>
            node.name === "BoundIdentifier" && node.matchContext(["FunctionItem"]),
          targetsOf: (names, node) => [resolve(names, node)],
        });
        return {
          declarations: declarationsIn(source),
          aliases: [...imports.aliases, ...modulesBeside(file, source)],
          uses: [...imports.uses, ...uses, ...implementedMethods(source, resolve)],
          hasErrors: source.hasErrors,
        };
      },
    };
  },
};

function moduleOf(file: string): string {
  return file.replace(/(\/(mod|lib|main))?\.rs$/, "");
}

function declarationsIn(source: Source): Declaration[] {
  const functions = source.all("FunctionItem").flatMap((node) => {
    const owner = enclosing(node, ["Block", "ImplItem", "TraitItem"]);
    const name = node.getChild("BoundIdentifier");
    // Skip trait implementations, since the trait decides their signatures.
    if (!name?.nextSibling || owner?.name === "Block" || owner?.getChild("for")) return [];
    const visibility = (owner?.name === "TraitItem" ? owner : node).getChild("Vis");
    const qualifiers = ["async", "unsafe"].map((word) => source.textOf(node.getChild(word)));
    // `mut` before a parameter's name concerns only the body.
    const rest = source.upToBody(name.nextSibling, node, "Block").replace(/([(,]\s*)mut\s/g, "$1");
    const type = owner ? typePath(owner, source).slice(-1) : [];
    const declaration: Declaration = {
      names: [...inlineModules(node, source), ...type, source.textOf(name)],
      kind: takesSelf(node, source) ? "method" : "function",
      isPublic: visibility !== null && !visibility.getChild("self"),
      ...signature(source.upToBody(node, node, "Block"), qualifiers.join(" ") + rest),
    };
    return [declaration];
  });
  // A type has no signature, but naming it ties a file to the module's methods.
  const types = source.all("StructItem", "EnumItem", "TraitItem").map((node) => ({
    ...valueNamed([...inlineModules(node, source), ...typePath(node, source)]),
    kind: "type" as const,
  }));
  return [...functions, ...types];
}

function takesSelf(fn: SyntaxNode, source: Source): boolean {
  return /^\([^:,]*\bself\b/.test(source.textOf(fn.getChild("ParamList")));
}

/** The first type that an `impl` or a `trait` names: in `impl A for B`, the trait. */
function typePath(item: SyntaxNode, source: Source): string[] {
  const type = childrenOf(item).find(({ name }) => /TypeIdentifier$|^GenericType$/.test(name));
  return splitPath(source.textOf(type).replace(/<.*/s, ""));
}

function splitPath(text: string): string[] {
  return text.split(/[\s:]+/).filter(Boolean);
}

function inlineModules(node: SyntaxNode, source: Source): string[] {
  const item = enclosing(node, ["ModItem"]);
  if (!item) return [];
  return [...inlineModules(item, source), source.textOf(item.getChild("BoundIdentifier"))];
}

/** An implementation of a trait method counts as a caller, since a changed trait breaks it. */
function implementedMethods(source: Source, resolve: Resolver): Use[] {
  return source.all("FunctionItem").flatMap((node) => {
    const owner = enclosing(node, ["Block", "ImplItem"]);
    if (owner?.name !== "ImplItem" || !owner.getChild("for")) return [];
    const path = [...typePath(owner, source), source.textOf(node.getChild("BoundIdentifier"))];
    return [{ kind: "call", line: source.lineAt(node.from), target: resolve(path, node) }];
  });
}

function importsIn(source: Source, resolve: Resolver) {
  const aliases: Alias[] = [];
  const uses: Use[] = [];

  function add(item: SyntaxNode, prefix: string[], isPublic: boolean): void {
    const list = item.name === "UseList" ? item : item.getChild("UseList");
    const written = splitPath(source.code.slice(item.from, list?.from ?? item.to));
    if (list) {
      for (const inner of itemsOf(list).flat()) add(inner, [...prefix, ...written], isPublic);
      return;
    }
    const isRenamed = written.at(-2) === "as";
    const isFallback = written.at(-1) === "*";
    const path = [...prefix, ...(isRenamed ? written.slice(0, -2) : written)].filter(
      (name, at) => name !== "*" && (name !== "self" || at === 0),
    );
    const bound = isFallback ? [] : (isRenamed ? written : path).slice(-1);
    const target = resolve(path, item);
    aliases.push({
      names: [...inlineModules(item, source), ...bound],
      target,
      isPublic,
      isFallback,
    });
    uses.push({ kind: "import", line: source.lineAt(item.from), target });
  }

  for (const declaration of source.all("UseDeclaration")) {
    const item = declaration.getChild("use")?.nextSibling;
    if (item) add(item, [], declaration.getChild("Vis") !== null);
  }
  return { aliases, uses };
}

/** The modules of tests/a.rs lie beside it, and not in tests/a/. */
function modulesBeside(file: string, source: Source): Alias[] {
  if (!LONE_CRATE.test(file)) return [];
  return source
    .all("ModItem")
    .filter((item) => !item.getChild("DeclarationList"))
    .map((item) => source.textOf(item.getChild("BoundIdentifier")))
    .map((name) => ({
      names: [name],
      target: { module: join(dirname(file), name), names: [] },
      isPublic: false,
    }));
}

function resolver(
  file: string,
  source: Source,
  root: string,
  crates: Map<string, string>,
): Resolver {
  return (path, node) => {
    const [first = "", ...rest] = path;
    const crate = first === "crate" ? root : crates.get(first);
    if (crate && (rest.length > 0 || enclosing(node, ["UseDeclaration"]))) {
      return { module: crate, names: rest };
    }
    let here: Address = { module: moduleOf(file), names: inlineModules(node, source) };
    for (const name of path) {
      if (name === "super") here = parentOf(here);
      else if (name !== "self") here = below(here, name);
    }
    return here;
  };
}

function parentOf({ module, names }: Address): Address {
  return names.length > 0
    ? { module, names: names.slice(0, -1) }
    : { module: dirname(module), names };
}

function crateRootOf(file: string, tree: Tree): string {
  const holds = (folder: string, name: string) => tree.has(join(folder, name));
  const root = foldersUpFrom(dirname(file)).find(
    (folder) => holds(folder, "lib.rs") || holds(folder, "main.rs"),
  );
  const isBinary = /\/src\/bin\/[^/]+$/.test(file);
  return root && !isBinary ? root : moduleOf(file);
}

const cargoTable = z.optional(z.partial(z.object({ name: z.string(), path: z.string() })));
const cargoManifest = z.object({ lib: cargoTable, package: cargoTable });

function parseCargoManifest(text: string): z.infer<typeof cargoManifest> {
  try {
    return cargoManifest.parse(parseToml(text));
  } catch {
    return {}; // Cargo cannot build a crate with an invalid manifest either.
  }
}

/** The root module of each crate in the repository, by the name that code gives it. */
async function libraryCrates(tree: Tree): Promise<Map<string, string>> {
  const crates = new Map<string, string>();
  for (const [file, text] of await tree.readAll("Cargo.toml")) {
    const { lib, package: crate } = parseCargoManifest(text);
    const name = lib?.name ?? crate?.name;
    const root = join(dirname(file), lib?.path ?? "src/lib.rs");
    if (name && tree.has(root)) crates.set(name.replaceAll("-", "_"), moduleOf(root));
  }
  return crates;
}

/** The scope of a local name. Module-level items are declarations or aliases instead. */
function scopeOf(node: SyntaxNode) {
  if (node.name !== "BoundIdentifier" || enclosing(node, ["UseDeclaration"])) return undefined;
  if (node.matchContext(["FunctionItem"])) {
    return node.matchContext(["Block", "FunctionItem"]) ? enclosing(node, ["Block"]) : undefined;
  }
  const binder = enclosing(node, [...BINDERS, ...BRANCHES]);
  if (!binder) return undefined;
  if (binder.name === "LetDeclaration")
    return { from: binder.to, to: binder.parent?.to ?? binder.to };
  return BRANCHES.includes(binder.name) ? (binder.getChild("Block") ?? binder) : binder;
}

function isLabel(node: SyntaxNode, source: Source): boolean {
  // Inside a macro, fields, named arguments and nested macros all look like plain names.
  const isNamed = /^(:[^:]|![^=]|\s*=[^=>])/.test(source.code.slice(node.to, node.to + 4));
  const isField = node.name === "FieldIdentifier" && !node.matchContext(["FieldExpression"]);
  return (
    isNamed || isField || enclosing(node, ["UseDeclaration", "Vis", "Attribute"]) !== undefined
  );
}

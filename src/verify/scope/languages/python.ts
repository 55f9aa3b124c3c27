import { basename, dirname, join } from "node:path";
import type { SyntaxNode } from "@lezer/common";
import { foldersUpFrom } from "../../../system/files.ts";
import { parsePython } from "../../parse.ts";
import {
  type Alias,
  below,
  type Declaration,
  type Language,
  type Use,
  valueNamed,
} from "../language.ts";
import { childrenOf, enclosing, type Source, signature } from "../source.ts";
import type { Tree } from "../tree.ts";
import { DOTTED_LINK, usesIn } from "../uses.ts";

const DEFINITIONS = ["FunctionDefinition", "ClassDefinition"];
const FUNCTIONS = ["FunctionDefinition", "LambdaExpression"];

export const python: Language = {
  extensions: /\.pyi?$/,
  moduleOf,
  hasSubmodules: true,
  hasReexports: true,
  async open(tree) {
    const rootOf = rootFinder(tree);
    return {
      async outline(file, text) {
        const source = await parsePython(text);
        const module = moduleOf(file);
        const imports = importsIn(file, source, rootOf);
        const uses = usesIn(source, {
          references: ["VariableName", "PropertyName"],
          link: DOTTED_LINK,
          scopeOf,
          isLabel,
          isMethodName: (node) => isDefinedName(node) && node.matchContext(["FunctionDefinition"]),
          isImpliedCall: (node) => isBaseClass(node) || node.matchContext(["Decorator"]),
          targetsOf: (names) => [{ module, names }],
        });
        return {
          declarations: declarationsIn(source),
          aliases: [...imports.aliases, ...baseClasses(module, source)],
          uses: [...imports.uses, ...uses],
          hasErrors: source.hasErrors,
        };
      },
    };
  },
};

function moduleOf(file: string): string {
  return file.replace(/(\/__init__)?\.pyi?$/, "");
}

function declarationsIn(source: Source): Declaration[] {
  const listed = namesInAll(source);
  const isPublic = ([first = "", ...members]: string[]) =>
    (listed?.includes(first) ?? !first.startsWith("_")) &&
    !members.some((name) => name.startsWith("_"));

  const definitions = source.all(...DEFINITIONS).filter((node) => !enclosing(node, FUNCTIONS));
  const declarations = withoutImplementations(definitions, source).flatMap((node) => {
    const names = namesOf(node, source);
    const declared = declare(node, names, source);
    return declared ? [{ ...declared, isPublic: isPublic(declared.names) }] : [];
  });
  const variables = source
    .all("VariableName")
    .filter((node) => isAssigned(node) && !enclosing(node, DEFINITIONS));
  return [...declarations, ...variables.map((node) => valueNamed([source.textOf(node)]))];
}

function declare(node: SyntaxNode, names: string[], source: Source) {
  const decorators = decoratorsOf(node, source);
  const header = source.upToBody(node, node, "Body");
  if (node.name === "ClassDefinition") {
    const body = node.getChild("Body");
    if (/\bdef\s+__init__\b/.test(source.textOf(body))) return undefined;
    const fields = decorators.includes("dataclass") ? fieldsOf(body, source) : [];
    const parameters = `(${["self", ...fields].join(", ")})`;
    const text = fields.length > 0 ? `${header}: ${fields.join("; ")}` : header;
    return { names, kind: "constructor" as const, ...signature(text, parameters) };
  }

  const parameters = node.getChild("TypeParamList") ?? node.getChild("ParamList");
  const isProperty = decorators.some((name) => /^((cached_)?property|setter|deleter)$/.test(name));
  if (!parameters || isProperty) return undefined;
  if (names.length > 1 && names.at(-1) === "__init__") {
    const compared = source.textOf(node.getChild("ParamList"));
    return {
      names: names.slice(0, -1),
      kind: "constructor" as const,
      ...signature(header, compared),
    };
  }
  const binding = decorators.filter((name) => /^(static|class)method$/.test(name));
  const marks = binding.map((name) => `@${name} `).join("");
  const compared =
    source.textOf(node.getChild("async")) + source.upToBody(parameters, node, "Body");
  const kind = names.length > 1 ? ("method" as const) : ("function" as const);
  return { names, kind, ...signature(marks + header, marks + compared) };
}

/** Callers see the overloads, and not the function that implements them. */
function withoutImplementations(definitions: SyntaxNode[], source: Source): SyntaxNode[] {
  const nameOf = (node: SyntaxNode) => namesOf(node, source).join(".");
  const overloads = definitions.filter((node) => decoratorsOf(node, source).includes("overload"));
  const overloaded = new Set(overloads.map(nameOf));
  return definitions.filter((node) => overloads.includes(node) || !overloaded.has(nameOf(node)));
}

function namesOf(definition: SyntaxNode, source: Source): string[] {
  const owner = enclosing(definition, DEFINITIONS);
  const name = source.textOf(definition.getChild("VariableName"));
  return owner ? [...namesOf(owner, source), name] : [name];
}

function decoratorsOf(definition: SyntaxNode, source: Source): string[] {
  const decorators = definition.parent?.getChildren("Decorator") ?? [];
  return decorators.map((node) => source.textOf(node.getChildren("VariableName").at(-1)));
}

function fieldsOf(body: SyntaxNode | null, source: Source): string[] {
  const fields = childrenOf(body).filter((statement) => statement.getChild("TypeDef"));
  return fields.filter(({ name }) => name === "AssignStatement").map((node) => source.textOf(node));
}

/** The names in `__all__`, or undefined if it is missing or computed. */
function namesInAll(source: Source): string[] | undefined {
  const statements = childrenOf(source.top)
    .map((statement) => source.textOf(statement))
    .filter((text) => /^__all__\b/.test(text));
  const isSpelledOut = (text: string) => /[=(]([\s[\](),]|"\w+"|'\w+')+$/.test(text);
  if (statements.length === 0 || !statements.every(isSpelledOut)) return undefined;
  return statements.flatMap((text) => text.match(/(?<=["'])\w+(?=["'])/g) ?? []);
}

function baseClasses(module: string, source: Source): Alias[] {
  return source.all("ClassDefinition").flatMap((node) =>
    childrenOf(node.getChild("ArgList"))
      .flatMap((base) => /^[\w.]+/.exec(source.textOf(base)) ?? [])
      .map((base) => ({
        names: namesOf(node, source),
        target: { module, names: base.split(".") },
        isPublic: true,
        isFallback: true,
      })),
  );
}

function importsIn(file: string, source: Source, rootOf: RootFinder) {
  const aliases: Alias[] = [];
  const uses: Use[] = [];
  for (const statement of source.all("ImportStatement")) {
    const text = source.textOf(statement).replace(/[\s\\()]+/g, " ");
    const [, from, list = ""] = /^(?:from\b(.*?))?\bimport\b(.*)/.exec(text) ?? [];
    const isPublic = !enclosing(statement, DEFINITIONS);
    const line = source.lineAt(statement.from);

    for (const item of list.split(",")) {
      const [name, , alias] = item.trim().split(" ");
      if (!name) continue;
      const { root, module } = locate((from ?? name).replaceAll(" ", ""), file, rootOf);
      const whole = { module, names: [] };
      const target = from && name !== "*" ? below(whole, name) : whole;
      uses.push({ kind: "import", line, target });
      if (name === "*") {
        aliases.push({ names: [], target, isPublic, isFallback: true });
      } else if (from || alias) {
        aliases.push({ names: [alias ?? name], target, isPublic });
      } else {
        const [first = ""] = name.split("."); // `import a.b` binds `a`
        aliases.push({
          names: [first],
          target: { module: join(root, first), names: [] },
          isPublic,
        });
      }
    }
  }
  return { aliases, uses };
}

function locate(dotted: string, file: string, rootOf: RootFinder) {
  const name = dotted.replace(/^\.+/, "");
  const path = name.replaceAll(".", "/");
  const dots = dotted.length - name.length;
  const root = dots > 0 ? join(file, "../".repeat(dots), ".") : rootOf(path, file);
  return { root, module: join(root, path || ".") };
}

/** The folder from which an absolute import starts; empty for a library. */
type RootFinder = (path: string, importer: string) => string;

function rootFinder(tree: Tree): RootFinder {
  const files = tree.files.filter((file) => python.extensions.test(file));
  const modules = new Set(files.flatMap((file) => foldersUpFrom(moduleOf(file))));
  const packages = new Set(files.filter((file) => basename(file) === "__init__.py").map(dirname));
  const isRoot = (folder: string) => folder === tree.top || !packages.has(folder);
  const aroundPackages = [...new Set([...packages].map(dirname))].filter(isRoot);

  return (path, importer) => {
    const above = foldersUpFrom(dirname(importer)).filter((folder) => folder.startsWith(tree.top));
    const near = above.filter(isRoot).flatMap((folder) => [folder, join(folder, "src")]);
    return [...near, ...aroundPackages].find((root) => modules.has(join(root, path))) ?? "";
  };
}

/** The scope of a local name. Module-level names are declarations or aliases instead. */
function scopeOf(node: SyntaxNode): SyntaxNode | undefined {
  if (node.name !== "VariableName" || !node.parent) return undefined;
  if (isDefinedName(node)) {
    const owner = enclosing(node.parent, DEFINITIONS);
    return owner?.name === "FunctionDefinition" ? owner : undefined;
  }
  if (isLoopVariable(node) && node.parent.name !== "ForStatement") return node.parent;
  const isParameter = node.parent.name === "ParamList" && node.prevSibling?.name !== "AssignOp";
  const isNamedByAs = node.prevSibling?.name === "as" && node.parent.name !== "ImportStatement";
  const binds = isParameter || isNamedByAs || isLoopVariable(node) || isAssigned(node);
  return binds ? enclosing(node, FUNCTIONS) : undefined;
}

function isLabel(node: SyntaxNode): boolean {
  const isKeyword = node.matchContext(["ArgList"]) && node.nextSibling?.name === "AssignOp";
  const isImported = node.matchContext(["ImportStatement"]);
  return isKeyword || isImported || isDefinedName(node) || isAssigned(node);
}

function isDefinedName(node: SyntaxNode): boolean {
  return node.name === "VariableName" && DEFINITIONS.includes(node.parent?.name ?? "");
}

function isAssigned(node: SyntaxNode): boolean {
  if (!node.matchContext(["AssignStatement"])) return false;
  const lastEquals = node.parent?.getChildren("AssignOp").at(-1);
  return !lastEquals || node.from < lastEquals.from;
}

function isLoopVariable(node: SyntaxNode): boolean {
  if (!node.parent?.getChild("for")) return false;
  let before = node.prevSibling;
  while (before?.name === "," || before?.name === "VariableName") before = before.prevSibling;
  return before?.name === "for";
}

function isBaseClass(node: SyntaxNode): boolean {
  return enclosing(node, ["ArgList"])?.parent?.name === "ClassDefinition";
}

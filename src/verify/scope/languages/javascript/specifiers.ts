import { basename, dirname, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod/mini";
import { foldersUpFrom } from "../../../../system/files.ts";
import type { Tree } from "../../tree.ts";

export const EXTENSIONS = /(\.d)?\.[cm]?[jt]sx?$/;

/** Search strings for imports such as `"../"`, which reach an index file without naming it. */
const BARE_FOLDERS = ['"."', "'.'", '.."', "..'", './"', "./'"];

interface PathSettings {
  baseUrl?: string;
  /** Each pattern's targets, and the folder of the file that set them. */
  paths?: { targets: Record<string, string[]>; folder: string };
}

export function moduleOf(file: string): string {
  return file.replace(EXTENSIONS, "").replace(/(\/index)?\/?$/, "");
}

/**
 * Resolves import specifiers to modules. Resolver libraries need files on disk, but this reads a
 * git snapshot and must also resolve to deleted files.
 */
export class Specifiers {
  private readonly modules: Set<string>;
  private readonly settingsByFolder = new Map<string, PathSettings>();
  private readonly packages = new Map<string, { folder: string; main: string }>();

  static async open(tree: Tree): Promise<Specifiers> {
    const specifiers = new Specifiers(tree);
    for (const file of tree.files.filter((each) => /\/[jt]sconfig\.json$/.test(each))) {
      specifiers.settingsByFolder.set(dirname(file), await pathSettings(file, tree));
    }
    const manifest = z.object({ name: z.string(), main: z.catch(z.string(), ".") });
    for (const [file, text] of await tree.readAll("package.json")) {
      const { data } = manifest.safeParse(parse(text));
      if (data) specifiers.packages.set(data.name, { folder: dirname(file), main: data.main });
    }
    return specifiers;
  }

  private constructor(tree: Tree) {
    this.modules = new Set(tree.files.filter((file) => EXTENSIONS.test(file)).map(moduleOf));
  }

  resolve(specifier: string, importer: string): string {
    const paths = specifier.startsWith(".")
      ? this.withMain(resolve(dirname(importer), specifier))
      : [...this.mapped(specifier, importer), ...this.inPackages(specifier)];
    return paths.map(moduleOf).find((module) => this.modules.has(module)) ?? specifier;
  }

  wordsFor(module: string): string[] {
    const around = [...this.packages].filter(([, { folder }]) => module.startsWith(folder));
    return [basename(module), "index", ...BARE_FOLDERS, ...around.map(([name]) => name)];
  }

  /** Resolves through the `paths` and `baseUrl` of the nearest tsconfig.json. */
  private mapped(specifier: string, importer: string): string[] {
    const folder = foldersUpFrom(importer).find((above) => this.settingsByFolder.has(above));
    const { baseUrl, paths } = this.settingsByFolder.get(folder ?? "") ?? {};
    const mapped = Object.entries(paths?.targets ?? {}).flatMap(([pattern, targets]) => {
      const filling = starIn(pattern, specifier);
      if (filling === undefined) return [];
      const base = baseUrl ?? paths?.folder ?? "";
      return targets.map((target) => join(base, target.split("*").join(filling)));
    });
    return baseUrl ? [...mapped, join(baseUrl, specifier)] : mapped;
  }

  private inPackages(specifier: string): string[] {
    const [, name = "", inner = ""] = /^((?:@[^/]+\/)?[^/]+)(.*)/.exec(specifier) ?? [];
    const folder = this.packages.get(name)?.folder;
    if (!folder) return [];
    return inner ? [join(folder, inner), join(folder, "src", inner)] : this.withMain(folder);
  }

  /** `main` often names a built file, which is not in the snapshot, so src/ is tried too. */
  private withMain(path: string): string[] {
    const main = [...this.packages.values()].find(({ folder }) => folder === path)?.main;
    return main ? [join(path, main), path, join(path, "src")] : [path];
  }
}

/** What the pattern's `*` stands for; undefined if the pattern does not match. */
function starIn(pattern: string, specifier: string): string | undefined {
  const [start = "", end] = pattern.split("*");
  if (end === undefined) return pattern === specifier ? "" : undefined;
  if (!specifier.startsWith(start) || !specifier.endsWith(end)) return undefined;
  return specifier.slice(start.length, specifier.length - end.length);
}

async function pathSettings(file: string, tree: Tree, seen: string[] = []): Promise<PathSettings> {
  const options = z.object({
    baseUrl: z.optional(z.string()),
    paths: z.optional(z.record(z.string(), z.array(z.string()))),
  });
  const config = z.object({
    extends: z.optional(z.union([z.string(), z.array(z.string())])),
    compilerOptions: z.optional(options),
  });
  const { data } = config.safeParse(parse((await tree.read(file)) ?? ""));
  if (!data || seen.includes(file)) return {};

  const folder = dirname(file);
  const settings: PathSettings = {};
  for (const base of [data.extends ?? []].flat()) {
    const baseFile = join(folder, base.endsWith(".json") ? base : `${base}.json`);
    Object.assign(settings, await pathSettings(baseFile, tree, [...seen, file]));
  }
  const { baseUrl, paths } = data.compilerOptions ?? {};
  if (baseUrl) settings.baseUrl = join(folder, baseUrl);
  if (paths) settings.paths = { targets: paths, folder };
  return settings;
}

import { join, relative } from "node:path";
import fastGlob from "fast-glob";
import { isOwnPath } from "../store/project.ts";
import { expandPatterns } from "../system/globs.ts";
import { TOOL_CACHES } from "../workspace/change.ts";

const OWN_FOLDERS = /^(tracks|\.loop|\.learnings)(\/|$)/;

/**
 * Returns the absolute paths of matching files and folders. Dependencies, caches and trackloop's
 * own files match only if a pattern names them.
 */
export function filesMatching(root: string, patterns: string[]): string[] {
  const project = { tracksFolder: join(root, "tracks") };
  const expanded = expandPatterns(patterns);
  const exceptions = expanded.filter((pattern) => pattern.startsWith("!"));

  return expanded
    .filter((pattern) => !exceptions.includes(pattern))
    .flatMap((pattern) => {
      const unnamed = [...TOOL_CACHES, "node_modules", ".git"].filter(
        (name) => !pattern.includes(name),
      );
      const ignore = unnamed.flatMap((name) => [`**/${name}`, `**/${name}/**`]);
      const options = {
        cwd: root,
        dot: true,
        onlyFiles: false,
        followSymbolicLinks: false,
        suppressErrors: true,
        ignore,
      };
      // The pattern may also be a plain path with brackets in it, such as app/[id]/page.tsx.
      const literal =
        fastGlob.escapePath(pattern.replace(/\/\*\*$/, "")) +
        (pattern.endsWith("/**") ? "/**" : "");
      return fastGlob
        .sync([pattern, literal, ...exceptions], { ...options, absolute: true })
        .filter((file) => OWN_FOLDERS.test(pattern) || !isOwnPath(project, relative(root, file)));
    });
}

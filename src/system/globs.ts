import picomatch from "picomatch";

/** People write "test/", "./test" or "/test" and mean all that is in it, as in a .gitignore. */
export function expandPatterns(patterns: string[]): string[] {
  return patterns.flatMap((pattern) => {
    const plain = pattern
      .replace(/\\(?=[\w*.])/g, "/")
      .replace(/^(!?)\.?\//, "$1")
      .replace(/\/+$/, "");
    return plain.endsWith("**") ? [plain] : [plain, `${plain}/**`];
  });
}

/** Tests a relative path against the patterns; those that start with "!" make exceptions. */
export function matcher(patterns: string[]): (path: string) => boolean {
  const expanded = expandPatterns(patterns);
  const wanted = expanded.filter((pattern) => !pattern.startsWith("!"));
  const ignore = expanded.filter((pattern) => pattern.startsWith("!")).map((not) => not.slice(1));
  const matches = picomatch(wanted, { dot: true, ignore });
  // picomatch has a second parameter, which `filter` would fill with an index.
  return (path) => matches(path);
}

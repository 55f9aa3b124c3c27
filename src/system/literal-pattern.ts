/** Escapes text for use in a regular expression. `RegExp.escape` needs Node 24. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

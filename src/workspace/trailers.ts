/** The values of a commit message's "Name: value" lines, in order. */
export function trailersIn(message: string, name: string): string[] {
  return message.match(new RegExp(`(?<=^${name}: ).+`, "gm")) ?? [];
}

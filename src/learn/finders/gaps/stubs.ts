import { hashOf } from "../../../system/hash.ts";
import { oneLine } from "../../../system/text.ts";
import type { Find, Finder } from "../finder.ts";
import { isComment, isGenerated, linesOf, sourceFiles } from "./evidence/code.ts";
import { CONFIDENCE, WEIGHT } from "./scores.ts";

const STUB =
  /\b(?:throw|raise|panic)\b.{0,40}?(?:not[ _]?(?:yet )?implemented|unimplemented|["'`]TODO\b)|\b(?:todo|unimplemented)!\(|^\s*(?:fun .*= )?TODO\(.*\)\s*$/gi;
const NOTE = /(?:\/\/|\/\*|^\s*\*|#|<!--)[\s*/]*(TODO|FIXME)\b(?:\([^)]*\))?[:\s-]*(?=(.*))/g;
const DEFINITION =
  /\b(?:function\*?|def|fn|fun|func(?: \([^)]*\))?) (?:self\.)?(\w+)|\b(\w+) = (?:async )?(?:\([^)]*\)|\w+)(?::[^=]+)? =>|^\s*(?:[\w<>[\]]+ )*(?!(?:if|for|while|switch|catch)\b)(\w+)\([^)]*\)[^;()]*\{/;
/** Signs that "not implemented" is deliberate: one unsupported case, or an abstract method. */
const ON_PURPOSE =
  /\b(if|else|elif|unless|case|default|except|catch)\b|abstract|subclass|overrid|_ =>/i;

/** Finds "not implemented" stubs, followed by TODO and FIXME comments. */
export const stubs: Finder = {
  name: "stubs",
  targetMs: 10_000,
  limitMs: 60_000,
  async *find(search) {
    const definitions = new Map<string, number>();
    const found: { method: string | undefined; find: Find }[] = [];
    const notes: Find[] = [];

    for await (const file of sourceFiles(search)) {
      if (isGenerated(file)) continue;
      const lines = linesOf(file);
      let inside: { name: string; isMethod: boolean } | undefined;
      for (const [at, line] of lines.entries()) {
        const name = DEFINITION.exec(line)?.slice(1).find(Boolean);
        if (name) {
          inside = { name, isMethod: /^\s/.test(line) };
          definitions.set(name, (definitions.get(name) ?? 0) + 1);
        }
        const note = outsideStrings(NOTE, line);
        if (isStub(lines, at)) {
          const method = inside?.isMethod ? inside.name : undefined;
          found.push({ method, find: stubFind(file.path, at + 1, inside?.name, line) });
        } else if (note) notes.push(...noteFinds(file.path, at + 1, note));
      }
    }
    // A method that is also defined elsewhere is a base class's placeholder.
    yield* found
      .filter(({ method }) => !method || definitions.get(method) === 1)
      .map(({ find }) => find);
    yield* notes.sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0));
  },
};

function outsideStrings(pattern: RegExp, line: string): RegExpExecArray | undefined {
  return [...line.matchAll(pattern)].find(({ index }) => {
    const before = line.slice(0, index).replace(/(["'`])(?:\\.|[^\\])*?\1/g, "");
    return !/["'`]/.test(before);
  });
}

function isStub(lines: string[], at: number): boolean {
  const line = lines[at] ?? "";
  if (isComment(line) || !outsideStrings(STUB, line)) return false;
  const nearby = lines.slice(Math.max(at - 2, 0), at + 1).filter((near) => !isComment(near));
  return !ON_PURPOSE.test(nearby.join("\n").replace("export default", ""));
}

function stubFind(path: string, line: number, name: string | undefined, code: string): Find {
  return {
    key: `stub:${path}:${name ?? ""}`,
    title: `Implement ${name ?? "the stub"} in ${path}`,
    detail: `It is a stub: ${code.trim()}`,
    where: [`${path}:${line}`],
    isOutside: false,
    weight: WEIGHT.usersHitIt,
    confidence: CONFIDENCE.strong, // the stub certainly exists, but may be unused
  };
}

/** A bare TODO says too little to be a task. */
function noteFinds(path: string, line: number, [, marker, rest = ""]: RegExpExecArray): Find[] {
  const text = rest.replace(/\s*(\*\/|-->).*$/, "").trim();
  if (!text) return [];
  return [
    {
      key: `todo:${path}:${hashOf(text)}`,
      title: `Resolve the ${marker} in ${path}: ${oneLine(text, 100)}`,
      detail: `${marker}: ${text}`,
      where: [`${path}:${line}`],
      isOutside: false,
      weight: marker === "FIXME" ? WEIGHT.fragile : WEIGHT.polish,
      confidence: CONFIDENCE.seen,
    },
  ];
}

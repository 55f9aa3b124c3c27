// What a step's `owns` patterns mean, and whether two of them can match the same file, existing or
// not. Glob libraries match a pattern against a path, but none intersects two patterns.
import braces from "braces";
import picomatch from "picomatch";

/** Plain patterns, with no braces, that together match what this one owns. */
export function ownedPatterns(written: string): string[] {
  return braces(written.replace(/^\.\//, ""), { expand: true, keepEscaping: true }).flatMap(
    (pattern) => {
      // A folder owns what is in it. A plain name with no extension may be a folder or a file.
      if (pattern.endsWith("/")) return `${pattern}**/*`;
      if (/(^|\/)\*\*$/.test(pattern)) return `${pattern}/*`;
      const mayBeFolder = !picomatch.scan(pattern).isGlob && !/[^/]\.[^/]*$/.test(pattern);
      return mayBeFolder ? [pattern, `${pattern}/**/*`] : pattern;
    },
  );
}

/** Tests whether a path is among those that these patterns own. */
export function ownerTest(owns: string[]): (path: string) => boolean {
  const matches = picomatch(owns.flatMap(ownedPatterns), { dot: true });
  return (path) => matches(path);
}

/** A path that both patterns match; undefined if there can be none. */
export function sharedPath(first: string, second: string): string | undefined {
  for (const a of ownedPatterns(first)) {
    for (const b of ownedPatterns(second)) {
      const shared = shortestShared(stepsOfPath(a), stepsOfPath(b), NAMES);
      if (shared) return shared.join("/");
    }
  }
  return undefined;
}

// Two patterns are intersected at two levels: a path is a sequence of names, and a name is a
// sequence of characters. The same search serves both levels.

interface PatternStep<Atom> {
  atom: Atom;
  /** It may match any number of times, as `*` and `**` do. */
  repeats: boolean;
}

interface Level<Atom> {
  /** Texts that both atoms match. */
  shared(a: Atom, b: Atom): string[];
  /** Groups the texts matched so far into a few classes. Only the class "valid" is a result. */
  classOf(texts: string[]): string;
}

/** A breadth-first search over pairs of positions in the two patterns. */
function shortestShared<Atom>(
  a: PatternStep<Atom>[],
  b: PatternStep<Atom>[],
  level: Level<Atom>,
): string[] | undefined {
  const queue = [{ i: 0, j: 0, texts: [] as string[] }];
  const seen = new Set<string>();
  for (const { i, j, texts } of queue) {
    const key = `${i} ${j} ${level.classOf(texts)}`;
    if (seen.has(key)) continue;
    seen.add(key);
    const [left, right] = [a[i], b[j]];
    if (!left && !right && level.classOf(texts) === "valid") return texts;

    if (left?.repeats) queue.push({ i: i + 1, j, texts });
    if (right?.repeats) queue.push({ i, j: j + 1, texts });
    if (!left || !right) continue;
    const next = { i: left.repeats ? i : i + 1, j: right.repeats ? j : j + 1 };
    for (const text of level.shared(left.atom, right.atom)) {
      queue.push({ ...next, texts: [...texts, text] });
    }
  }
  return undefined;
}

interface CharacterSet {
  has(character: string): boolean;
  /** The ends of the set's ranges. If two sets overlap, they share one of these characters. */
  edges: string[];
}

const ANY: CharacterSet = { has: () => true, edges: ["x"] };

const CHARACTERS: Level<CharacterSet> = {
  shared(a, b) {
    const common = [...a.edges, ...b.edges, "x", "."].filter(
      (character) => character !== "/" && a.has(character) && b.has(character),
    );
    // A dot is tried separately, since "." and ".." are not file names.
    return [
      common.find((character) => character !== "."),
      common.find((character) => character === "."),
    ].filter((each) => each !== undefined);
  },
  classOf: (texts) => (/^\.{0,2}$/.test(texts.join("")) ? texts.join("") : "valid"),
};

const NAMES: Level<string> = {
  shared(a, b) {
    const name = shortestShared(stepsOfName(a), stepsOfName(b), CHARACTERS);
    return name ? [name.join("")] : [];
  },
  classOf: (texts) => (texts.length > 0 ? "valid" : "empty"),
};

function stepsOfPath(pattern: string): PatternStep<string>[] {
  return pattern
    .split("/")
    .filter(Boolean)
    .map((name) => (name === "**" ? { atom: "*", repeats: true } : { atom: name, repeats: false }));
}

/**
 * An extended glob such as `@(a|b)` is treated as `*`. That may report an overlap, but misses none.
 */
const NAME_TOKEN = /[?*+@!]\(.*\)|\[[^\]]+\]|\\?./gsu;

function stepsOfName(name: string): PatternStep<CharacterSet>[] {
  return (name.match(NAME_TOKEN) ?? []).map((token) => {
    if (token === "*" || /^.\(.*\)$/s.test(token)) return { atom: ANY, repeats: true };
    if (token === "?") return { atom: ANY, repeats: false };
    if (/^\[.+\]$/s.test(token)) {
      return { atom: characterClass(token.slice(1, -1)), repeats: false };
    }
    const character = token.replace(/^\\(?=.)/s, "");
    return { atom: { has: (other) => other === character, edges: [character] }, repeats: false };
  });
}

function characterClass(body: string): CharacterSet {
  const isNegated = body.startsWith("^");
  const ranges = [...body.slice(isNegated ? 1 : 0).matchAll(/(.)(?:-(.))?/gsu)].map(
    ([, from = "", to = from]) => ({ from, to }),
  );
  const beside = (character: string, by: number): string =>
    String.fromCodePoint(Math.max(1, (character.codePointAt(0) ?? 0) + by));
  return {
    has: (character) =>
      ranges.some(({ from, to }) => from <= character && character <= to) !== isNegated,
    edges: ranges.flatMap(({ from, to }) =>
      isNegated ? [beside(to, 1), beside(from, -1)] : [from, to],
    ),
  };
}

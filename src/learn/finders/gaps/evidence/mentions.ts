// Extracts the pages, endpoints and components that a Markdown text names, skipping doubtful ones.

import { outlineOf } from "../../../../backlog/syntax/markdown.ts";

export interface Mention {
  kind: "page" | "endpoint" | "component";
  /** A path, or a component's name. */
  name: string;
  method?: string | undefined;
  line: number;
}

type Named = Omit<Mention, "line">;

const PATH = String.raw`\/(?!\/)(?:[\p{L}\p{N}_.:~/\[\]{}-]|<[\w:-]+>)*`;
const METHOD = "(?:GET|POST|PUT|PATCH|DELETE)";
const WITH_METHODS = new RegExp(
  String.raw`\b(${METHOD}(?:\s?[,/|]\s?${METHOD})*)[\x60*]*[\s|]+[\x60*]*(${PATH})`,
  "gu",
);
const LONE_PATH = new RegExp(String.raw`(?<=^|[\s\x60*"|]|(?<!\])\()${PATH}`, "gu");
const FILE_PATH =
  /^\/(etc|usr|var|tmp|opt|bin|dev|proc|mnt|srv|src|path|Users|home\/\w+)(\/|$)|\.(?!html?$)\w+$/;

const NOT_WANTED_SECTION =
  /out of scope|non-?goals?|not in scope|future|later|ideas|deprecated|removed|change ?log|third.party|external|upstream/i;
const NOT_WANTED_LINE =
  /~~|\b(no longer|deprecated|removed|renamed?|replaced|formerly|out of scope|not yet|(do|must|will|should) not|there is no|e\.g\.|for example|such as|404s)(?!\w)|^\W*(x\W+)?(remove|drop)\b.*\b(page|route|endpoint|component)/i;
const ABOUT_ANOTHER_SERVICE = /https?:\/\/(?!localhost|127\.)|\b[A-Z]\w+'s (\w+ )?API\b/;

/** The markup that starts a list item, a table row or a heading. */
const LEAD = /^\s*(?:[-*+|#]+|\d+[.)])\s*(?:\[.\]\s*)?[*`]*$/;
const LONGEST_LINE = 4000;

export function mentionsIn(markdown: string): Mention[] {
  const { lines, headings, codeLines } = outlineOf(markdown);
  const headingAt = new Map(headings.map((heading) => [heading.line, heading]));
  let above: typeof headings = [];

  return lines.flatMap((text, at) => {
    const heading = headingAt.get(at);
    if (heading) above = [...above.filter(({ depth }) => depth < heading.depth), heading];
    const sections = above.filter(({ depth }, level) => depth > 1 || level > 0);
    if (sections.some((section) => NOT_WANTED_SECTION.test(section.text))) return [];
    if (text.length > LONGEST_LINE || NOT_WANTED_LINE.test(text)) return [];

    const section = above.findLast(({ line }) => line !== at)?.text ?? "";
    const named = codeLines.has(at)
      ? withMethods(text)
      : [...withMethods(text), ...lonePaths(text, section), ...componentsIn(text, section)];
    return named.map((mention) => ({ ...mention, line: at + 1 }));
  });
}

function trimmed(path: string): string {
  return path.replace(/(?<=.)[.:/]+$/, "");
}

function withMethods(text: string): Named[] {
  if (ABOUT_ANOTHER_SERVICE.test(text)) return [];
  return [...text.matchAll(WITH_METHODS)].flatMap(([, methods = "", path = ""]) =>
    methods
      .split(/\W+/)
      .map((method): Named => ({ kind: "endpoint", method, name: trimmed(path) })),
  );
}

/** A path could be a file or a chat command, so the words around it must say what it is. */
function lonePaths(text: string, section: string): Named[] {
  if (ABOUT_ANOTHER_SERVICE.test(text) || text.search(WITH_METHODS) >= 0) return [];
  return [...text.matchAll(LONE_PATH)].flatMap(({ 0: path, index }): Named[] => {
    const name = trimmed(path);
    const [before, after] = [text.slice(0, index), text.slice(index + path.length)];
    if (FILE_PATH.test(name) || (name === "/" && !before.endsWith("`"))) return [];
    if (/^\*(?!\*)/.test(after)) return []; // a pattern, such as /admin/*

    const isListed = LEAD.test(before) || /^\s*\|/.test(before);
    const isCalled = (nouns: string): boolean =>
      new RegExp(String.raw`\b(${nouns})\W+((is|lives|at|on|under)\W+)*$`, "i").test(before) ||
      new RegExp(String.raw`^[\x60*) ]+(${nouns})\b`, "i").test(after) ||
      (isListed && new RegExp(String.raw`\b(${nouns})s?\b`, "i").test(section));
    const isPage = isCalled("page|route|screen|sitemap");
    if (isCalled("endpoint") || (isPage && name.startsWith("/api/"))) {
      return [{ kind: "endpoint", name }];
    }
    return isPage ? [{ kind: "page", name }] : [];
  });
}

const NAME = "([A-Z][a-z][A-Za-z0-9]*)";
const MULTI_WORD_NAME = "([A-Z][a-z0-9]+[A-Z][a-z][A-Za-z0-9]*)";
const AS_COMPONENT = [
  String.raw`\x60<${NAME}(?: [^\x60]*)?\/>\x60`,
  String.raw`\x60<?${NAME}>?\x60\**\s+component\b`,
  String.raw`\b[Cc]omponent:?\s+\**\x60<?${NAME}>?\x60`,
  String.raw`\b${MULTI_WORD_NAME}\**\s+component\b`,
].map((source) => new RegExp(source, "g"));
const IN_CODE_SPAN = new RegExp(String.raw`\x60<?${NAME}>?\x60`);

function componentsIn(text: string, section: string): Named[] {
  const names = AS_COMPONENT.flatMap((pattern) => [...text.matchAll(pattern)]);
  const first = /\bcomponents\b/i.test(section) ? IN_CODE_SPAN.exec(text) : null;
  if (first && LEAD.test(text.slice(0, first.index))) names.push(first);
  return names.map(([, name = ""]) => ({ kind: "component", name }));
}

// Finds the routes that code declares, by patterns for the common frameworks. In doubt it assumes
// that a route exists: that may hide a gap, but the opposite error would create a false task.

import { isComment, linesOf, type SourceFile } from "./code.ts";

export interface Route {
  segments: string[];
  /** Undefined if the route takes any method, or is unclear. Such a route may also be a prefix. */
  method?: string | undefined;
  /** True if the route certainly starts at the app's root. Others may be mounted under a prefix. */
  isAbsolute?: boolean;
  where: string;
}

const ANY = ":";
const REST = "*";

/** Splits a path, and normalises each framework's parameter syntax to `ANY` or `REST`. */
function segmentsOf(path: string): string[] {
  return path
    .replace(/^\^|\$$/g, "")
    .split("/")
    .filter(Boolean)
    .map((segment) => {
      if (/^\*|^\[+\.\.\.|^<path:|^\$$|(\*|\.\.\.|:path)\}$/.test(segment)) return REST;
      return /[:{<[($]/.test(segment) ? ANY : segment.toLowerCase().replace(/\.html?$/, "");
    });
}

/** True for `/users/:id`, and for an example of it such as `/users/42`. */
export function hasParameter(path: string): boolean {
  return segmentsOf(path).some(standsForValue);
}

function standsForValue(segment: string): boolean {
  return segment === ANY || /^(\d+|[\da-f-]{16,})$/.test(segment);
}

const PAGE_FILE =
  /(?:^|\/)(?:(?:app|routes)\/(?<folder>.*?)\/?(?:\+?page|route|\+server)\.\w+|(?:pages|routes|server(?=\/api\/))\/(?<file>.+)\.(?:[jt]sx?|vue|svelte|astro|mdx?|cshtml)|(?<api>api\/.+)\.(?:[jt]s|py|php))$/i;
const STATIC_FILE = /^(?:.*\b(?:public|static|www|site|content|docs)\/)?(.+)\.(?:html?|php|mdx?)$/;

/** File-based routes: Next.js, Nuxt, SvelteKit, Astro, Remix and static files. */
export function routesOfPath(path: string): Route[] {
  const groups = PAGE_FILE.exec(path)?.groups;
  const name = groups?.folder ?? groups?.file ?? groups?.api ?? STATIC_FILE.exec(path)?.[1];
  if (name === undefined) return [];
  const [, stem = "", method] = /^(.*?)(?:\.(get|post|put|patch|delete))?$/s.exec(name) ?? [];
  const route = stem
    .split(/\/|(?<!\.|\[)\.(?!\.)/)
    .filter((part) => !/^(index$|\(.*\)$|[_@])/i.test(part))
    .join("/");
  return [
    { segments: segmentsOf(route), method: method?.toUpperCase(), isAbsolute: true, where: path },
  ];
}

const STRING = /(["'`])(?:(GET|POST|PUT|PATCH|DELETE) )?([^\s"'`]*)\1/g;
const VERB = /(?:\b|Map|Http)(get|post|put|patch|delete)(?:Mapping)?[( ]\s*(?:\w+\s*=\s*)?$/i;
/** Code after which a string is a route, even without a leading slash. */
const ROUTING =
  /(?:\b(?:(?:re_)?path|url|route|prefix|register|Controller|\w+Mapping|setGlobalPrefix)|[@[](?:Http)?(?:Get|Post|Put|Patch|Delete)|Route::\w+|^\s*(?:get|post|put|patch|delete|scope)(?= ))\s*[(:= ]\s*r?$/i;
/** Code after which a path is a link or a request, not a route. */
const VISITING =
  /(?:\b(?:href|to|action|src)\s*[=:]\s*\{?|\b(?:fetch|navigate|redirect|push|goto|useSWR|(?:axios|http|client|requests|\$)\.\w+)\(|\bawait [\w.]+\()\s*$/i;
const RESOURCE = /\b(?:resources?|apiResource|namespace|router\.register)[ (]r?[:"']([\w-]+)/;
const BARE_VERB = /[@[](?:Http)?(Get|Post|Put|Patch|Delete)(?:Mapping\s*$|\(\)|\])/;

/** Routes in code: Express, React and Vue routers, Flask, FastAPI, Django, Rails, Spring and Go. */
export function routesInCode(file: SourceFile): Route[] {
  const lines = linesOf(file);
  const controller = /(\w+)Controller\.cs$/.exec(file.path)?.[1] ?? ANY;

  return lines.flatMap((line, at): Route[] => {
    if (isComment(line)) return [];
    const where = `${file.path}:${at + 1}`;
    const resource = RESOURCE.exec(line)?.[1];
    if (resource) return [[resource], [resource, REST]].map((segments) => ({ segments, where }));
    const bareVerb = BARE_VERB.exec(line)?.[1];
    if (bareVerb) return [{ segments: [], method: bareVerb.toUpperCase(), where }];

    return [...line.matchAll(STRING)].flatMap(({ 2: method, 3: path = "", index }) => {
      // A formatter puts the arguments of a long call on lines of their own.
      const before = line.slice(0, index).trim() ? line.slice(0, index) : (lines[at - 1] ?? "");
      const lead = before.slice(-80);
      const isRoute = /^\^?\/(?!\/)/.test(path) ? !VISITING.test(lead) : ROUTING.test(lead);
      if (!isRoute) return [];
      const segments = segmentsOf(path.replace("[controller]", controller));
      return { segments, method: method ?? VERB.exec(lead)?.[1]?.toUpperCase(), where };
    });
  });
}

export function routeFor(routes: Route[], path: string, method?: string): Route | undefined {
  const wanted = segmentsOf(path);
  const prefixes = new Set(routes.flatMap((route) => (route.method ? [] : route.segments)));
  const unknownAt = wanted.findIndex((segment) => !prefixes.has(segment));
  const longestPrefix = unknownAt < 0 ? wanted.length : unknownAt;

  const suitable = routes.filter((route) => !method || !route.method || route.method === method);
  for (let prefix = 0; prefix <= longestPrefix; prefix++) {
    const found = suitable.find(
      (route) => !(route.isAbsolute && prefix > 0) && fits(route, wanted.slice(prefix)),
    );
    if (found) return found;
  }
  return undefined;
}

function fits({ segments, isAbsolute }: Route, wanted: string[]): boolean {
  // Otherwise a catch-all route, or `/:id` under some prefix, would match every page.
  const isOpen = segments[0] === REST || segments[0] === ANY;
  if (isOpen && !isAbsolute && !standsForValue(wanted[0] ?? "")) return false;
  const rest = segments.indexOf(REST);
  if (rest < 0 ? segments.length !== wanted.length : wanted.length < rest) return false;
  return segments
    .slice(0, rest < 0 ? undefined : rest)
    .every((segment, at) => segment === ANY || segment === wanted[at]);
}

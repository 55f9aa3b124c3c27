// Checks that the spec's pages and endpoints are served. The running app's answer decides, and the
// routes in the code are the fallback.

import type { Answer } from "../../../../verify/app.ts";
import type { Find, Search } from "../../finder.ts";
import { CONFIDENCE, WEIGHT } from "../scores.ts";
import { projectFiles, sourceFiles } from "./code.ts";
import {
  hasParameter,
  type Route,
  routeFor,
  routesInCode,
  routesOfPath,
} from "./declared-routes.ts";
import { askApp, whyAppIsDown } from "./live-app.ts";
import { labelOf, type SpecItem, specItems } from "./spec.ts";

export interface Wording {
  missing(label: string): string;
  broken(label: string): string;
}

interface Evidence {
  route: Route | undefined;
  /** True if any routes were recognised in the project. */
  hasRoutes: boolean;
  answer: Answer | undefined;
  /** The app's status for a path that cannot exist. Some answer 200 or 401 to anything. */
  fallback: number | undefined;
}

interface Gap {
  fault: keyof Wording;
  confidence: number;
  detail: string;
}

/** Paths that are never requested, because some apps change data on a GET. */
const HAS_SIDE_EFFECTS =
  /(^|[^a-z])(log-?out|sign-?out|delete|destroy|remove|reset|purge|clear|drop|cancel|unsubscribe|shutdown|restart|seed|migrate|send|trigger|run|sync|toggle|cron)/i;

export async function* findUnserved(
  search: Search,
  kind: "page" | "endpoint",
  wording: Wording,
): AsyncIterable<Find> {
  const allWanted = specItems(search, kind);
  if (allWanted.length === 0) return;
  const routes = await routesOf(search);
  const hasRoutes = routes.some(({ where, method }) => method || !/\.mdx?$/.test(where));
  const down = await whyAppIsDown(search);
  const isLive = search.settings.discovery?.app !== undefined && !down;
  const accept = kind === "page" ? "text/html,*/*" : "application/json,*/*";
  const fallback = isLive ? await askApp(search, "/trackloop-no-such-path", accept) : undefined;

  for (const wanted of allWanted) {
    const route = routeFor(routes, wanted.name, kind === "page" ? "GET" : wanted.method);
    const answer =
      isLive && isSafeToRequest(wanted) ? await askApp(search, wanted.name, accept) : undefined;
    const gap = gapIn({ route, hasRoutes, answer, fallback: fallback?.status });
    if (!gap || (gap.fault === "missing" && wanted.isPlanned)) continue;
    yield {
      key: `${kind}:${labelOf(wanted)}`,
      title: wording[gap.fault](labelOf(wanted)),
      detail: `The spec names the ${kind} ${labelOf(wanted)}, but ${gap.detail}.`,
      where: [...(route ? [route.where] : []), ...wanted.where],
      isOutside: false,
      weight: wanted.name === "/" ? WEIGHT.blocksAllUse : WEIGHT.usersHitIt,
      confidence: gap.confidence,
    };
  }
  if (down) throw down; // the report then says that only the code was seen
}

async function routesOf(search: Search): Promise<Route[]> {
  const routes = (await projectFiles(search)).flatMap(routesOfPath);
  for await (const file of sourceFiles(search)) routes.push(...routesInCode(file));
  return routes;
}

function isSafeToRequest({ kind, method, name }: SpecItem): boolean {
  return (
    (kind === "page" || method === "GET") && !hasParameter(name) && !HAS_SIDE_EFFECTS.test(name)
  );
}

function gapIn({ route, hasRoutes, answer, fallback }: Evidence): Gap | undefined {
  if (answer) {
    const { status, detail } = answer;
    if (status === undefined) return { fault: "broken", confidence: CONFIDENCE.plausible, detail };
    if (status >= 500) return { fault: "broken", confidence: CONFIDENCE.seen, detail };
    if (status === 404) {
      // If the code declares the route, it may be served on another port.
      return route
        ? { fault: "broken", confidence: CONFIDENCE.plausible, detail }
        : { fault: "missing", confidence: CONFIDENCE.seen, detail };
    }
    if (status !== fallback) return undefined;
  }
  if (route || !hasRoutes) return undefined;
  return {
    fault: "missing",
    confidence: CONFIDENCE.strong,
    detail: "no route in the code fits it",
  };
}

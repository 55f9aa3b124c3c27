import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import * as z from "zod/mini";
import { recallSecrets } from "../../store/known-secrets.ts";
import type { Project } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { actionSchema, perform } from "../actions.ts";
import { loadPage } from "../page.ts";
import { allChanges } from "../views/changes.ts";
import { learningView } from "../views/learning.ts";
import type { ProjectReader } from "../views/project-reader.ts";
import { recordView } from "../views/record.ts";
import { problemOf, servedJson } from "../views/response.ts";
import { taskView } from "../views/tasks.ts";
import { trackView } from "../views/track.ts";
import { type PageData, type Query, queryString, type Views } from "../views/types.ts";
import { HttpError, readJsonBody, refuseForeign, requireToken } from "./access.ts";
import { streamLive } from "./live.ts";
import { Projects } from "./projects.ts";

export interface RouteOptions {
  project: Project;
  closedLoopStatus: () => object;
  /** The registered projects, which may include `project`. */
  projects: () => Project[];
}

const track = z.string().check(z.minLength(1));
const page = z._default(z.pipe(z.coerce.number(), z.int().check(z.gte(1))), 1);

const querySchema: z.ZodMiniType<Query> = z.discriminatedUnion("view", [
  z.object({ view: z.enum(["overview", "learning", "projects"]) }),
  z.object({ view: z.literal("track"), track, page }),
  z.object({ view: z.literal("changes"), track }),
  z.object({ view: z.literal("task"), track, task: z.string() }),
  z.object({ view: z.literal("record"), track, record: z.string() }),
]);

const OVERVIEW = queryString({ view: "overview" });

const HEADERS = {
  "cache-control": "no-store",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/**
 * No route takes a file path or serves a raw file. Five fixed routes need only a switch, so there
 * is no router library.
 */
export function routes(options: RouteOptions, token: string): RequestListener {
  const projects = new Projects(options.project, options.projects);
  const dashboard = loadPage("live");
  const sendPage = (
    response: ServerResponse,
    status: number,
    answers: PageData["answers"],
  ): void => {
    const headers = {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": `${dashboard.policy}; frame-ancestors 'none'`,
    };
    response.writeHead(status, headers).end(dashboard.html(answers));
  };
  const route = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    refuseForeign(request);
    const url = new URL(`http://localhost${request.url?.startsWith("/") ? request.url : "/?"}`);
    const name = `${request.method} ${url.pathname}`;
    if (name === "GET /api/closed-loop/status") {
      return sendJson(response, 200, options.closedLoopStatus());
    }

    requireToken(request, url, token);
    const parameters = Object.fromEntries(url.searchParams);
    const reader = projects.reader(parameters.project ?? "");
    recallSecrets(reader.project);
    switch (name) {
      case "GET /":
        return sendPage(response, 200, await initialData(reader));
      case "GET /api/view":
        return sendJson(
          response,
          200,
          await answer(projects, reader, parse(querySchema, parameters)),
        );
      case "GET /api/live":
        return streamLive(reader.paths(parse(z.object({ track }), parameters).track), response);
      case "POST /api/action": {
        const action = parse(actionSchema, await readJsonBody(request));
        return sendJson(response, 200, { message: await perform(reader, action) });
      }
      default:
        throw new HttpError(404, "there is no such route", "docs/morning.md lists the requests.");
    }
  };

  return (request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    route(request, response).catch((error: unknown) => {
      // Drain the body, so that a client that is still sending can read the error.
      request.resume();
      if (response.headersSent) response.destroy();
      // A reload with the token of an earlier daemon gets a page that says so.
      else if (
        statusOf(error) !== 403 &&
        /^\/(\?|$)/.test(request.url ?? "") &&
        request.headers.accept?.includes("text/html")
      ) {
        sendPage(response, statusOf(error), { [OVERVIEW]: problemOf(error) });
      } else sendJson(response, statusOf(error), problemOf(error));
    });
  };
}

/** The overview is embedded in the page, so that the first screen needs no second request. */
async function initialData(reader: ProjectReader): Promise<PageData["answers"]> {
  return { [OVERVIEW]: await reader.overview().catch(problemOf) };
}

async function answer(
  projects: Projects,
  reader: ProjectReader,
  query: Query,
): Promise<Views[keyof Views]> {
  switch (query.view) {
    case "overview":
      return reader.overview();
    case "learning":
      return learningView(reader.project);
    case "projects":
      return projects.summaries();
    case "track":
      return trackView(reader.track(query.track), query.page);
    case "changes":
      return allChanges(reader.track(query.track));
    case "task":
      return taskView(reader.track(query.track), query.task);
    case "record":
      return recordView(reader.track(query.track), query.record);
  }
}

function parse<T>(schema: z.ZodMiniType<T>, given: unknown): T {
  const { data, error } = z.safeParse(schema, given);
  if (!error) return data;
  throw new InputError(
    `the request's ${error.issues[0]?.path.join(".") || "body"} is missing or wrong`,
    "docs/morning.md lists the requests.",
  );
}

function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  return error instanceof InputError ? 400 : 500;
}

function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const json = servedJson(value);
  response.writeHead(status, { "content-type": "application/json; charset=utf-8" }).end(json);
}

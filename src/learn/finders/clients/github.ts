// GitHub's REST API. Pages are linked by the Link header.

import * as z from "zod/mini";
import type { Connection } from "../../../store/settings/sources.ts";
import { errorMessage } from "../../../system/errors.ts";
import { endpoint, GITHUB_API, nextPage, tokenFor } from "./addresses.ts";
import { Http, type HttpReply } from "./http.ts";
import { itemsIn, jsonIn, MAX_PAGES, PAGE_SIZE } from "./replies.ts";

const HEADERS = { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" };

/** Search endpoints wrap their list in `items`. The others return a bare list. */
const pageSchema = z.union([z.array(z.unknown()), z.object({ items: z.array(z.unknown()) })]);

export class GitHub {
  private readonly http: Http;

  constructor(
    private readonly connection: Connection,
    signal: AbortSignal,
  ) {
    const token = tokenFor(connection, GITHUB_API);
    this.http = new Http({ timeout: connection.timeout, headers: HEADERS, token }, signal);
  }

  async one<T>(path: string, schema: z.ZodMiniType<T>): Promise<T> {
    return jsonIn(await this.get(endpoint(this.connection, GITHUB_API, path), path), schema);
  }

  async *list<T>(
    path: string,
    query: Record<string, string>,
    schema: z.ZodMiniType<T>,
  ): AsyncIterable<T> {
    const parameters = { ...query, per_page: PAGE_SIZE };
    let url: URL | undefined = endpoint(this.connection, GITHUB_API, path, parameters);
    for (let pages = 0; url && pages < MAX_PAGES; pages++) {
      const reply = await this.get(url, path);
      const page = jsonIn(reply, pageSchema);
      const items = Array.isArray(page) ? page : page.items;
      if (items.length === 0) return;
      yield* itemsIn(items, schema);
      // Only `next` is needed from the Link header, which one pattern finds.
      url = nextPage(
        /<([^<>]+)>;\s*rel="next"/.exec(reply.headers.get("link") ?? "")?.[1],
        reply.url,
      );
    }
  }

  /** Adds the path to any error, so that the message names the repository. */
  private async get(url: URL, path: string): Promise<HttpReply> {
    try {
      return await this.http.get(url);
    } catch (error) {
      throw new Error(`${path}: ${errorMessage(error)}`);
    }
  }
}

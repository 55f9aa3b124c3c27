// Reads GitHub for the sources. They want only the first pages, and tolerate malformed items.

import * as z from "zod/mini";
import { GITHUB_API, type GitHubClient, gitHubClient } from "../../../forge/octokit.ts";
import type { Connection } from "../../../store/settings/sources.ts";
import { errorMessage } from "../../../system/errors.ts";
import { Http } from "../../../system/http.ts";
import { endpoint, tokenFor } from "./addresses.ts";
import { itemsIn, MAX_PAGES, PAGE_SIZE, valueIn } from "./replies.ts";

export class GitHub {
  private readonly client: GitHubClient;

  constructor(
    private readonly connection: Connection,
    signal: AbortSignal,
  ) {
    const token = tokenFor(connection, GITHUB_API);
    const http = new Http({ timeout: connection.timeout, token }, signal);
    this.client = gitHubClient(connection.url ?? GITHUB_API, (url, request) =>
      http.send(url, request).catch((error) => {
        throw new Error(`${url.pathname.slice(1)}: ${errorMessage(error)}`);
      }),
    );
  }

  async one<T>(path: string, schema: z.ZodMiniType<T>): Promise<T> {
    const url = endpoint(this.connection, GITHUB_API, path);
    return valueIn(url, (await this.client.request(`GET ${url}`)).data, schema);
  }

  async *list<T>(
    path: string,
    query: Record<string, string>,
    schema: z.ZodMiniType<T>,
  ): AsyncIterable<T> {
    const url = endpoint(this.connection, GITHUB_API, path, { ...query, per_page: PAGE_SIZE });
    let pages = 0;
    for await (const { data } of this.client.paginate.iterator(`GET ${url}`)) {
      const items = valueIn(url, data, z.array(z.unknown()));
      yield* itemsIn(items, schema);
      if (items.length === 0 || ++pages === MAX_PAGES) return;
    }
  }
}

// arXiv's query API: Atom, paged by `start`, with three seconds between requests.

import type { Connection } from "../../../store/settings/sources.ts";
import { Http } from "../../../system/http.ts";
import { endpoint, tokenFor } from "../clients/addresses.ts";
import { FEED_HEADERS, parseFeed } from "../clients/feed.ts";
import { isSince, MAX_PAGES, NETWORK_TIMES, needsTopics, PAGE_SIZE } from "../clients/replies.ts";
import type { Finder } from "../finder.ts";

const API = "https://export.arxiv.org/api";
const GAP_MS = 3000;

export function arxiv(source: Connection, sinceMs: number): Finder {
  return {
    name: "arxiv",
    ...NETWORK_TIMES,
    notSetUp: needsTopics,
    async *find({ topics, signal }) {
      const service = { timeout: source.timeout, token: tokenFor(source, API), gapMs: GAP_MS };
      const http = new Http({ ...service, headers: FEED_HEADERS }, signal);
      const query = {
        search_query: topics.map((topic) => `all:"${topic.replaceAll('"', "")}"`).join(" OR "),
        sortBy: "submittedDate",
        sortOrder: "descending",
        max_results: PAGE_SIZE,
      };
      for (let pages = 0, start = 0; pages < MAX_PAGES; pages++) {
        const reply = await http.send(endpoint(source, API, "query", { ...query, start }));
        const { entries, total = Number.POSITIVE_INFINITY } = parseFeed(reply);
        // arXiv reports an error as a feed with one entry.
        const error = entries.find(({ key }) => key.includes("/api/errors"));
        if (error) throw new Error(`${reply.url.host} refused the query: ${error.detail}`);

        const recent = entries.filter(({ published }) => isSince(published, sinceMs));
        // A new version of a paper is the same paper.
        yield* recent.map((paper) => ({ ...paper, key: paper.key.replace(/v\d+$/, "") }));
        start += entries.length;
        if (entries.length === 0 || recent.length < entries.length || start >= total) return;
      }
    },
  };
}

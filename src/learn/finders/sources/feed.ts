import type { Connection } from "../../../store/settings/sources.ts";
import { Http } from "../../../system/http.ts";
import { tokenFor } from "../clients/addresses.ts";
import { FEED_HEADERS, readFeed } from "../clients/feed.ts";
import { NETWORK_TIMES } from "../clients/replies.ts";
import type { Finder } from "../finder.ts";

/** The user chose this feed, so its entries are not filtered by topic. */
export function feed(source: Connection, sinceMs: number): Finder {
  const url = new URL(source.url ?? "");
  return {
    name: `feed ${url.host}`,
    ...NETWORK_TIMES,
    find({ signal }) {
      const token = tokenFor(source, url.href);
      const http = new Http({ timeout: source.timeout, headers: FEED_HEADERS, token }, signal);
      return readFeed(http, url, sinceMs);
    },
  };
}

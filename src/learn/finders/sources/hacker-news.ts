// Hacker News, through Algolia's search API: pages count from 0, up to `nbPages`.

import * as z from "zod/mini";
import type { Connection } from "../../../store/settings/sources.ts";
import { Http } from "../../../system/http.ts";
import { endpoint, tokenFor, webAddress } from "../clients/addresses.ts";
import {
  fromEach,
  isoDate,
  itemsIn,
  jsonIn,
  MAX_PAGES,
  maybeText,
  NETWORK_TIMES,
  needsTopics,
  PAGE_SIZE,
  plainText,
} from "../clients/replies.ts";
import type { Find, Finder } from "../finder.ts";

const API = "https://hn.algolia.com/api/v1";

const pageSchema = z.object({ hits: z.array(z.unknown()), nbPages: z._default(z.number(), 1) });
const storySchema = z.object({
  objectID: z.string(),
  title: z.string(),
  url: maybeText,
  story_text: maybeText,
  created_at: maybeText,
  points: z.nullish(z.number()),
  num_comments: z.nullish(z.number()),
});

export function hackerNews(source: Connection, sinceMs: number): Finder {
  async function* storiesAbout(query: string, http: Http): AsyncIterable<Find> {
    const parameters = {
      query,
      tags: "story",
      numericFilters: `created_at_i>${Math.floor(sinceMs / 1000)}`,
      hitsPerPage: PAGE_SIZE,
    };
    for (let page = 0; page < MAX_PAGES; page++) {
      const reply = await http.send(endpoint(source, API, "search", { ...parameters, page }));
      const { hits, nbPages } = jsonIn(reply, pageSchema);
      yield* itemsIn(hits, storySchema).map(storyAsFind);
      if (hits.length === 0 || page + 1 >= nbPages) return;
    }
  }

  return {
    name: "hackernews",
    ...NETWORK_TIMES,
    notSetUp: needsTopics,
    find({ topics, signal }) {
      const http = new Http({ timeout: source.timeout, token: tokenFor(source, API) }, signal);
      return fromEach(topics, signal, (topic) => storiesAbout(topic, http));
    },
  };
}

function storyAsFind(story: z.infer<typeof storySchema>): Find {
  const discussion = `https://news.ycombinator.com/item?id=${encodeURIComponent(story.objectID)}`;
  const link = webAddress(story.url);
  const reception = `${story.points ?? 0} points, ${story.num_comments ?? 0} comments.`;
  return {
    key: link ?? discussion,
    title: story.title,
    detail: `${reception} ${plainText(story.story_text ?? "")}`,
    where: link ? [link, discussion] : [discussion],
    isOutside: true,
    published: isoDate(story.created_at),
  };
}

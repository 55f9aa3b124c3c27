// GitHub has no API for what is trending. The nearest thing is new repositories, by their stars.

import * as z from "zod/mini";
import type { Connection } from "../../../store/settings/sources.ts";
import { GitHub } from "../clients/github.ts";
import { fromEach, isoDate, maybeText, NETWORK_TIMES, needsTopics } from "../clients/replies.ts";
import type { Finder } from "../finder.ts";

const MIN_STARS = 5;

const repositorySchema = z.object({
  full_name: z.string(),
  html_url: z.string(),
  description: maybeText,
  stargazers_count: z._default(z.number(), 0),
  created_at: maybeText,
});

export function githubRising(source: Connection, sinceMs: number): Finder {
  const day = new Date(sinceMs).toISOString().slice(0, 10);
  return {
    name: "github rising",
    ...NETWORK_TIMES,
    notSetUp: needsTopics,
    find({ topics, signal }) {
      const github = new GitHub(source, signal);
      return fromEach(topics, signal, async function* (topic) {
        const q = `${topic} created:>=${day} stars:>=${MIN_STARS}`;
        const query = { q, sort: "stars", order: "desc" };
        for await (const found of github.list("search/repositories", query, repositorySchema)) {
          yield {
            key: found.html_url,
            title: found.full_name,
            detail: `${found.stargazers_count} stars. ${found.description ?? ""}`,
            where: [found.html_url],
            isOutside: true,
            published: isoDate(found.created_at),
          };
        }
      });
    },
  };
}

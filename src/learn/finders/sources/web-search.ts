import { searchByCommand } from "../clients/search-command.ts";
import { searchByScout } from "../clients/search-scout.ts";
import type { Finder, Search } from "../finder.ts";

const MAX_QUERIES = 6;

export const webSearch: Finder = {
  name: "web search",
  targetMs: 90_000,
  limitMs: 300_000,
  mustFinish: true,
  notSetUp(search) {
    const { command, agent } = search.settings.discovery?.web_search ?? {};
    if (!command && !agent) return "set `command` or `agent: true` under `discovery.web_search`";
    if (!command && !search.readers) return "it needs a model, and a dry run calls none";
    if (queriesOf(search).length > 0) return undefined;
    return "there are no hypotheses to search for, and no `discovery.web_search.queries`";
  },
  async *find(search) {
    const { command, timeout } = search.settings.discovery?.web_search ?? {};
    const queries = queriesOf(search);
    if (command) yield* searchByCommand({ command, timeout }, queries, search);
    else if (search.readers)
      yield* await searchByScout(search.project, search.readers, queries, search.signal);
  },
};

function queriesOf({ settings, topics }: Search): string[] {
  const standing = settings.discovery?.web_search?.queries ?? [];
  return [...new Set([...topics, ...standing])].slice(0, MAX_QUERIES);
}

import * as z from "zod/mini";
import type { ReadOnlyAgents } from "../../../attempt/read-only.ts";
import type { Project } from "../../../store/project.ts";
import { text } from "../../../store/settings/fields.ts";
import { renderPrompt } from "../../../store/templates.ts";
import { bullets, oneLine } from "../../../system/text.ts";
import type { Find } from "../finder.ts";
import { webAddress } from "./addresses.ts";

const replySchema = z.object({
  results: z._default(z.array(z.object({ title: text, url: text, summary: z.string() })), []),
  unavailable: z.optional(z.string()),
});

/** Searches with the agent CLI's own web search tool. No other read-only call gets that tool. */
export async function searchByScout(
  project: Project,
  readers: ReadOnlyAgents,
  queries: string[],
  signal: AbortSignal,
): Promise<Find[]> {
  const prompt = renderPrompt(project, "web-search", {
    queries: bullets(queries.map((query) => oneLine(query, 500))),
  });
  const request = { prompt, schema: replySchema, maySearch: true, signal };
  const answer = await readers.askForData({ role: "scout", ...request });
  if (!answer.ok) throw new Error(answer.stop.detail);

  const { results, unavailable } = answer.reply;
  if (unavailable && results.length === 0) {
    throw new Error(`the scout could not search: ${unavailable}`);
  }
  return results.flatMap(({ title, url, summary }) => {
    const link = webAddress(url);
    return link ? { key: link, title, detail: summary, where: [link], isOutside: true } : [];
  });
}

// Octokit, with our own HTTP client beneath it: that one waits out rate limits on the injected clock,
// limits time and size, and sends the token to one host only.

import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import type { HttpRequest, Send } from "../system/http.ts";
import { parseReply } from "./forge.ts";

const WithPages = Octokit.plugin(paginateRest);
export type GitHubClient = InstanceType<typeof WithPages>;

export const GITHUB_API = "https://api.github.com";

export function gitHubClient(baseUrl: string, send: Send): GitHubClient {
  const { origin } = new URL(baseUrl);
  const fetch = async (url: string, { method, headers, body }: HttpRequest): Promise<Response> => {
    const versioned = { ...headers, "x-github-api-version": "2022-11-28" };
    const reply = await send(new URL(url), { method, body, headers: versioned });
    parseReply(reply); // Octokit would pass what is not JSON on as text
    // Octokit would follow a link to the next page wherever it leads.
    const links = reply.headers.get("link")?.split(/,\s*(?=<)/) ?? [];
    const link = links.filter((each) => each.startsWith(`<${origin}/`)).join(", ");
    const response = new Response(reply.text || null, {
      status: reply.status,
      headers: { link, "content-type": "application/json" },
    });
    return Object.defineProperty(response, "url", { value: url });
  };
  const client = new WithPages({ baseUrl, request: { fetch } });
  client.hook.error("request", (error) => {
    throw error.cause ?? error;
  });
  return client;
}

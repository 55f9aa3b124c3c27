// Stand-ins for the outside services, on loopback. Each formats its pages as the real service
// documents.
import { once } from "node:events";
import { createServer } from "node:http";
import { CHECKOUT } from "./sandbox.ts";

/**
 * `answer(url, response, count)` returns a body, `{ status, headers, body }`, or nothing to hang.
 */
export async function startService(t, answer) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    requests.push({ url, headers: request.headers });
    const reply = answer(url, response, requests.length);
    if (reply === undefined) return;
    const {
      status = 200,
      headers,
      body = "",
    } = typeof reply === "string" ? { body: reply } : reply;
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A reply that never ends, and names no length. */
export function flood(response) {
  const block = Buffer.alloc(256 * 1024, " ");
  const write = () => response.write(block);
  response.on("drain", write);
  write();
}

export const atom = (entries, head = "") =>
  `<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom">${head}${entries.join("")}</feed>`;

export const rss = (items, head = "") =>
  `<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>${head}${items.join("")}</channel></rss>`;

export const rssItem = (
  title,
  text = "",
  link = `https://example.com/${encodeURIComponent(title)}`,
) =>
  `<item><title><![CDATA[${title}]]></title><link>${link}</link><description><![CDATA[${text}]]></description></item>`;

/** The report of the web search source, from a process in the sandbox. */
export async function searchTheWeb(p, ...topics) {
  const argv = ["node", "--import", "tsx", "test/support/search-program.ts", p.root, ...topics];
  const env = { TSX_DISABLE_CACHE: "1" };
  return JSON.parse((await p.expect(0, argv, { cwd: CHECKOUT, env })).stdout);
}

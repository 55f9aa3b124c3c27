// Reads RSS 1.0, RSS 2.0 and Atom. This uses fast-xml-parser and not a feed library, in order to
// turn off entity expansion, accept sloppy XML and still reject a truncated feed.

import { DecodingMode, decodeHTML } from "entities/decode";
import { XMLParser } from "fast-xml-parser";
import { isMapping } from "../../../store/settings/tidy.ts";
import type { Http, HttpReply } from "../../../system/http.ts";
import type { Find } from "../finder.ts";
import { nextPage, webAddress } from "./addresses.ts";
import { isoDate, isSince, MAX_PAGES, plainText } from "./replies.ts";

export interface Feed {
  entries: Find[];
  /** The next page, as RFC 5005 links it. */
  next: URL | undefined;
  /** OpenSearch's count of all results. */
  total: number | undefined;
}

export const FEED_HEADERS = {
  accept: "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.5",
};

/** The parser leaves these elements' content as it is, since it may be HTML. */
const TEXT_ELEMENTS = ["title", "summary", "content", "description", "content:encoded"];

export async function* readFeed(http: Http, first: URL, sinceMs = 0): AsyncIterable<Find> {
  let url: URL | undefined = first;
  for (let pages = 0; url && pages < MAX_PAGES; pages++) {
    const { entries, next } = parseFeed(await http.send(url));
    const recent = entries.filter(({ published }) => isSince(published, sinceMs));
    if (recent.length === 0) return;
    yield* recent;
    url = next;
  }
}

export function parseFeed({ url, text }: HttpReply): Feed {
  const document = parseXml(text.trim());
  const rdf = child(document, "rdf:RDF");
  const root = child(document, "feed") ?? child(child(document, "rss"), "channel") ?? rdf;
  if (root === undefined) {
    throw new Error(`${url.host} sent a malformed reply: it is no whole RSS or Atom feed`);
  }
  const entries = [...children(root, "entry"), ...children(root, "item")];
  return {
    entries: entries.flatMap((entry) => entryAsFind(entry, url) ?? []),
    next: nextPage(linkOf(root, "next"), url),
    total: Number(textOf(root, "opensearch:totalResults")) || undefined,
  };
}

function parseXml(xml: string): unknown {
  // The parser is lenient, because many feeds are invalid XML, so check for truncation here.
  if (!/<\/(feed|rss|rdf:RDF)\s*>/.test(xml)) return undefined;
  const parser = new XMLParser({
    ignoreAttributes: false,
    parseTagValue: false,
    // Custom entities could expand without limit. `textOf` decodes the standard ones.
    processEntities: false,
    stopNodes: TEXT_ELEMENTS.map((name) => `*.${name}`),
  });
  try {
    return parser.parse(xml);
  } catch {
    return undefined;
  }
}

function entryAsFind(entry: unknown, feed: URL): Find | undefined {
  const id = textOf(entry, "id") || textOf(entry, "guid");
  const link =
    webAddress(linkOf(entry, "alternate") || textOf(entry, "link"), feed) ?? webAddress(id);
  const detail =
    ["summary", "description", "content", "content:encoded"]
      .map((name) => proseOf(entry, name))
      .find(Boolean) ?? textOf(child(entry, "media:group") ?? entry, "media:description");
  const title = proseOf(entry, "title") || detail;
  if (!title) return undefined;
  const dates = ["published", "pubDate", "dc:date", "updated"].map((name) => textOf(entry, name));
  return {
    // An id such as "17" is unique only within its feed.
    key: webAddress(id) ?? (id ? `${feed.host}${feed.pathname} ${id}` : (link ?? title)),
    title,
    detail,
    where: link ? [link] : [],
    isOutside: true,
    published: dates.map(isoDate).find(Boolean),
  };
}

function children(element: unknown, name: string): unknown[] {
  return isMapping(element) ? [element[name] ?? []].flat() : [];
}

function child(element: unknown, name: string): unknown {
  return children(element, name)[0];
}

function textOf(element: unknown, name: string): string {
  const found = child(element, name);
  const written = isMapping(found) ? found["#text"] : found;
  if (typeof written !== "string") return "";
  // After the split, the CDATA sections are at the odd indexes. They must not be decoded.
  const parts = written.split(/<!\[CDATA\[([\s\S]*?)(?:\]\]>|$)/);
  return parts
    .map((part, at) => (at % 2 === 1 ? part : decodeHTML(part, DecodingMode.Strict)))
    .join("")
    .trim();
}

/**
 * Returns an element as plain text. Atom declares HTML in `type`; RSS descriptions may always be
 * HTML.
 */
function proseOf(entry: unknown, name: string): string {
  const text = textOf(entry, name);
  const isMarkup = /html/.test(textOf(child(entry, name), "@_type"));
  return isMarkup || name === "description" || name === "content:encoded" ? plainText(text) : text;
}

function linkOf(element: unknown, relation: string): string | undefined {
  return [...children(element, "link"), ...children(element, "atom:link")]
    .filter((link) => (textOf(link, "@_rel") || "alternate") === relation)
    .map((link) => textOf(link, "@_href"))
    .find(Boolean);
}

import type { ServerResponse } from "node:http";
import { type FollowEvent, follow } from "../../engine/follow.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { clip, KIB } from "../../system/text.ts";
import { servedJson } from "../views/response.ts";

const FLUSH_MS = 150;
const OUTPUT_LIMIT = 128 * KIB;
const MAX_UNSENT = 50;

/**
 * Streams a running track's output as server-sent events, until the run ends or the browser
 * disconnects. Output that the browser is too slow for is dropped, so memory use stays bounded.
 */
export async function streamLive(paths: TrackPaths, response: ServerResponse): Promise<void> {
  const unsent: FollowEvent[] = [];
  const keep = (event: FollowEvent): void => {
    const last = unsent.at(-1);
    if (event.type === "output" && last?.type === "output") {
      last.text += event.text;
      if (last.text.length > 2 * OUTPUT_LIMIT) last.text = clip(last.text, OUTPUT_LIMIT);
    } else if (unsent.push(event) > MAX_UNSENT) unsent.shift();
  };
  const flush = (): void => {
    for (const event of unsent.splice(0)) response.write(`data: ${servedJson(event)}\n\n`);
  };

  const leaving = new AbortController();
  response.on("close", () => leaving.abort());
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  const flushing = setInterval(() => response.writableNeedDrain || flush(), FLUSH_MS);
  try {
    await follow(paths, keep, leaving.signal);
  } finally {
    clearInterval(flushing);
  }
  flush();
  response.end();
}

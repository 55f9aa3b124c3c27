import { YOUTUBE_CHANNEL } from "../../../store/settings/sources.ts";
import { clock } from "../../../system/clock.ts";
import { Http } from "../../../system/http.ts";
import { DAY_MS } from "../../../system/time-units.ts";
import { endpoint } from "../clients/addresses.ts";
import { FEED_HEADERS, readFeed } from "../clients/feed.ts";
import { fromEach, NETWORK_TIMES } from "../clients/replies.ts";
import type { Finder } from "../finder.ts";

const YOUTUBE_FEEDS = "https://www.youtube.com/feeds";
const OLDEST_MS = 90 * DAY_MS;

/** Titles and descriptions: a feed holds no transcript. */
export const videoFeeds: Finder = {
  name: "video feeds",
  ...NETWORK_TIMES,
  notSetUp: ({ settings }) =>
    settings.discovery?.video_feeds?.feeds.length ? undefined : "set `discovery.video_feeds.feeds`",
  find({ settings, signal }) {
    const source = settings.discovery?.video_feeds ?? { feeds: [] };
    return fromEach(source.feeds, signal, (feed) => {
      const url = YOUTUBE_CHANNEL.test(feed)
        ? endpoint(source, YOUTUBE_FEEDS, "videos.xml", { channel_id: feed })
        : new URL(feed);
      const http = new Http({ timeout: source.timeout, headers: FEED_HEADERS }, signal);
      return readFeed(http, url, clock.now() - OLDEST_MS);
    });
  },
};

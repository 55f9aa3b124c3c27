import * as z from "zod/mini";
import type { RadarSource } from "../../../store/settings/sources.ts";
import { GitHub } from "../clients/github.ts";
import {
  fromEach,
  isoDate,
  isSince,
  maybeText,
  NETWORK_TIMES,
  PAGE_SIZE,
} from "../clients/replies.ts";
import type { Finder } from "../finder.ts";

const releaseSchema = z.object({
  tag_name: z.string(),
  html_url: z.string(),
  name: maybeText,
  body: maybeText,
  draft: z.optional(z.boolean()),
  prerelease: z.optional(z.boolean()),
  published_at: maybeText,
});

/** Finds the listed repositories' releases, except drafts and pre-releases. */
export function githubReleases(source: RadarSource, sinceMs: number): Finder {
  return {
    name: "github releases",
    ...NETWORK_TIMES,
    find({ signal }) {
      const github = new GitHub(source, signal);
      return fromEach(source.repos ?? [], signal, async function* (repo) {
        let tooOld = 0;
        for await (const release of github.list(`repos/${repo}/releases`, {}, releaseSchema)) {
          const published = isoDate(release.published_at);
          // The list is only roughly sorted by date, so stop after a page's worth of old releases.
          if (!isSince(published, sinceMs)) {
            if (++tooOld === PAGE_SIZE) return;
          } else if (!release.draft && !release.prerelease) {
            yield {
              key: release.html_url,
              title: `${repo} ${release.name || release.tag_name}`,
              detail: release.body ?? "",
              where: [release.html_url],
              isOutside: true,
              published,
            };
          }
        }
      });
    },
  };
}

import * as z from "zod/mini";
import { GitHub } from "../clients/github.ts";
import { isoDate, maybeText, NETWORK_TIMES } from "../clients/replies.ts";
import type { Finder } from "../finder.ts";

const issueSchema = z.object({
  title: z.string(),
  html_url: z.string(),
  body: maybeText,
  labels: z._default(z.array(z.union([z.string(), z.object({ name: maybeText })])), []),
  comments: z._default(z.number(), 0),
  created_at: maybeText,
  pull_request: z.optional(z.unknown()),
});

/** Anyone can open an issue, so even a project's own are outside text. */
export const githubIssues: Finder = {
  name: "github issues",
  ...NETWORK_TIMES,
  notSetUp: ({ settings }) =>
    settings.discovery?.github_issues ? undefined : "set `discovery.github_issues.repo`",
  async *find({ settings, signal }) {
    const source = settings.discovery?.github_issues;
    if (!source) return;
    const query = {
      state: "open",
      sort: "updated",
      ...(source.labels && { labels: source.labels.join(",") }),
    };
    const github = new GitHub(source, signal);
    for await (const issue of github.list(`repos/${source.repo}/issues`, query, issueSchema)) {
      // This endpoint also lists pull requests.
      if (issue.pull_request) continue;
      const labels = issue.labels.map((label) => (typeof label === "string" ? label : label.name));
      yield {
        key: issue.html_url,
        title: issue.title,
        detail: `Labels: ${labels.join(", ") || "none"}. Comments: ${issue.comments}. ${issue.body ?? ""}`,
        where: [issue.html_url],
        isOutside: true,
        published: isoDate(issue.created_at),
      };
    }
  },
};

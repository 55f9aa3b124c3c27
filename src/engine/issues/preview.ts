// The issues as a track would read them now, for a project that may have no track yet.

import { type Backlog, parseBacklog } from "../../backlog/backlog.ts";
import { connectToForge, type ForgeContext } from "../../forge/connect.ts";
import { forgeTasksText } from "../../store/forge-tasks.ts";
import type { Project } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { resolveSettings } from "../../store/settings/resolve.ts";
import { routingOf } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { fetchIssues, type IssueQuery, NOTHING_KNOWN } from "./fetch.ts";

export async function previewIssues(
  project: Project,
  name: string,
  query: IssueQuery,
  emit: ForgeContext["emit"],
): Promise<{ backlog: Backlog; text: string }> {
  const routing = isFile(project.registryFile)
    ? routingOf(readRegistry(project), {})
    : { project, settings: resolveSettings([]), placeOf: () => undefined };
  const forge = await connectToForge(routing, { emit, signal: new AbortController().signal });
  const text = forgeTasksText((await fetchIssues(forge, query, NOTHING_KNOWN)).tasks);
  const backlog = parseBacklog(Buffer.from(text), { path: "issues.json", name, format: "forge" });
  return { backlog, text };
}

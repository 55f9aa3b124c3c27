// Runs the web search source as a background job of the given project, and prints its report.
import { runBackgroundJob } from "../../src/engine/background-job.ts";
import { runFinders } from "../../src/learn/finders/finder.ts";
import { webSearch } from "../../src/learn/finders/sources/web-search.ts";
import { findProject } from "../../src/store/project.ts";

const [root, ...topics] = process.argv.slice(2);
const project = await findProject(root);
const controller = new AbortController();
const job = { project, flags: {}, emit() {}, controller, name: "search", title: "Search" };
const answer = await runBackgroundJob({ ...job, roles: ["scout"] }, async (attempt) => {
  const { settings } = attempt.track;
  const search = {
    project,
    root,
    settings,
    topics,
    readers: attempt.readers,
    signal: controller.signal,
  };
  const [report] = await runFinders([webSearch], search);
  // The journal's `frozenAt` is set only while a read-only call is running.
  return { ok: true, reply: { ...report, isOver: !attempt.journal.entry.frozenAt } };
});
process.stdout.write(JSON.stringify(answer.reply));

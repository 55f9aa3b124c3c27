import { openTasks } from "../../backlog/order.ts";
import { EXIT } from "../../engine/stops.ts";
import { type LoadedTasks, loadTasks, taskListOf } from "../../library/tasks.ts";
import type { ParkedTask } from "../../library/types.ts";
import { counted, oneLine } from "../../system/text.ts";
import { type CommonOptions, printWarnings } from "../context.ts";
import { printJson, printResult, table } from "../output/print.ts";

export async function listTasks(
  options: CommonOptions & { backlogFormat?: string },
  file: string | undefined,
): Promise<number> {
  const loaded = await loadTasks(options, file, options.backlogFormat);
  const list = taskListOf(loaded);
  printWarnings(loaded.backlog.warnings);
  if (options.json) printJson(list);
  else printTasks(loaded, list.parked);
  return EXIT.ok;
}

function printTasks({ backlog, states }: LoadedTasks, parked: ParkedTask[]): void {
  const { name, format, tasks } = backlog;
  const rows = states.map(({ task, state, reason }) => [
    state,
    oneLine(task.id, 64),
    `${task.parent ? "  " : ""}${oneLine(task.title, 90)}${reason ? ` (${reason})` : ""}`,
  ]);
  const done = tasks.filter((task) => task.done).length;
  const tally = `${counted(tasks.length, "task")}, ${done} done, ${openTasks(tasks).length} open`;
  printResult(table(rows));
  printResult(`\n${name} (${format}): ${tally}`, "strong");
  for (const { task, reason, restore } of parked) {
    printResult(`\n${task} is parked: ${reason}`, "warn");
    if (restore) printResult(`  To bring its work back: ${restore}`);
  }
}

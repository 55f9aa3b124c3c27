import type { ComponentChildren } from "preact";
import type { Entry, TaskRow } from "../../views/types.ts";
import { cost, duration, line, RESULT_TONES, scoreOf, type Tone } from "../format.ts";
import { trackHref } from "../route.ts";
import { Empty, List, Panel, Pill, Time } from "./basics.tsx";
import { ChecksChart, SpendChart } from "./chart.tsx";

const TASK_TONES: Record<TaskRow["state"], Tone> = {
  done: "good",
  next: "busy",
  parked: "bad",
  open: "plain",
  skipped: "plain",
  held: "plain",
};

interface TimelineProps {
  track: string;
  entries: Entry[];
  paging: ComponentChildren;
}

export function entryFacts({ task, decision, checks, usd, seconds }: Entry): string {
  return line(
    task,
    decision,
    scoreOf(checks, "checks"),
    usd !== null && cost(usd),
    seconds !== undefined && duration(seconds),
  );
}

export function Timeline({ track, entries, paging }: TimelineProps) {
  const points = entries.toReversed().map((entry) => ({
    ...entry,
    label: `iteration ${entry.iteration}`,
    href: trackHref(track, entry.record),
  }));
  return (
    <Panel title="Timeline" aside={paging}>
      {entries.length === 0 && <Empty>There is no record of an iteration here.</Empty>}
      {entries.length > 1 && (
        <div class="charts">
          <ChecksChart title="Checks passing" points={points} />
          <SpendChart title="Spend" points={points} />
        </div>
      )}
      <List items={entries} first={8}>
        {(entry) => (
          <li key={entry.record} class="linked">
            <div class="row-head">
              <a href={trackHref(track, entry.record)}>Iteration {entry.iteration}</a>
              <Pill tone={RESULT_TONES[entry.result]}>{entry.result}</Pill>
              <Time at={entry.at} />
            </div>
            <p class="faint">{entryFacts(entry)}</p>
            {entry.reason && <p class="clamped">{entry.reason}</p>}
          </li>
        )}
      </List>
    </Panel>
  );
}

interface TasksProps {
  track: string;
  tasks: TaskRow[];
  entries: Entry[];
}

export function Tasks({ track, tasks, entries }: TasksProps) {
  if (tasks.length === 0) return null;
  const done = tasks.filter(({ state }) => state === "done").length;
  return (
    <Panel title="Tasks" aside={`${done} of ${tasks.length} done`}>
      <List items={tasks} first={12}>
        {({ id, title, state, isSubtask, reason, restore }) => {
          const record = entries.find(({ task }) => task === id)?.record;
          return (
            <li key={id} class={isSubtask ? "subtask" : ""}>
              <div class="row-head">
                <span class="grow">
                  {record ? <a href={trackHref(track, record)}>{title}</a> : title}
                </span>
                <Pill tone={TASK_TONES[state]}>{state}</Pill>
              </div>
              {reason && <p class="faint">{reason}</p>}
              {restore && (
                <p class="faint">
                  To bring its work back: <code>{restore}</code>
                </p>
              )}
            </li>
          );
        }}
      </List>
    </Panel>
  );
}

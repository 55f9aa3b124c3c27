import type { ComponentChildren } from "preact";
import type { Entry } from "../../../engine/history/types.ts";
import { attemptTitle } from "../../../engine/history/words.ts";
import { cost, duration, line, RESULT_TONES, scoreOf } from "../format.ts";
import { trackHref } from "../route.ts";
import { Empty, List, Panel, Pill, Time } from "./basics.tsx";
import { ChecksChart, SpendChart } from "./chart.tsx";

interface TimelineProps {
  track: string;
  entries: Entry[];
  title?: string;
  paging?: ComponentChildren;
}

export function entryFacts({ task, roles, decision, checks, usd, seconds }: Entry): string {
  return line(
    task,
    roles.join(", "),
    decision,
    scoreOf(checks, "checks"),
    usd !== null && cost(usd),
    seconds !== undefined && duration(seconds),
  );
}

export function Timeline({ track, entries, title = "Timeline", paging }: TimelineProps) {
  const points = entries.toReversed().map((entry) => ({
    ...entry,
    label: attemptTitle(entry),
    href: trackHref(track, entry.record),
  }));
  return (
    <Panel title={title} aside={paging}>
      {entries.length === 0 && <Empty>There is no record of an attempt here.</Empty>}
      {entries.length > 1 && title === "Timeline" && (
        <div class="charts">
          <ChecksChart title="Checks passing" points={points} />
          <SpendChart title="Spend" points={points} />
        </div>
      )}
      <List items={entries} first={8}>
        {(entry) => (
          <li key={entry.record} class="linked">
            <div class="row-head">
              <a href={trackHref(track, entry.record)}>{attemptTitle(entry)}</a>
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

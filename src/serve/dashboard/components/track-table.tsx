import { useState } from "preact/hooks";
import type { TrackSummary } from "../../views/types.ts";
import { costOf, line, scoreOf } from "../format.ts";
import { trackHref } from "../route.ts";
import { ConditionPill, Empty, List, Panel, Time } from "./basics.tsx";

const FIRST_TRACKS = 8;

export function progressOf({ workflow, facts, cap, tasks, checks, call }: TrackSummary): string {
  const iteration = call?.iteration ?? facts?.iteration ?? 0;
  return line(
    workflow,
    facts?.phase && `in ${facts.phase}`,
    facts && `iteration ${iteration}${cap && cap >= iteration ? ` of ${cap}` : ""}`,
    scoreOf(tasks, "tasks"),
    scoreOf(checks, "checks"),
  );
}

export function TrackTable({ tracks }: { tracks: TrackSummary[] }) {
  const [wanted, setWanted] = useState("");
  const matching = tracks.filter(({ id, topic, headline }) =>
    line(id, topic, headline).toLowerCase().includes(wanted.trim().toLowerCase()),
  );
  const filter = tracks.length > FIRST_TRACKS && (
    <input
      type="search"
      aria-label="Filter the tracks"
      placeholder="Filter"
      value={wanted}
      onInput={(event) => setWanted(event.currentTarget.value)}
    />
  );
  return (
    <Panel title="All tracks" aside={filter}>
      {matching.length === 0 && <Empty>No track matches.</Empty>}
      <List items={matching} first={FIRST_TRACKS}>
        {(track) => (
          <li key={track.id} class="linked track-row">
            <div>
              <a href={trackHref(track.id)}>{track.id}</a>
              <p class="faint clamped">{track.topic}</p>
            </div>
            <div>
              <ConditionPill track={track} />
            </div>
            <span class="faint">{progressOf(track)}</span>
            <span class={track.facts?.spent.usd === null ? "faint amount" : "amount"}>
              {costOf(track)}
            </span>
            <Time at={track.updatedAt} />
          </li>
        )}
      </List>
    </Panel>
  );
}

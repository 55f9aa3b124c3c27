import { isFinished, isHalted, needsOf } from "../../views/attention.ts";
import type { Overview } from "../../views/types.ts";
import {
  CostPanel,
  FinishedPanel,
  NeedsPanel,
  ReadyPanel,
  RunningPanel,
  StuckPanel,
} from "../components/overview-panels.tsx";
import { TrackTable } from "../components/track-table.tsx";
import { cost, counted, line, type Tone } from "../format.ts";

export function OverviewPage({ overview }: { overview: Overview }) {
  const { tracks } = overview;
  if (tracks.length === 0) return <Welcome root={overview.root} />;
  return (
    <>
      <h1 class="unseen">Overview of {overview.name}</h1>
      <Tiles overview={overview} />
      <div class="columns">
        <div>
          <NeedsPanel tracks={tracks} />
          <StuckPanel tracks={tracks.filter(isHalted)} />
          <RunningPanel tracks={tracks.filter(({ condition }) => condition === "running")} />
          <ReadyPanel tracks={tracks.filter(({ condition }) => condition === "ready")} />
        </div>
        <div>
          <FinishedPanel overview={overview} />
          <CostPanel overview={overview} />
        </div>
      </div>
      <TrackTable tracks={tracks} />
    </>
  );
}

function Tiles({ overview: { tracks, landed, lastDay } }: { overview: Overview }) {
  const needs = tracks.reduce((sum, track) => sum + needsOf(track), 0);
  const blocked = tracks.filter(({ condition }) => condition === "waiting").length;
  const running = tracks.filter(({ condition }) => condition === "running").length;
  const stuck = tracks.filter(isHalted).length;
  const finished = tracks.filter(isFinished).length;
  return (
    <div class="tiles">
      <Tile panel="needs" label="Needs you" tone={needs > 0 ? "warn" : "plain"} figure={needs}>
        {blocked > 0 ? `${counted(blocked, "track")} held up` : "no track is held up"}
      </Tile>
      <Tile panel="stuck" label="Stuck" tone={stuck > 0 ? "bad" : "plain"} figure={stuck}>
        {line(`of ${counted(tracks.length, "track")}`, running > 0 && `${running} running`)}
      </Tile>
      <Tile
        panel="finished"
        label="Finished"
        tone={finished + landed.length > 0 ? "good" : "plain"}
        figure={finished + landed.length}
      >
        {line(
          counted(finished, "track"),
          landed.length > 0 && counted(landed.length, "recent task"),
        )}
      </Tile>
      <Tile
        panel="cost"
        label="Est. cost, last 24 h"
        figure={cost(lastDay.attempts > 0 ? lastDay.usd : 0, lastDay.unpriced > 0)}
      >
        {line(
          counted(lastDay.attempts, "attempt"),
          lastDay.unpriced > 0 && `${lastDay.unpriced} unpriced`,
        )}
      </Tile>
    </div>
  );
}

interface TileProps {
  /** The id of the panel that has the details. */
  panel: string;
  label: string;
  figure: number | string;
  tone?: Tone;
  children: string;
}

function Tile({ panel, label, figure, tone, children }: TileProps) {
  const goToPanel = (): void => {
    const target = document.getElementById(panel);
    target?.scrollIntoView();
    target?.focus();
  };
  return (
    <button type="button" class={`tile ${tone ?? ""}`} onClick={goToPanel}>
      <span>{label}</span>
      <strong>{figure}</strong>
      <span class="faint">{children}</span>
    </button>
  );
}

function Welcome({ root }: { root: string }) {
  return (
    <section class="panel welcome">
      <h1>There is no track yet</h1>
      <p>
        A track is one goal that an agent works toward. Start one in <code>{root}</code>, and this
        page shows what finished, what is stuck, what it cost and what needs you.
      </p>
      <h2>Work through a task list</h2>
      <pre>./loop new backlog --from PRD.md && ./loop</pre>
      <h2>Plan, make and review one change</h2>
      <pre>./loop build "Add CSV export"</pre>
    </section>
  );
}

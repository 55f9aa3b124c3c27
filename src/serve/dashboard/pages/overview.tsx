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
import { TaskPanel } from "../components/tasks.tsx";
import { TrackTable } from "../components/track-table.tsx";
import { cost, counted, line, type Tone } from "../format.ts";

export function OverviewPage({ overview }: { overview: Overview }) {
  const { tracks, counts } = overview;
  const withTasks = tracks.filter(({ workflow }) => workflow === "tasks");
  const hasTasks = withTasks.length > 0;
  if (tracks.length === 0) return <Welcome root={overview.root} />;
  return (
    <>
      <h1 class="unseen">Overview of {overview.name}</h1>
      <Tiles overview={overview} hasTasks={hasTasks} />
      <div class="columns">
        <div>
          <NeedsPanel tracks={tracks} />
          <TaskPanel
            title="Parked"
            id="parked"
            tone="bad"
            isGroup
            tasks={overview.parked}
            total={counts.parked}
            empty={hasTasks ? "No task is parked." : undefined}
          />
          <StuckPanel tracks={tracks.filter(isHalted)} />
          <RunningPanel tracks={tracks.filter(({ condition }) => condition === "running")} />
          <ReadyPanel tracks={tracks.filter(({ condition }) => condition === "ready")} />
        </div>
        <div>
          <TaskPanel
            title="Landed"
            id="landed"
            tone="good"
            isGroup
            first={6}
            tasks={overview.landed}
            total={counts.landed}
            empty={hasTasks ? "No task has landed yet." : undefined}
          />
          <TaskPanel
            title="Open"
            id="open"
            isGroup
            tasks={overview.open}
            total={counts.open}
            empty={hasTasks ? "No task is open." : undefined}
            track={withTasks.length === 1 ? withTasks[0] : undefined}
          />
          <TaskPanel
            title="Skipped"
            isGroup
            first={3}
            tasks={overview.skipped}
            total={counts.skipped}
          />
          <FinishedPanel tracks={tracks.filter(isFinished)} />
          <CostPanel overview={overview} />
        </div>
      </div>
      <TrackTable tracks={tracks} />
    </>
  );
}

function Tiles({
  overview: { tracks, counts, lastDay },
  hasTasks,
}: {
  overview: Overview;
  hasTasks: boolean;
}) {
  const needs = tracks.reduce((sum, track) => sum + needsOf(track), 0);
  const stopped = tracks.filter((track) => isHalted(track) || track.condition === "waiting").length;
  const running = tracks.filter(({ condition }) => condition === "running").length;
  return (
    <div class="tiles">
      <Tile panel="needs" label="Needs you" tone={needs > 0 ? "warn" : "plain"} figure={needs}>
        {line(
          stopped > 0 ? `${counted(stopped, "track")} held up` : "no track is held up",
          running > 0 && `${running} running`,
        )}
      </Tile>
      {hasTasks && (
        <>
          <Tile
            panel="parked"
            label="Parked"
            tone={counts.parked > 0 ? "bad" : "plain"}
            figure={counts.parked}
          >
            tasks given up on
          </Tile>
          <Tile
            panel="landed"
            label="Landed"
            tone={counts.landed > 0 ? "good" : "plain"}
            figure={counts.landed}
          >
            in the last day of work
          </Tile>
          <Tile panel="open" label="Open" figure={counts.open}>
            {counts.skipped > 0 ? `and ${counts.skipped} skipped` : "tasks to do"}
          </Tile>
        </>
      )}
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

import { useState } from "preact/hooks";
import { isHalted, needsOf } from "../../views/attention.ts";
import type { TrackSummary, TrackView } from "../../views/types.ts";
import { IS_LIVE, useView } from "../api.ts";
import { Awaited, ConditionPill, Fold, Panel, Text } from "../components/basics.tsx";
import { Blocks } from "../components/blocks.tsx";
import { NotePanel, RunButtons } from "../components/controls.tsx";
import { Diff } from "../components/diff.tsx";
import { ResultsPanel } from "../components/evidence.tsx";
import { LiveOutput } from "../components/live.tsx";
import { NeedsPanel } from "../components/overview-panels.tsx";
import { TaskPanel } from "../components/tasks.tsx";
import { Timeline } from "../components/timeline.tsx";
import { progressOf } from "../components/track-table.tsx";
import { CONDITION_TONES, costOf, line } from "../format.ts";

export function TrackPage({ track }: { track: TrackSummary }) {
  const [page, setPage] = useState(1);
  const version = JSON.stringify(track);
  const loaded = useView({ view: "track", track: track.id, page }, { version });
  const view = loaded.value;
  const spent = costOf(track);
  return (
    <>
      <div class="title">
        <div class="grow">
          <h1>
            {track.id} <ConditionPill track={track} />
          </h1>
          <p>{track.topic}</p>
          <p class="faint">{line(progressOf(track), spent && `estimated cost ${spent}`)}</p>
        </div>
        <RunButtons track={track} />
      </div>
      {isHalted(track) && (track.why || track.advice) && (
        <p class={`notice ${CONDITION_TONES[track.condition]}`}>
          <strong>{track.why}</strong> <Text>{track.advice ?? ""}</Text>
        </p>
      )}
      {view?.faults.map((fault) => (
        <p key={fault} class="notice warn">
          <Text>{fault}</Text>
        </p>
      ))}
      {track.facts && (
        <div class="columns uneven">
          <div>
            {needsOf(track) > 0 && <NeedsPanel tracks={[track]} />}
            <TaskPanel
              title="Parked"
              tone="bad"
              isGroup
              tasks={view?.tasks.filter(({ group }) => group === "parked") ?? []}
            />
            {IS_LIVE && track.condition === "running" && <LiveOutput track={track} />}
            <Awaited loaded={loaded}>{(value) => <Evidence view={value} />}</Awaited>
            <AllChanges track={track} />
          </div>
          <div>
            <NotePanel track={track} notes={view?.noteRows ?? []} />
            {view && (
              <>
                <TaskPanel title="Tasks" first={12} tasks={view.tasks} track={track} />
                <Timeline
                  track={track.id}
                  entries={view.timeline}
                  paging={view.pages > 1 && <Paging page={page} pages={view.pages} go={setPage} />}
                />
                <Goal view={view} />
              </>
            )}
          </div>
        </div>
      )}
    </>
  );
}

function Evidence({ view: { scorecard, results } }: { view: TrackView }) {
  if (scorecard.length === 0) return <ResultsPanel results={results} />;
  const blocks = scorecard.filter((block) => block.type !== "heading" || block.level > 1);
  return (
    <Panel title="Scorecard">
      <Blocks blocks={blocks} />
    </Panel>
  );
}

function AllChanges({ track: { id, facts } }: { track: TrackSummary }) {
  const loaded = useView({ view: "changes", track: id }, { version: String(facts?.iteration) });
  return (
    <Panel title="Changes" aside="since the track began">
      <Awaited loaded={loaded}>{(changes) => <Diff changes={changes} />}</Awaited>
    </Panel>
  );
}

function Goal({ view: { goal } }: { view: TrackView }) {
  if (goal.length === 0) return null;
  return (
    <div class="panel">
      <Fold summary={<h2>Goal</h2>}>
        <Blocks blocks={goal} />
      </Fold>
    </div>
  );
}

function Paging({ page, pages, go }: { page: number; pages: number; go: (page: number) => void }) {
  if (!IS_LIVE) return <>the latest records</>;
  return (
    <div class="buttons">
      <button type="button" disabled={page <= 1} onClick={() => go(page - 1)}>
        Newer
      </button>
      <button type="button" disabled={page >= pages} onClick={() => go(page + 1)}>
        Older
      </button>
    </div>
  );
}

import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { needsOf } from "../views/attention.ts";
import type { Overview } from "../views/types.ts";
import { IS_LIVE, useView } from "./api.ts";
import { ProblemNotice } from "./components/basics.tsx";
import { Header, ProjectSwitch } from "./components/header.tsx";
import { Toasts } from "./components/toasts.tsx";
import { holdButtons } from "./hold.ts";
import { LearningPage } from "./pages/learning.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import { RecordPage } from "./pages/record.tsx";
import { TaskPage } from "./pages/task.tsx";
import { TrackPage } from "./pages/track.tsx";
import { type Route, useRoute } from "./route.ts";

const POLL_MS = 1500;

export function App() {
  const route = useRoute();
  const { value: overview, problem } = useView({ view: "overview" }, { everyMs: POLL_MS });
  const needs = overview?.tracks.reduce((sum, track) => sum + needsOf(track), 0);
  const title = `${needs ? `(${needs}) ` : ""}${route.task ?? route.track ?? overview?.name ?? ""} · trackloop`;
  useEffect(() => {
    document.title = title;
  }, [title]);

  // These decide which buttons there are, and where.
  const layout =
    overview &&
    JSON.stringify([
      overview.counts,
      overview.tracks.map(({ id, condition, waiting }) => [
        id,
        condition,
        waiting.map((each) => each.id),
      ]),
    ]);
  const earlier = useRef(layout);
  useLayoutEffect(() => {
    if (earlier.current !== undefined && earlier.current !== layout) holdButtons();
    earlier.current = layout;
  }, [layout]);

  return (
    <>
      <Header name={overview?.name} route={route} />
      {IS_LIVE && <ProjectSwitch />}
      <main tabIndex={-1}>
        {problem && <ProblemNotice problem={problem} />}
        {overview && <Page route={route} overview={overview} />}
      </main>
      <Toasts />
    </>
  );
}

function Page({ route, overview }: { route: Route; overview: Overview }) {
  if (route.learning !== undefined) return <LearningPage />;
  if (route.track === undefined) return <OverviewPage overview={overview} />;

  const track = overview.tracks.find(({ id }) => id === route.track);
  if (!track) {
    const error = `there is no track "${route.track}"`;
    return <ProblemNotice problem={{ error, remedy: "The overview lists the tracks." }} />;
  }
  if (route.task !== undefined)
    return <TaskPage key={`${track.id}/${route.task}`} track={track} task={route.task} />;
  return route.record === undefined ? (
    <TrackPage key={track.id} track={track} />
  ) : (
    <RecordPage key={`${track.id}/${route.record}`} track={track} record={route.record} />
  );
}

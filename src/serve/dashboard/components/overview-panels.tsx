// The panels of the overview page.

import type { Overview, TrackSummary, Waiting } from "../../views/types.ts";
import { costOf, counted, line, scoreOf } from "../format.ts";
import { trackHref } from "../route.ts";
import { ConditionPill, Empty, List, Panel, Text, Time } from "./basics.tsx";
import { ChecksChart, SpendChart } from "./chart.tsx";
import { ApprovalRow, RunButtons } from "./controls.tsx";
import { describeCall } from "./live.tsx";

/** Without an approval, the track is blocked by something the user must fix, such as a login. */
interface Need {
  track: TrackSummary;
  approval?: Waiting;
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export function NeedsPanel({ tracks }: { tracks: TrackSummary[] }) {
  const needs = tracks.flatMap((track): Need[] => {
    if (track.waiting.length > 0) return track.waiting.map((approval) => ({ track, approval }));
    return track.condition === "waiting" ? [{ track }] : [];
  });
  // Approvals that block a track come before proposals.
  const rank = ({ approval }: Need) => Number(approval?.kind === "proposal");
  return (
    <Panel title="Needs you" id="needs" tone={needs.length > 0 ? "warn" : undefined}>
      {needs.length === 0 && <Empty>Nothing waits for you.</Empty>}
      <List items={needs.sort((a, b) => rank(a) - rank(b))} first={10}>
        {({ track, approval }) =>
          approval ? (
            <ApprovalRow key={approval.id} track={track} approval={approval} />
          ) : (
            <HaltedRow key={track.id} track={track} />
          )
        }
      </List>
    </Panel>
  );
}

export function StuckPanel({ tracks }: { tracks: TrackSummary[] }) {
  if (tracks.length === 0) return null;
  return (
    <Panel title="Stuck" tone="bad" aside={counted(tracks.length, "track")}>
      <List items={tracks} first={3}>
        {(track) => <HaltedRow key={track.id} track={track} />}
      </List>
    </Panel>
  );
}

function HaltedRow({ track }: { track: TrackSummary }) {
  return (
    <li class="linked">
      <div class="row-head">
        <a href={trackHref(track.id, track.record)}>{track.id}</a>
        <ConditionPill track={track} />
        <Time at={track.updatedAt} />
      </div>
      <div class="row-foot">
        <div class="grow">
          <p class="clamped">{track.why ?? track.topic}</p>
          <p class="faint">
            <Text>{track.advice ?? ""}</Text>
          </p>
        </div>
        <RunButtons track={track} />
      </div>
    </li>
  );
}

export function RunningPanel({ tracks }: { tracks: TrackSummary[] }) {
  if (tracks.length === 0) return null;
  return (
    <Panel title="Running" tone="busy">
      <List items={tracks}>
        {(track) => (
          <li key={track.id} class="linked">
            <div class="row-head">
              <a href={trackHref(track.id)}>{track.id}</a>
              <ConditionPill track={track} />
              <Time at={track.call?.since} />
            </div>
            <p class="faint">{line(describeCall(track), scoreOf(track.tasks, "tasks"))}</p>
          </li>
        )}
      </List>
    </Panel>
  );
}

/** Answering an approval does not start a run, so the answered track appears in this panel. */
export function ReadyPanel({ tracks }: { tracks: TrackSummary[] }) {
  if (tracks.length === 0) return null;
  return (
    <Panel title="Ready to run">
      <List items={tracks} first={3}>
        {(track) => (
          <li key={track.id} class="linked row-head">
            <a href={trackHref(track.id)}>{track.id}</a>
            <span class="faint grow clamped">{track.topic}</span>
            <RunButtons track={track} />
          </li>
        )}
      </List>
    </Panel>
  );
}

export function FinishedPanel({ tracks }: { tracks: TrackSummary[] }) {
  if (tracks.length === 0) return null;
  return (
    <Panel title="Finished" aside={counted(tracks.length, "track")}>
      <List items={tracks} first={4}>
        {(track) => (
          <li key={track.id} class="linked">
            <div class="row-head">
              <a href={trackHref(track.id)} class="grow clamped">
                {track.topic ?? track.id}
              </a>
              <ConditionPill track={track} />
            </div>
            <div class="row-head">
              <span class="faint grow">
                {line(
                  track.id,
                  counted(track.facts?.iteration ?? 0, "iteration"),
                  scoreOf(track.checks, "checks"),
                  track.facts?.spent.usd !== null && costOf(track),
                )}
              </span>
              <Time at={track.updatedAt} />
            </div>
          </li>
        )}
      </List>
    </Panel>
  );
}

export function CostPanel({ overview: { tracks, days } }: { overview: Overview }) {
  const usdOf = ({ facts }: TrackSummary): number => facts?.spent.usd ?? 0;
  const costly = tracks.filter((track) => usdOf(track) > 0).sort((a, b) => usdOf(b) - usdOf(a));
  const points = days.map((day) => {
    const [, month = 1, date] = day.date.split("-").map(Number);
    return { ...day, label: `${date} ${MONTHS[month - 1]}` };
  });
  return (
    <Panel title="Cost and checks" id="cost" aside="last 14 days, estimated at API prices">
      <div class="charts">
        <SpendChart title="Spend a day" points={points} />
        <ChecksChart title="Checks passing" points={points} />
      </div>
      {costly.length === 0 && <Empty>No agent has reported a cost for a track.</Empty>}
      <List items={costly} first={3}>
        {(track) => (
          <li key={track.id} class="linked row-head">
            <a href={trackHref(track.id)} class="grow">
              {track.id}
            </a>
            <span>
              {costOf(track)} <span class="faint">in all</span>
            </span>
          </li>
        )}
      </List>
    </Panel>
  );
}

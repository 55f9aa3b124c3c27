import type { RecordedFinding } from "../../../engine/history/types.ts";
import type { TaskView, TrackSummary } from "../../views/types.ts";
import { useView } from "../api.ts";
import { Awaited, Panel, Text } from "../components/basics.tsx";
import { ApprovalRow } from "../components/controls.tsx";
import { Diff } from "../components/diff.tsx";
import { ChecksPanel, VerdictPanel } from "../components/evidence.tsx";
import { ProofPill, TaskControls, TaskPill, taskFacts } from "../components/tasks.tsx";
import { Timeline } from "../components/timeline.tsx";
import { trackHref } from "../route.ts";

export function TaskPage({ track, task }: { track: TrackSummary; task: string }) {
  const loaded = useView(
    { view: "task", track: track.id, task },
    { version: JSON.stringify(track) },
  );
  return <Awaited loaded={loaded}>{(view) => <Story track={track} task={view} />}</Awaited>;
}

function Story({ track, task }: { track: TrackSummary; task: TaskView }) {
  const { group, reason, restore } = task;
  const asked = track.waiting.filter((each) => each.task === task.id);
  return (
    <>
      <div class="title">
        <div class="grow">
          <h1>
            <a href={trackHref(track.id)}>{track.id}</a> <span class="faint">/</span> {task.title}{" "}
            <TaskPill task={task} /> {group === "landed" && <ProofPill task={task} />}
          </h1>
          <p class="faint">{taskFacts(task, task.attempts.length)}</p>
        </div>
        {(group === "open" || group === "asking") && <TaskControls task={task} track={track} />}
      </div>
      {reason && group !== "asking" && (
        <p class={`notice ${group === "parked" ? "bad" : "plain"}`}>
          <Text>{restore ? `${reason}\nTo bring its work back: \`${restore}\`` : reason}</Text>
        </p>
      )}
      <div class="columns uneven">
        <div>
          {asked.length > 0 && (
            <Panel title="Needs you" tone="warn">
              <ul class="rows">
                {asked.map((approval) => (
                  <ApprovalRow key={approval.id} track={track} approval={approval} />
                ))}
              </ul>
            </Panel>
          )}
          <Findings findings={task.findings} />
          <Panel title="Changes" aside="the whole task">
            <Diff changes={task.changes} />
          </Panel>
          <ChecksPanel runs={task.checkRuns} />
        </div>
        <div>
          {group !== "open" && group !== "asking" && <TaskControls task={task} track={track} />}
          {task.verdicts.map((given, at) => (
            <VerdictPanel key={at} {...given} />
          ))}
          <Timeline title="Attempts" track={track.id} entries={task.attempts.toReversed()} />
        </div>
      </div>
    </>
  );
}

function Findings({ findings }: { findings: RecordedFinding[] }) {
  if (findings.length === 0) return null;
  return (
    <Panel title="Findings" aside="by the gates, with no model">
      <ul class="rows">
        {findings.map(({ kind, place, message, excused }, at) => (
          <li key={at}>
            <p>
              <code>{kind}</code> <span class="file-name">{place}</span>
            </p>
            <p>{message}</p>
            {excused && <p class="quote">Excused: {excused}</p>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

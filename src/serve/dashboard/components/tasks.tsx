// Tasks in a list, and the controls that steer one.

import { proofInWords, sizeInWords } from "../../../engine/history/words.ts";
import type { TaskRow, TrackSummary } from "../../views/types.ts";
import { IS_LIVE } from "../api.ts";
import { cost, counted, line, type Tone } from "../format.ts";
import { taskHref } from "../route.ts";
import { ActionButton, ActionForm } from "./action-form.tsx";
import { Empty, List, Panel, Pill } from "./basics.tsx";

type Task = Omit<TaskRow, "attemptCount" | "record">;

const GROUP_TONES: Record<Task["group"], Tone> = {
  asking: "warn",
  parked: "bad",
  landed: "good",
  skipped: "plain",
  open: "plain",
  done: "plain",
};

export function TaskPill({ task: { group, state } }: { task: Task }) {
  const isNext = state === "next" && group === "open";
  return (
    <Pill tone={isNext ? "busy" : GROUP_TONES[group]}>{group === "open" ? state : group}</Pill>
  );
}

export function ProofPill({ task }: { task: Task }) {
  const tone = task.proof === "proved" ? "good" : task.proof === "review" ? "warn" : "plain";
  return <Pill tone={tone}>{proofInWords(task)}</Pill>;
}

export function taskFacts(task: Task, attempts: number): string {
  const hasLanded = task.group === "landed";
  return line(
    hasLanded && task.commit?.sha.slice(0, 7),
    hasLanded && sizeInWords(task),
    attempts > 0 && counted(attempts, "attempt"),
    task.usd !== null && cost(task.usd),
  );
}

interface TaskPanelProps {
  title: string;
  id?: string;
  tasks: TaskRow[];
  /** How many there are, if `tasks` has only the first. */
  total?: number;
  tone?: Tone;
  first?: number;
  /** All are of one group, which the title names. */
  isGroup?: boolean;
  empty?: string;
  /** To which a task can be added. */
  track?: TrackSummary | undefined;
}

export function TaskPanel({
  title,
  id,
  tasks,
  total = tasks.length,
  tone,
  first,
  isGroup,
  empty,
  track,
}: TaskPanelProps) {
  if (tasks.length === 0 && !empty) return null;
  const rest = total - tasks.length;
  return (
    <Panel
      title={title}
      id={id}
      tone={tasks.length > 0 ? tone : undefined}
      aside={rest > 0 && `${rest} more on their tracks' pages`}
    >
      {tasks.length === 0 && <Empty>{empty}</Empty>}
      <List items={tasks} first={first}>
        {(task) => (
          <li
            key={`${task.track}/${task.id}`}
            class={task.isSubtask && !isGroup ? "linked subtask" : "linked"}
          >
            <div class="row-head">
              <a href={taskHref(task.track, task.id)} class="grow clamped">
                {task.title}
              </a>
              {task.group === "landed" && <ProofPill task={task} />}
              {(!isGroup || (task.group === "open" && task.state !== "open")) && (
                <TaskPill task={task} />
              )}
            </div>
            <p class="faint">{line(isGroup && task.track, taskFacts(task, task.attemptCount))}</p>
            {task.group !== "landed" && task.reason && (
              <p class="clamped">{task.question?.question ?? task.reason}</p>
            )}
            {task.findings.map(
              ({ kind, excused }, at) =>
                task.group === "landed" &&
                excused && (
                  <p key={at} class="clamped">
                    Excused {kind}: {excused}
                  </p>
                ),
            )}
          </li>
        )}
      </List>
      {IS_LIVE && track && (
        <div class="body footer">
          <ActionForm
            label="New task"
            placeholder="A new task"
            submit={{ label: "Add", action: (text) => ({ action: "add", track: track.id, text }) }}
          />
        </div>
      )}
    </Panel>
  );
}

/** None of these starts a run. */
export function TaskControls({ task, track }: { task: Task; track: TrackSummary }) {
  const { id, title, group, commit } = task;
  if (!IS_LIVE || group === "done" || (group === "landed" && !commit)) return null;
  const target = { track: track.id, task: id };
  const skip = <ActionButton action={{ action: "skip", ...target }}>Skip</ActionButton>;
  if (group === "open" || group === "asking") return skip;

  const isLanded = group === "landed";
  const takesBack = isLanded
    ? `Take “${title}” back? If the checks pass without it, a new commit undoes it.`
    : undefined;
  return (
    <Panel
      title={isLanded ? "Take it back" : "Try it again"}
      aside={isLanded && track.condition === "running" && "stop the run first"}
    >
      <div class="body">
        <ActionForm
          label="Advice"
          placeholder="Advice for the next attempt"
          submit={{
            label: "Redo",
            allowsEmpty: true,
            confirmation: takesBack,
            action: (text) => ({ action: "redo", ...target, text }),
          }}
        >
          {() =>
            isLanded ? (
              <ActionButton action={{ action: "drop", ...target }} confirmation={takesBack}>
                Drop
              </ActionButton>
            ) : (
              group === "parked" && skip
            )
          }
        </ActionForm>
      </div>
    </Panel>
  );
}

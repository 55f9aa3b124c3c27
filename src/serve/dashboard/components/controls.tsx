// The controls that steer a track. They are hidden in a static report.

import { useState } from "preact/hooks";
import { isFinished } from "../../views/attention.ts";
import type { NoteRow, TrackSummary, Waiting } from "../../views/types.ts";
import { IS_LIVE } from "../api.ts";
import { counted, line } from "../format.ts";
import { taskHref, trackHref } from "../route.ts";
import { ActionButton, ActionForm } from "./action-form.tsx";
import { Panel, Pill, Text, Time } from "./basics.tsx";

const MORE_ITERATIONS = 10;

const KINDS: Record<Waiting["kind"], string> = {
  question: "question",
  test_changes: "changed tests",
  unverified: "unverified work",
  commits: "commits",
  proposal: "proposed task",
  deploy: "deploy",
  delete: "delete",
  decision: "decision",
};

/** A higher cap, for a track that has reached its own. */
function raisedCap({ facts, cap }: TrackSummary): number | undefined {
  const isCapped = facts && cap !== undefined && facts.iteration >= cap;
  return isCapped ? facts.iteration + MORE_ITERATIONS : undefined;
}

/** Says, before the click, what a resumed run will do besides going on. */
function Terms({ track, isWhole }: { track: TrackSummary; isWhole: boolean }) {
  const { flags = [], raisedFlags, retries } = track;
  const used = (isWhole && raisedFlags) || flags;
  const terms = [
    isWhole && retries ? `It tries ${counted(retries, "parked task")} again.` : "",
    used.length > 0 ? `It runs with \`${used.join(" ")}\`.` : "",
  ]
    .join(" ")
    .trim();
  return terms ? (
    <p class="faint terms">
      <Text>{terms}</Text>
    </p>
  ) : null;
}

export function RunButtons({ track }: { track: TrackSummary }) {
  const { id, condition, facts, stopping, raisedFlags } = track;
  if (!IS_LIVE) return null;
  if (condition === "running") {
    return (
      <div class="buttons">
        <ActionButton action={{ action: "stop", track: id }} disabled={!!stopping}>
          Stop after this iteration
        </ActionButton>
        <ActionButton
          action={{ action: "stop", track: id, now: true }}
          disabled={stopping === "now"}
        >
          Stop now
        </ActionButton>
      </div>
    );
  }
  const awaitsAnswer = track.waiting.some(({ kind }) => kind !== "proposal");
  if (!facts || isFinished(track) || (condition === "waiting" && awaitsAnswer)) return null;
  const cap = raisedCap(track);
  const label =
    condition === "ready" && facts.iteration === 0
      ? "Run"
      : raisedFlags
        ? "Resume with a higher budget"
        : "Resume";
  return (
    <div class="run">
      <ActionButton action={{ action: "resume", track: id, cap, raise: !!raisedFlags }}>
        {cap ? `Run ${MORE_ITERATIONS} more` : label}
      </ActionButton>
      <Terms track={track} isWhole />
    </div>
  );
}

export function NotePanel({ track, notes }: { track: TrackSummary; notes: NoteRow[] }) {
  const [text, setText] = useState("");
  if (!IS_LIVE) return null;
  const sent = { disabled: !text.trim(), onDone: () => setText("") };
  // A question has a field of its own, so that no note is taken for its answer.
  const mayResume =
    track.condition !== "running" && !track.waiting.some(({ takesText }) => takesText);
  return (
    <Panel title="Tell the agent">
      <div class="body">
        <textarea
          rows={2}
          aria-label="Note"
          placeholder="Its next iteration gets this"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <div class="buttons">
          <ActionButton action={{ action: "note", track: track.id, text }} {...sent}>
            Send note
          </ActionButton>
          {mayResume && (
            <ActionButton
              action={{
                action: "resume",
                track: track.id,
                text,
                cap: raisedCap(track),
                raise: !!track.raisedFlags,
              }}
              {...sent}
            >
              Resume with this
            </ActionButton>
          )}
        </div>
        {mayResume && text.trim() && <Terms track={{ ...track, retries: track.parked }} isWhole />}
        {notes.map(({ text: note, task, isRead }, at) => (
          <p key={at} class="quote">
            <span class="faint">
              {line(isRead ? "Delivered" : "Waiting to be read", task && `for ${task}`)}:{" "}
            </span>
            {note}
          </p>
        ))}
      </div>
    </Panel>
  );
}

export function ApprovalRow({ track, approval }: { track: TrackSummary; approval: Waiting }) {
  const { kind, task, title, question, evidence, asked_at, command } = approval;
  const ofTrack = trackHref(track.id, kind === "question" ? track.record : undefined);
  return (
    <li class="approval">
      <div class="row-head">
        <Pill tone="warn">{KINDS[kind]}</Pill>
        <a href={task && title ? taskHref(track.id, task) : ofTrack}>{title ?? track.id}</a>
        {title && <span class="faint">{track.id}</span>}
        <Time at={asked_at} />
      </div>
      <p class="question">
        <Text>{question}</Text>
      </p>
      {evidence.map((item, at) => (
        <p key={at} class="quote">
          {item}
        </p>
      ))}
      {IS_LIVE ? (
        <Answers track={track} approval={approval} />
      ) : (
        <p class="faint">
          To answer: <code>{command}</code>
        </p>
      )}
    </li>
  );
}

function Answers({ track, approval }: { track: TrackSummary; approval: Waiting }) {
  const { id, kind, task } = approval;
  const isRunning = track.condition === "running";
  const takesText = approval.takesText && (!isRunning || task !== undefined);
  const submit = {
    label: isRunning ? "Answer" : "Answer and resume",
    action: (text: string) =>
      ({ action: "resume", track: track.id, task, text, cap: raisedCap(track) }) as const,
  };
  return (
    <>
      <ActionForm
        label={takesText ? "Your answer" : "Message"}
        placeholder={takesText ? "Your answer" : "A message, if you like"}
        submit={takesText ? submit : undefined}
      >
        {(text) => (
          <>
            <ActionButton
              action={{ action: "approve", track: track.id, id, text }}
              isPrimary={!takesText}
            >
              {kind === "question" ? "Yes" : "Approve"}
            </ActionButton>
            <ActionButton action={{ action: "reject", track: track.id, id, text }}>
              {kind === "question" ? "No" : "Reject"}
            </ActionButton>
          </>
        )}
      </ActionForm>
      {takesText && !isRunning && <Terms track={track} isWhole={false} />}
    </>
  );
}

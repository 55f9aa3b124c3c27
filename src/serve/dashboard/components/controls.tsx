// The controls that steer a track. They are hidden in a static report.

import { useState } from "preact/hooks";
import { isFinished } from "../../views/attention.ts";
import type { TrackSummary, Waiting } from "../../views/types.ts";
import { IS_LIVE } from "../api.ts";
import { line } from "../format.ts";
import { trackHref } from "../route.ts";
import { Panel, Pill, Text, Time } from "./basics.tsx";
import { ActionButton } from "./toasts.tsx";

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

export function RunButtons({ track }: { track: TrackSummary }) {
  const { id, condition, facts } = track;
  if (!IS_LIVE) return null;
  if (condition === "running") {
    return (
      <div class="buttons">
        <ActionButton action={{ action: "stop", track: id }}>
          Stop after this iteration
        </ActionButton>
        <ActionButton action={{ action: "stop", track: id, now: true }}>Stop now</ActionButton>
      </div>
    );
  }
  const awaitsAnswer = track.waiting.some(({ kind }) => kind !== "proposal");
  if (!facts || isFinished(track) || (condition === "waiting" && awaitsAnswer)) return null;
  const cap = raisedCap(track);
  const label = condition === "ready" && facts.iteration === 0 ? "Run" : "Resume";
  return (
    <ActionButton action={{ action: "resume", track: id, cap }}>
      {cap ? `Run ${MORE_ITERATIONS} more` : label}
    </ActionButton>
  );
}

export function NotePanel({ track, notes }: { track: TrackSummary; notes: string[] }) {
  const [text, setText] = useState("");
  if (!IS_LIVE) return null;
  const sent = { disabled: !text.trim(), onDone: () => setText("") };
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
          {track.condition !== "running" && (
            <ActionButton
              action={{ action: "resume", track: track.id, text, cap: raisedCap(track) }}
              {...sent}
            >
              Resume with this
            </ActionButton>
          )}
        </div>
        {notes.map((note, at) => (
          <p key={at} class="quote">
            <span class="faint">Waiting to be read: </span>
            {note}
          </p>
        ))}
      </div>
    </Panel>
  );
}

export function ApprovalRow({ track, approval }: { track: TrackSummary; approval: Waiting }) {
  const { id, kind, task, question, evidence, asked_at } = approval;
  return (
    <li class="approval">
      <div class="row-head">
        <Pill tone="warn">{KINDS[kind]}</Pill>
        <a href={trackHref(track.id, kind === "question" ? track.record : undefined)}>
          {line(track.id, task)}
        </a>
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
          <Text>{`Answer with \`./loop approve ${id}\` or \`./loop reject ${id}\`.`}</Text>
        </p>
      )}
    </li>
  );
}

function Answers({ track, approval }: { track: TrackSummary; approval: Waiting }) {
  const [text, setText] = useState("");
  const answer = { track: track.id, id: approval.id, text };
  const takesText = approval.takesText && track.condition !== "running";
  return (
    <div class="buttons">
      <input
        aria-label={takesText ? "Your answer" : "Message"}
        placeholder={takesText ? "Your answer" : "A message, if you like"}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {takesText && (
        <ActionButton
          action={{ action: "resume", track: track.id, text, cap: raisedCap(track) }}
          disabled={!text.trim()}
          isPrimary
        >
          Answer and resume
        </ActionButton>
      )}
      <ActionButton action={{ action: "approve", ...answer }} isPrimary={!takesText}>
        {approval.kind === "question" ? "Yes" : "Approve"}
      </ActionButton>
      <ActionButton action={{ action: "reject", ...answer }}>
        {approval.kind === "question" ? "No" : "Reject"}
      </ActionButton>
    </div>
  );
}

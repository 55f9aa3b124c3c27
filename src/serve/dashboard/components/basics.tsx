import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Problem, TrackSummary } from "../../views/types.ts";
import { IS_LIVE, type Loaded } from "../api.ts";
import { CONDITION_TONES, duration, type Tone } from "../format.ts";

interface PanelProps {
  title: string;
  /** Shown at the far end of the title's line. */
  aside?: ComponentChildren;
  id?: string;
  tone?: Tone;
  children: ComponentChildren;
}

export function Panel({ title, aside, id, tone, children }: PanelProps) {
  return (
    <section
      class={`panel ${tone ?? ""}`}
      id={id}
      aria-label={title}
      tabIndex={id ? -1 : undefined}
    >
      <header>
        <h2>{title}</h2>
        {aside && <div class="faint">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export function Pill({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`pill ${tone}`}>{children}</span>;
}

export function ConditionPill({ track }: { track: TrackSummary }) {
  return <Pill tone={CONDITION_TONES[track.condition]}>{track.headline}</Pill>;
}

/** `passed` is undefined if nothing has judged the item. */
export function Mark({ passed }: { passed: boolean | undefined }) {
  const judged = passed ? ["good", "✓", "passed"] : ["bad", "✕", "failed"];
  const [tone, sign, label] = passed === undefined ? ["plain", "?", "not judged"] : judged;
  return (
    <span class={`mark ${tone}`} role="img" aria-label={label}>
      {sign}
    </span>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

/** The live page shows how long ago. A report is read later, so it shows the date and time. */
export function Time({ at }: { at: string | undefined }) {
  const date = new Date(at ?? "");
  if (Number.isNaN(date.getTime())) return null;
  const seconds = (Date.now() - date.getTime()) / 1000;
  const ago = seconds < 60 ? "just now" : `${duration(seconds)} ago`;
  return (
    <time dateTime={at} title={date.toString()}>
      {IS_LIVE ? ago : date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
    </time>
  );
}

/** Plain text, in which only `code` stands out. */
export function Text({ children }: { children: string }) {
  const parts = children.split(/`([^`\n]+)`/);
  return <>{parts.map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

export function ProblemNotice({ problem }: { problem: Problem }) {
  return (
    <p class="notice bad" role="alert">
      <strong>{problem.error}.</strong> <Text>{problem.remedy}</Text>
    </p>
  );
}

interface AwaitedProps<T> {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}

export function Awaited<T>({ loaded: { value, problem }, children }: AwaitedProps<T>) {
  if (value) return <>{children(value)}</>;
  return problem ? <ProblemNotice problem={problem} /> : <Empty>Loading…</Empty>;
}

interface ListProps<T> {
  items: T[];
  /** How many are shown before "Show all" is pressed. */
  first?: number;
  children: (item: T) => ComponentChildren;
}

/** `children` must return an `li` element for each item. */
export function List<T>({ items, first = 5, children }: ListProps<T>) {
  const [isWhole, setWhole] = useState(false);
  return (
    <>
      <ul class="rows">{(isWhole ? items : items.slice(0, first)).map(children)}</ul>
      {items.length > first && (
        <button type="button" class="more" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show fewer" : `Show all ${items.length}`}
        </button>
      )}
    </>
  );
}

interface FoldProps {
  summary: ComponentChildren;
  open?: boolean;
  children: ComponentChildren;
}

/** The content is rendered only while open, since a record can hold megabytes. */
export function Fold({ summary, open = false, children }: FoldProps) {
  const [isOpen, setOpen] = useState(open);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

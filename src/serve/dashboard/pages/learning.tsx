import type { Learning } from "../../views/types.ts";
import { useView } from "../api.ts";
import { Awaited, Empty, List, Panel, Pill, Text, Time } from "../components/basics.tsx";
import { counted, line } from "../format.ts";

const POLL_MS = 10_000;

const SIGNAL_TONES = {
  "failure-cluster": "bad",
  "success-pattern": "good",
  "verifier-stamp": "plain",
} as const;

export function LearningPage() {
  const loaded = useView({ view: "learning" }, { everyMs: POLL_MS });
  return (
    <>
      <div class="title">
        <div>
          <h1>Learning</h1>
          <p class="faint">What runs have taught, and what keeps happening.</p>
        </div>
      </div>
      <Awaited loaded={loaded}>
        {(learning) => (
          <div class="columns">
            <div>
              <Memory learning={learning} />
            </div>
            <div>
              <Signals learning={learning} />
            </div>
          </div>
        )}
      </Awaited>
    </>
  );
}

function Memory({ learning }: { learning: Learning }) {
  const { observations, observationCount, unreadable, isMemoryOff } = learning;
  const amount = line(
    counted(observationCount, "observation"),
    unreadable > 0 && `${unreadable} skipped`,
  );
  return (
    <Panel title="Memory" aside={amount}>
      {isMemoryOff && (
        <p class="notice warn">
          <Text>
            Memory is switched off, because runs failed more often with it. `./loop memory breaker
            --reset` switches it on.
          </Text>
        </p>
      )}
      {observations.length === 0 && (
        <Empty>
          <Text>Nothing yet. Runs add lessons here, and so does `./loop memory add`.</Text>
        </Empty>
      )}
      <List items={observations} first={10}>
        {({ id, title, text, trust, scope, confirmations, contradictions }) => (
          <li key={id}>
            <div class="row-head">
              <strong class="grow">{title}</strong>
              <Pill tone={trust > 0.5 ? "good" : "plain"}>trust {trust.toFixed(2)}</Pill>
            </div>
            {text !== title && <p class="as-written">{text}</p>}
            <p class="faint">
              {line(id, scope, `${confirmations} for`, `${contradictions} against`)}
            </p>
          </li>
        )}
      </List>
    </Panel>
  );
}

function Signals({ learning: { signals, signalCount } }: { learning: Learning }) {
  return (
    <Panel title="Signals" aside={counted(signalCount, "signal")}>
      {signals.length === 0 && (
        <Empty>
          <Text>Nothing yet. `./loop signals` finds them in what runs have done.</Text>
        </Empty>
      )}
      <List items={signals} first={10}>
        {({ id, ts, signal_type, task_type, count, recommended_action, context }) => (
          <li key={id}>
            <div class="row-head">
              <strong>{line(task_type, context.category)}</strong>
              <Pill tone={SIGNAL_TONES[signal_type]}>{signal_type}</Pill>
              <Time at={ts} />
            </div>
            {context.errors[0] && <p class="clamped">{context.errors[0]}</p>}
            <p class="faint">
              {line(counted(count, "attempt"), context.tracks.join(", "), recommended_action)}
            </p>
          </li>
        )}
      </List>
    </Panel>
  );
}

import { useState } from "preact/hooks";
import type { Section } from "../../../engine/history/types.ts";
import { attemptTitle } from "../../../engine/history/words.ts";
import type { RecordView, TrackSummary } from "../../views/types.ts";
import { useView } from "../api.ts";
import { Awaited, Fold, Panel, Pill, Time } from "../components/basics.tsx";
import { Blocks } from "../components/blocks.tsx";
import { Diff } from "../components/diff.tsx";
import { ChecksPanel, VerdictPanel } from "../components/evidence.tsx";
import { entryFacts } from "../components/timeline.tsx";
import { RESULT_TONES } from "../format.ts";
import { taskHref, trackHref } from "../route.ts";

const CALL_PART = /^(Prompt|Stdout|Stderr)\b/;
const SHOWN_AT_ONCE = ["What to try", "Gates", "Commit", "Warning", "Question"];

export function RecordPage({ track, record }: { track: TrackSummary; record: string }) {
  const loaded = useView({ view: "record", track: track.id, record }, { version: track.updatedAt });
  return <Awaited loaded={loaded}>{(view) => <Attempt track={track.id} view={view} />}</Awaited>;
}

function Attempt({ track, view }: { track: string; view: RecordView }) {
  const tone = RESULT_TONES[view.result];
  const calls = view.sections.filter(
    (section) => CALL_PART.test(section.title) && !isEmpty(section),
  );
  const others = view.sections.filter(({ title }) => !CALL_PART.test(title));
  return (
    <>
      <div class="title">
        <div class="grow">
          <h1>
            <a href={trackHref(track)}>{track}</a> <span class="faint">/</span> {attemptTitle(view)}{" "}
            <Pill tone={tone}>{view.result}</Pill>
          </h1>
          <p class="faint">
            {entryFacts(view)} · <Time at={view.at} />
          </p>
        </div>
        <nav class="buttons" aria-label="Records">
          {view.task && <a href={taskHref(track, view.task)}>Its task</a>}
          {view.previous && <a href={trackHref(track, view.previous)}>← Earlier</a>}
          {view.next && <a href={trackHref(track, view.next)}>Later →</a>}
        </nav>
      </div>
      {view.reason && <p class={`notice ${tone}`}>{view.reason}</p>}
      <div class="columns uneven">
        <div>
          <ChangesPanel view={view} />
          <ChecksPanel runs={view.checkRuns} />
          <Sections title="Prompts and replies" sections={calls} />
        </div>
        <div>
          {view.verdicts.map((given, at) => (
            <VerdictPanel key={at} {...given} />
          ))}
          <Sections title="Also recorded" sections={others} />
          <Panel title="Details">
            <dl class="body">
              {[...view.header, ["file", view.file]].map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ))}
            </dl>
          </Panel>
        </div>
      </div>
    </>
  );
}

function isEmpty({ blocks: [first] }: Section): boolean {
  return first?.type === "paragraph" && first.text === "(empty)";
}

function ChangesPanel({ view: { changes, wholeTask } }: { view: RecordView }) {
  const [isWhole, setWhole] = useState(true);
  const choice = wholeTask && (
    <div class="buttons">
      <button type="button" aria-pressed={isWhole} onClick={() => setWhole(true)}>
        The whole task
      </button>
      <button type="button" aria-pressed={!isWhole} onClick={() => setWhole(false)}>
        This iteration
      </button>
    </div>
  );
  return (
    <Panel title="Changes" aside={choice ?? "in this iteration"}>
      <Diff changes={(isWhole && wholeTask) || changes} />
    </Panel>
  );
}

function Sections({ title, sections }: { title: string; sections: Section[] }) {
  if (sections.length === 0) return null;
  return (
    <Panel title={title}>
      {sections.map((section, at) => (
        <Fold key={at} summary={section.title} open={SHOWN_AT_ONCE.includes(section.title)}>
          <Blocks blocks={section.blocks} />
        </Fold>
      ))}
    </Panel>
  );
}

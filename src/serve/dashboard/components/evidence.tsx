import type { Results } from "../../../store/progress.ts";
import type { RecordView } from "../../views/types.ts";
import { duration, line } from "../format.ts";
import { Empty, Fold, Mark, Panel, Pill } from "./basics.tsx";
import { Blocks } from "./blocks.tsx";

export function ResultsPanel({ results: { checks, criteria } }: { results: Results }) {
  return (
    <Panel title="Evidence" aside="as the last iteration left it">
      {checks.length + criteria.length === 0 && (
        <Empty>No check has run, and no verdict has been given.</Empty>
      )}
      <ul class="rows">
        {checks.map(({ name, passed, result, duration_ms, output }) => (
          <li key={name}>
            <div class="row-head">
              <Mark passed={passed} />
              <span class="file-name grow">{name}</span>
              <span class="faint">{line(result, duration(duration_ms / 1000))}</span>
            </div>
            {output && <pre>{output}</pre>}
          </li>
        ))}
        {criteria.map(({ text, met, reason }) => (
          <Criterion key={text} met={met} text={text} grounds={reason} />
        ))}
      </ul>
    </Panel>
  );
}

function Criterion({ met, text, grounds }: { met?: boolean; text: string; grounds?: string }) {
  return (
    <li class="marked">
      <Mark passed={met} />
      <div>
        <p>{text}</p>
        {grounds && <p class="faint">{grounds}</p>}
      </div>
    </li>
  );
}

export function ChecksPanel({ runs }: { runs: RecordView["checkRuns"] }) {
  if (runs.length === 0) return null;
  return (
    <Panel title="Checks" aside="run by trackloop">
      {runs.map(({ name, result, passed, blocks }, at) => {
        const summary = (
          <>
            <Mark passed={passed} />
            <span class="file-name grow">{name}</span>
            <span class="faint">{result}</span>
          </>
        );
        return (
          <Fold key={at} summary={summary} open={!passed}>
            <Blocks blocks={blocks} />
          </Fold>
        );
      })}
    </Panel>
  );
}

export function VerdictPanel({ role, verdict, criteria: texts }: RecordView["verdicts"][number]) {
  const { decision, criteria = [], findings = [] } = verdict;
  const remarks = [
    ["Feedback", verdict.feedback],
    ["Edge cases", verdict.edge_cases],
    ["Security", verdict.security],
    ...findings.map(({ text }) => ["Finding", text]),
  ].filter(([, text]) => text);
  const pill = <Pill tone={decision === "APPROVE" ? "good" : "bad"}>{decision}</Pill>;
  return (
    <Panel title={`Verdict of the ${role}`} aside={pill}>
      <ul class="rows">
        {criteria.map(({ id, met, evidence }) => (
          <Criterion
            key={id}
            met={met}
            text={texts[id - 1] ?? `Criterion ${id}`}
            grounds={evidence.join(", ")}
          />
        ))}
        {remarks.map(([name, text], at) => (
          <li key={at}>
            <p class="faint">{name}</p>
            <p class="as-written">{text}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

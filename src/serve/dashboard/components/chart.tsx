import type { Score } from "../../../engine/history/types.ts";
import { cost } from "../format.ts";

export interface Point {
  label: string;
  usd: number | null;
  checks: Score;
  href?: string;
}

interface Bar {
  /** From 0 to 1; undefined where there is nothing to show. */
  height: number | undefined;
  words: string;
}

interface ChartProps {
  title: string;
  /** The number shown beside the title. */
  figure: string;
  kind: "spend" | "checks";
  points: Point[];
  barOf: (point: Point) => Bar;
}

export function SpendChart({ title, points }: { title: string; points: Point[] }) {
  const most = Math.max(...points.map(({ usd }) => usd ?? 0));
  if (!(most > 0)) return null;
  const barOf = ({ usd }: Point): Bar =>
    usd === null
      ? { height: undefined, words: "none reported" }
      : { height: usd / most, words: cost(usd) };
  return (
    <Chart title={title} figure={`peak ${cost(most)}`} kind="spend" points={points} barOf={barOf} />
  );
}

export function ChecksChart({ title, points }: { title: string; points: Point[] }) {
  const ran = points.reduce((sum, { checks }) => sum + checks.of, 0);
  const passed = points.reduce((sum, { checks }) => sum + checks.good, 0);
  if (ran === 0) return null;
  const barOf = ({ checks: { good, of } }: Point): Bar =>
    of === 0
      ? { height: undefined, words: "none ran" }
      : { height: good / of, words: `${good} of ${of} passed` };
  return (
    <Chart
      title={title}
      figure={`${passed} of ${ran}`}
      kind="checks"
      points={points}
      barOf={barOf}
    />
  );
}

function Chart({ title, figure, kind, points, barOf }: ChartProps) {
  return (
    <figure class={`chart ${kind}`}>
      <figcaption>
        <span>{title}</span>
        <span>{figure}</span>
      </figcaption>
      <ol>
        {points.map((point, at) => {
          const { height, words } = barOf(point);
          const label = `${point.label}: ${words}`;
          const bar = height !== undefined && (
            <span class="column">
              <span style={{ height: `${height * 100}%` }} />
            </span>
          );
          return (
            <li key={at} title={label} aria-label={label}>
              {point.href ? (
                <a href={point.href} tabIndex={-1} aria-label={label}>
                  {bar}
                </a>
              ) : (
                bar
              )}
            </li>
          );
        })}
      </ol>
      <div class="axis" aria-hidden="true">
        <span>{points[0]?.label}</span>
        <span>{points.length > 1 && points.at(-1)?.label}</span>
      </div>
    </figure>
  );
}

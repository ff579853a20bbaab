// Clicks over time, above the period before. The pointer or the arrow keys read off each point.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../api/client";
import { compact, count, counted, ZONE } from "../ui/format";

type Stats = Schemas["Stats"];

const GRID_LINES = 4;
const TIME_LABELS = 6;

const FORMATS: Record<Stats["interval"], [axis: Intl.DateTimeFormatOptions, full: Intl.DateTimeFormatOptions]> = {
  hour: [
    { weekday: "short", hour: "numeric" },
    { weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit" },
  ],
  day: [
    { month: "short", day: "numeric" },
    { weekday: "short", year: "numeric", month: "short", day: "numeric" },
  ],
  month: [
    { year: "numeric", month: "short" },
    { year: "numeric", month: "long" },
  ],
};

/** The least round and whole step with which the grid reaches `most`. */
function gridStep(most: number): number {
  const least = Math.max(1, most / GRID_LINES);
  const unit = 10 ** Math.floor(Math.log10(least));
  return (
    [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8]
      .map((factor) => factor * unit)
      .find((step) => step >= least && Number.isInteger(step)) ?? 10 * unit
  );
}

export function Chart({
  stats: { series, interval },
  before,
}: {
  stats: Stats;
  before: Stats | undefined;
}): ComponentChildren {
  const [pointed, setPointed] = useState<number>();
  const earlier = before && before.clicks > 0 ? before.series.slice(0, series.length) : [];
  const step = gridStep(Math.max(...[...series, ...earlier].map(({ clicks }) => clicks)));
  const last = series.length - 1;
  const x = (index: number): number => (last === 0 ? 50 : (100 * index) / last);
  const y = (clicks: number): number => 100 - (100 * clicks) / (step * GRID_LINES);
  const line = (buckets: Stats["series"]): string =>
    buckets.map(({ clicks }, index) => `${x(index)},${y(clicks)}`).join(" ");
  const time = (start: string, length: 0 | 1): string =>
    new Date(start).toLocaleString(undefined, FORMATS[interval][length]);

  const point = (index: number): void => setPointed(Math.max(0, Math.min(last, Math.round(index))));
  const at = Math.min(pointed ?? last, last);
  const [bucket, earlierBucket] = [series[at], earlier[at]];
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    point(next);
  };
  const follow = (event: PointerEvent): void => {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    point((last * (event.clientX - left)) / width);
  };
  const every = Math.ceil(series.length / TIME_LABELS);

  return (
    <div class="chart">
      <div
        class="plot"
        tabIndex={0}
        role="slider"
        aria-label={`Clicks by ${interval}`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at}
        aria-valuetext={bucket && `${time(bucket.start, 1)}: ${counted(bucket.clicks, "click")}`}
        onPointerMove={follow}
        onPointerDown={follow}
        onPointerLeave={() => setPointed(undefined)}
        onKeyDown={onKeyDown}
        onFocus={() => point(at)}
        onBlur={() => setPointed(undefined)}
      >
        {Array.from({ length: GRID_LINES + 1 }, (_, index) => (
          <div key={index} class="grid-line" style={{ top: `${y(index * step)}%` }}>
            <span>{compact(index * step)}</span>
          </div>
        ))}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
          <linearGradient id="fade" x2="0" y2="1">
            <stop stop-opacity="0.22" />
            <stop offset="1" stop-opacity="0" />
          </linearGradient>
          <polygon points={`${x(0)},100 ${line(series)} ${x(last)},100`} fill="url(#fade)" />
          <polyline class="earlier" points={line(earlier)} />
          <polyline points={line(series)} />
        </svg>
        {series.map(
          ({ start }, index) =>
            index % every === Math.floor(every / 2) && (
              <span key={start} class="tick" style={{ left: `${x(index)}%` }}>
                {time(start, 0)}
              </span>
            ),
        )}
        {bucket && <span class="dot" style={{ left: `${x(at)}%`, top: `${y(bucket.clicks)}%` }} />}
        {bucket && pointed !== undefined && (
          <div class={x(at) > 50 ? "cursor late" : "cursor"} style={{ left: `${x(at)}%` }}>
            <div class="lines">
              <span class="soft">{time(bucket.start, 1)}</span>
              <strong>{counted(bucket.clicks, "click")}</strong>
              {earlierBucket && <span class="note">Period before: {count(earlierBucket.clicks)}</span>}
            </div>
          </div>
        )}
      </div>
      <div class="row note">
        <span class="legend">Clicks by {interval}</span>
        {earlier.length > 0 && <span class="legend earlier">The period before</span>}
        <span class="grow" />
        <span class="wide-only">Times in {ZONE}</span>
      </div>
    </div>
  );
}

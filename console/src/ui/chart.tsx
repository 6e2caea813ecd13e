import { useRef, useState } from "preact/hooks";
import type { Sample } from "../api/types";
import { count, dayOf, decimal, timeOfDay } from "../lib/format";
import { useWidth } from "../lib/hooks";
import { Card } from "./card";
import { axisTop, unbrokenRuns } from "./chart-scale";
import type { Tone } from "./marks";

export interface Series {
  label: string;
  tone: Tone;
  value: (sample: Sample) => number | undefined;
}

interface Props {
  title: string;
  samples: Sample[];
  stepSeconds: number;
  series: Series[];
  /** Shares from 0 to 100 lie over each other. Counts are stacked. */
  shares?: boolean;
}

const HEIGHT = 148;
const [LEFT, TOP, BOTTOM] = [40, 8, HEIGHT - 22];
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

export function Chart({ title, samples, stepSeconds, series, shares }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const width = Math.max(useWidth(frame), 2 * LEFT);
  const [pointed, setPointed] = useState<number>();

  const times = samples.map(({ time }) => Date.parse(time));
  const end = times.at(-1) ?? Date.now();
  const span = Math.max(MINUTE, end - (times[0] ?? end));
  const height = (layer: number, index: number) =>
    series
      .slice(shares ? layer : 0, layer + 1)
      .reduce((sum, { value }) => sum + ((samples[index] && value(samples[index])) ?? 0), 0);
  const top = shares ? 100 : axisTop(Math.max(0, ...times.map((_, index) => height(series.length - 1, index))));
  const x = (time = end) => LEFT + (1 - (end - time) / span) * (width - LEFT - 1);
  const y = (value: number) => BOTTOM - (value / top) * (BOTTOM - TOP);
  const points = (run: number[], layer: number) =>
    run.map((index) => `${x(times[index]).toFixed(1)},${y(layer < 0 ? 0 : height(layer, index)).toFixed(1)}`);
  const runs = unbrokenRuns(times, stepSeconds * 1000);
  const unit = shares ? "%" : "";
  const tick = (time: number) => (span > 2 * DAY ? dayOf(time) : timeOfDay(time).slice(0, span > 10 * MINUTE ? 5 : 8));

  function point(event: PointerEvent): void {
    const left = event.clientX - (frame.current?.getBoundingClientRect().left ?? 0);
    const distances = times.map((time) => Math.abs(x(time) - left));
    setPointed(distances.indexOf(Math.min(...distances)));
  }

  const read = samples.at(pointed ?? -1);
  const readTime = pointed === undefined ? undefined : times[pointed];
  return (
    <Card
      title={title}
      aside={<span class="muted">{readTime ? `${dayOf(readTime)}, ${timeOfDay(readTime)}` : "Latest"}</span>}
    >
      <div class="chart" ref={frame} onPointerMove={point} onPointerLeave={() => setPointed(undefined)}>
        <svg width={width} height={HEIGHT} role="img" aria-label={`${title} over time`}>
          {[0, top / 2, top].map((level) => (
            <g key={level}>
              <line x1={LEFT} x2={width} y1={y(level)} y2={y(level)} />
              <text x={LEFT - 8} y={y(level) + 4} text-anchor="end">
                {count(level) + unit}
              </text>
            </g>
          ))}
          {(["start", "middle", "end"] as const).map((anchor, at) => (
            <text key={anchor} x={x(end - span + (at * span) / 2)} y={HEIGHT - 4} text-anchor={anchor}>
              {tick(end - span + (at * span) / 2)}
            </text>
          ))}
          {series
            .map(({ label, tone, value }, layer) => (
              <g key={label} class={tone}>
                {samples.some(value) &&
                  runs.map((run) => (
                    <g key={run[0]}>
                      <polygon
                        points={[...points(run, layer), ...points(run, shares ? -1 : layer - 1).reverse()].join(" ")}
                      />
                      <polyline points={points(run, layer).join(" ")} />
                    </g>
                  ))}
              </g>
            ))
            // Where a layer is empty, the line of the one below it shows.
            .reverse()}
          {readTime && <line class="pointer" x1={x(readTime)} x2={x(readTime)} y1={TOP} y2={BOTTOM} />}
        </svg>
      </div>
      <ul class="legend">
        {series.map(({ label, tone, value }) => (
          <li key={label}>
            <span class={`swatch ${tone}`} />
            {label} <b>{decimal(read && value(read)) + unit}</b>
          </li>
        ))}
      </ul>
    </Card>
  );
}

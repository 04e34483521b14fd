// One live chart, with the latest values, or those under the pointer, above it.
import uPlot from "uplot";
import { html, setText } from "../page/dom";
import { colourOf } from "../page/palette";
import { bytes } from "../page/words";
import type { Interval } from "./sample";
import type { ChartSpec } from "./specs";

export const WINDOW_SECONDS = 60;

/** A round number that is at least `value`, and whose half is round too. */
function roundTop(value: number, inBinary: boolean): number {
  if (inBinary) return 2 ** Math.ceil(Math.log2(value));
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 2, 4, 6].find((multiple) => multiple * decade >= value) ?? 10);
}

function optionsFor({ series, format, leastTop }: ChartSpec): uPlot.Options {
  const axis = {
    stroke: colourOf("faint"),
    font: `10px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  return {
    width: 0,
    height: 0,
    padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { size: 5 } },
    scales: {
      x: { time: false, range: (_, __, now) => [now - WINDOW_SECONDS, now] },
      y: { range: (_, __, top) => [0, roundTop(Math.max(top, leastTop), format === bytes)] },
    },
    axes: [
      {
        ...axis,
        size: 18,
        gap: 7,
        grid: { show: false },
        splits: (_, __, from, to) => [from, (from + to) / 2, to],
        values: () => [`−${WINDOW_SECONDS} s`, `−${WINDOW_SECONDS / 2} s`, "now"],
      },
      {
        ...axis,
        size: 54,
        gap: 4,
        grid: { stroke: colourOf("line"), width: 1 },
        splits: (_, __, ___, top) => [0, top / 2, top],
        values: (_, splits) => splits.map((value) => (value === 0 ? "0" : format(value))),
      },
    ],
    series: [
      {},
      ...series.map(({ tone }, i) => ({
        stroke: colourOf(tone),
        fill: i === 0 ? `${colourOf(tone)}1c` : undefined,
        width: 1.5,
        // A value between two gaps has no line to show it.
        points: { show: false, size: 4, fill: colourOf(tone), filter: lonePoints },
      })),
    ],
  };
}

function lonePoints({ data }: uPlot, series: number): number[] {
  const values = Array.from(data[series] ?? []);
  const isGap = (i: number): boolean => typeof values[i] !== "number";
  return [...values.keys()].filter((i) => !isGap(i) && isGap(i - 1) && isGap(i + 1));
}

export class Chart {
  readonly element: HTMLElement;
  private readonly plot: uPlot;
  private readonly readings: HTMLElement[];
  private times: number[] = [];
  private rows: (number | null)[][] = [];

  constructor(private readonly spec: ChartSpec) {
    const area = html("div", { class: "plot" });
    const legend = html("dl");
    this.readings = spec.series.map(({ label, tone }) => {
      const reading = html("dd", {}, "–");
      legend.append(html("div", { class: tone }, html("dt", {}, label), reading));
      return reading;
    });
    const caption = html("figcaption", {}, spec.title);
    this.element = html("figure", { "aria-label": spec.title }, caption, legend, area);
    const hooks = {
      setCursor: [
        () => {
          this.showReadings();
        },
      ],
    };
    this.plot = new uPlot({ ...optionsFor(spec), hooks }, [[]], area);
    new ResizeObserver(() => {
      this.plot.setSize({ width: area.clientWidth, height: area.clientHeight });
    }).observe(area);
  }

  clear(): void {
    [this.times, this.rows] = [[], []];
  }

  /** Without an interval, it leaves a gap. */
  add(time: number, interval?: Interval): void {
    const { series } = this.spec;
    const old = this.times.filter((then) => then < time - WINDOW_SECONDS - 1).length;
    this.times = [...this.times.slice(old), time];
    this.rows = [
      ...this.rows.slice(old),
      series.map(({ read }) => (interval ? read(interval) : null)),
    ];
    this.plot.setData([
      this.times,
      ...series.map((_, i) => this.rows.map((row) => row[i] ?? null)),
    ]);
    this.showReadings();
  }

  private showReadings(): void {
    const row = this.rows.at(this.plot.cursor.idx ?? -1);
    for (const [i, reading] of this.readings.entries()) {
      const value = row?.[i] ?? null;
      setText(reading, value === null ? "–" : this.spec.format(value));
    }
  }
}

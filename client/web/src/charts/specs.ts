// What each chart shows.
import type { Tone } from "../page/palette";
import { bytes, count, duration } from "../page/words";
import type { Interval } from "./sample";

export interface Series {
  readonly label: string;
  readonly tone: Tone;
  readonly read: (interval: Interval) => number | null;
}

export interface ChartSpec {
  readonly title: string;
  readonly format: (value: number) => string;
  /** The top of the axis while the values are below it. */
  readonly leastTop: number;
  readonly series: Series[];
}

function gauge(name: string, labels?: Record<string, string>): Series["read"] {
  return ({ after }) => after.sum(name, labels);
}

export const CHARTS: ChartSpec[] = [
  {
    title: "Requests / s",
    format: count,
    leastTop: 2,
    series: [
      { label: "all", tone: "accent", read: (span) => span.rate("ikd_requests_total") },
      { label: "errors", tone: "bad", read: (span) => span.errorRate() },
    ],
  },
  {
    title: "Latency",
    format: duration,
    leastTop: 2e-5,
    series: [
      { label: "p50", tone: "accent", read: (span) => span.latency(0.5) },
      { label: "p90", tone: "good", read: (span) => span.latency(0.9) },
      { label: "p99", tone: "held", read: (span) => span.latency(0.99) },
    ],
  },
  {
    title: "Budget overruns / s",
    format: count,
    leastTop: 2,
    series: [
      { label: "overruns", tone: "held", read: (span) => span.rate("ikd_budget_overruns_total") },
    ],
  },
  {
    title: "Queues",
    format: count,
    leastTop: 2,
    series: [
      { label: "urgent", tone: "accent", read: gauge("ikd_queued_requests", { lane: "urgent" }) },
      { label: "bulk", tone: "good", read: gauge("ikd_queued_requests", { lane: "bulk" }) },
    ],
  },
  {
    title: "Connections",
    format: count,
    leastTop: 2,
    series: [{ label: "open", tone: "accent", read: gauge("ikd_connections") }],
  },
  {
    title: "Caches",
    format: bytes,
    leastTop: 1024,
    series: [
      { label: "rigs", tone: "accent", read: gauge("ikd_rig_cache_bytes") },
      { label: "bakes", tone: "good", read: gauge("ikd_bake_cache_bytes") },
    ],
  },
];

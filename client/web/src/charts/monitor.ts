// Reads the daemon's metrics each second, for the charts, and so notices when it comes and goes.
import { type Client, messageOf } from "../api/client";
import { byId, setText } from "../page/dom";
import { Chart, WINDOW_SECONDS } from "./chart";
import { Interval, Sample } from "./sample";
import { CHARTS } from "./specs";

const PERIOD_MS = 1000;

/** One poll. It has no sample if it failed, and none before it if the daemon is newly found. */
interface Reading {
  readonly time: number;
  readonly before?: Sample;
  readonly sample?: Sample;
}

function now(): number {
  return performance.now() / 1000;
}

export class Monitor {
  private readonly charts = CHARTS.map((spec) => new Chart(spec));
  private readonly filter = byId("call") as HTMLSelectElement;
  private readings: Reading[] = [];

  /** `onFresh` is called when the daemon is found, found again, or has reread its rig folder. */
  constructor(
    private readonly client: Client,
    private readonly onFresh: () => Promise<void>,
  ) {
    byId("charts").append(...this.charts.map(({ element }) => element));
    this.filter.onchange = () => {
      for (const chart of this.charts) chart.clear();
      for (const reading of this.readings) this.plot(reading);
    };
  }

  async run(): Promise<never> {
    for (;;) {
      await this.poll();
      await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
      await new Promise(requestAnimationFrame); // which waits while the page is hidden
    }
  }

  private async poll(): Promise<void> {
    const time = now();
    let reading: Reading = { time };
    let fault = "";
    try {
      const sample = new Sample(await this.client.metrics());
      const before = this.sampleBefore(sample);
      const loads = "ikd_folder_loads_total";
      if (before?.sum(loads) !== sample.sum(loads)) await this.onFresh();
      reading = { time, before, sample };
      this.listCalls(sample);
    } catch (error) {
      fault = messageOf(error);
    }
    byId("link").className = fault ? "bad" : "good";
    setText(byId("link-text"), fault || "Connected");
    this.readings = [...this.readings.slice(-WINDOW_SECONDS), reading];
    this.plot(reading);
  }

  /** The last one, unless the daemon has started since, as it may have while the page was hidden. */
  private sampleBefore({ uptime }: Sample): Sample | undefined {
    const { time = 0, sample } = this.readings.at(-1) ?? {};
    return sample && uptime > Math.max(sample.uptime, now() - time) ? sample : undefined;
  }

  private plot({ time, before, sample }: Reading): void {
    const interval =
      before && sample && new Interval(before, sample, this.filter.value || undefined);
    for (const chart of this.charts) chart.add(time, interval);
  }

  private listCalls(sample: Sample): void {
    const listed = Array.from(this.filter.options, ({ value }) => value);
    for (const call of sample.valuesOf("ikd_requests_total", "call"))
      if (!listed.includes(call)) this.filter.append(new Option(call, call));
  }
}

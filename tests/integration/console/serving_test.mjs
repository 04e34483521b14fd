// The console and its daemon: the guide, tokens, restarts, reloads and the charts.
import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { join } from "node:path";
import { EXAMPLES, SOURCE, startDaemon, temporaryFolder } from "./daemon.mjs";
import { assertCopiesAgree, assertReached, inBrowser } from "./fixture.mjs";

function reading(ui, chart, series) {
  return ui.page.locator(`figure[aria-label^="${chart}"] dt:text-is("${series}") + dd`);
}

await inBrowser({
  async "the guide's first example works"(open) {
    const guide = readFileSync(join(SOURCE, "docs/console.md"), "utf8");
    const [, rigs, path] = guide.match(
      /```sh\nbuild\/ikd --rigs (\S+)\n```\s+Open <.*?7452\/(.*?)>/,
    );
    const ui = await open(path, { flags: [`--rigs=${join(SOURCE, rigs)}`] });
    await ui.drag("Move the goal", -20, 20);
    await assertReached(ui, "tool");
    await ui.enter({ X: Number(guide.match(/Type `(\S+)` for X/)[1]) });
    assert((await ui.text(".verdict")).startsWith(guide.match(/the goal says "(.*?)"/)[1]));
  },

  async "it asks for the token, and keeps it for the tab"(open, context) {
    const [token, file] = ["a-token-for-this-test", join(temporaryFolder(context), "token")];
    writeFileSync(file, token);
    const ui = await open("?rig=seven_axis", { token, flags: [`--token-file=${file}`] });
    const give = async (text) => {
      await ui.field("Token").fill(text);
      await ui.field("Token").press("Enter");
    };
    await give("wrong ☃");
    await ui.page.locator("#token-refused").waitFor();
    assert.equal(await ui.page.locator("#rig option").count(), 0);
    await give(token);
    await ui.settle();
    await assertReached(ui, "tool");

    await ui.page.reload();
    await ui.settle();
    await ui.drag("Move the goal", -20, 0);
    await assertReached(ui, "tool");
    await assertCopiesAgree(ui, "solve", "solution");
    assert(!(await ui.page.content()).includes(token));
  },

  async "it works under a proxy's path"(open, context) {
    const ui = await open();
    const proxy = createServer((request, response) => {
      if (!request.url.startsWith("/ik/")) return response.writeHead(404).end();
      const { method, headers } = request;
      const onward = httpRequest(upstream + request.url.slice("/ik/".length), { method, headers });
      onward.on("response", (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      request.pipe(onward.on("error", () => response.destroy()));
    });
    const upstream = ui.daemon.url;
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    context.after(() => proxy.close());
    await ui.page.goto("about:blank");
    ui.daemon.url = `http://127.0.0.1:${proxy.address().port}/ik/`;
    await ui.page.goto(`${ui.daemon.url}?rig=seven_axis`);
    await ui.settle();
    await assertReached(ui, "tool");
  },

  async "it follows the rig folder, and outlives the daemon"(open, context) {
    const folder = temporaryFolder(context);
    const ui = await open("", { flags: [`--rigs=${folder}`] });
    assert(await ui.page.locator("#empty").isVisible());
    for (const [file, count] of [
      ["spherical_wrist.urdf", "6 joints"],
      ["seven_axis.urdf", "7 joints"],
    ]) {
      copyFileSync(join(EXAMPLES, file), join(folder, "arm.urdf"));
      ui.daemon.reload();
      await ui.waitForText("#joint-count", count);
    }

    await ui.drop({ "mine.urdf": readFileSync(join(EXAMPLES, "parallel_axes.urdf"), "utf8") });
    await ui.daemon.stop();
    await ui.waitForText("#link", "does not answer");
    await ui.enter({ X: 0.4 });
    assert.equal(await ui.text("#status"), "No answer");
    ui.daemon = await startDaemon(context, { flags: [`--http=${ui.daemon.http}`] });
    await ui.waitForText("#status", "Reached");
    await ui.settle();
    assert(Math.abs((await assertReached(ui, "tool")).position[0] - 0.4) < 1e-5);
  },

  async "the charts show the daemon's load"(open) {
    const ui = await open("#metrics");
    const waitFor = (chart, series, hasText) =>
      reading(ui, chart, series).filter({ hasText }).waitFor();
    await waitFor("Requests", "all", /^0$/); // so the charts do not count themselves
    await waitFor("Queues", "urgent", /^0$/);
    await waitFor("Connections", "open", /^[1-9]/);
    await waitFor("Caches", "rigs", /^[1-9].*B$/);

    const far = { rig: "seven_axis", goals: [{ target: { position: [9, 0, 0] } }] };
    const load = setInterval(() => {
      void ui.daemon.post("/v1/solve?budget_us=1", far).catch(() => {});
      void ui.daemon.post("/v1/describe_rig", { rig: "absent" }).catch(() => {});
    }, 100);
    try {
      for (const [chart, series] of [
        ["Requests", "errors"],
        ["Budget", "overruns"],
        ["Latency", "p99"],
      ])
        await waitFor(chart, series, /[1-9]/);
      await ui.choose("Call", "hello");
      await waitFor("Requests", "all", /^0$/);
    } finally {
      clearInterval(load);
    }
  },

  async "a daemon that has started between two readings is greeted anew"(open) {
    const ui = await open("#metrics");
    // The uptime always grows, but is less than the second that passes between readings.
    let count = 0;
    await ui.page.route("**/metrics", (route) =>
      route.fulfill({ body: `ikd_uptime_seconds ${1 - 1 / ++count}` }),
    );
    await ui.page.waitForRequest((request) => count > 1 && request.url().endsWith("/hello"));
  },

  async "the charts' arithmetic is right"(open) {
    const ui = await open("#metrics");
    // Each reading is two seconds after the last, with 100 more requests, evenly from 1 to 2 ms.
    let count = 0;
    await ui.page.route("**/metrics", (route) => {
      const bucket = (le, each) =>
        `ikd_request_duration_seconds_bucket{call="solve",le="${le}"} ${5000 + each * count}`;
      count++;
      const lines = [
        `ikd_uptime_seconds ${1e6 + 2 * count}`,
        `ikd_requests_total{call="solve",outcome="ok"} ${90 * count}`,
        `ikd_requests_total{call="solve",outcome="overloaded"} ${10 * count}`,
        ...[bucket(0.001, 0), bucket(0.002, 100), bucket("+Inf", 100)],
        `ikd_queued_requests{lane="urgent"} 3\nikd_queued_requests{lane="bulk"} 1200`,
        `ikd_bake_cache_bytes 1572864`,
      ];
      return route.fulfill({ body: lines.join("\n") });
    });
    for (const [chart, series, text] of [
      ["Requests", "all", "50"],
      ["Requests", "errors", "5"],
      ["Latency", "p50", "1.5 ms"],
      ["Latency", "p99", "1.99 ms"],
      ["Queues", "bulk", "1.2k"],
      ["Caches", "bakes", "1.5 MiB"],
    ])
      await reading(ui, chart, series)
        .filter({ hasText: new RegExp(`^${text}$`) })
        .waitFor();
  },
});

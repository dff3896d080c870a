// What the dashboard, a deploy's gate and Grafana ask of series.
import assert from "node:assert/strict";

import { between, querier, stacksOf } from "../support/querier.js";
import { ask, DAY } from "../support/series.js";
import { bearer } from "../support/server.js";
import { anyOf, now } from "./pace.js";
import { SERVICES } from "./pods.js";

const CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds";

export function runSeriesQueries(server, pace) {
  const recent = (route, more) => ask(server, route, now() - 600, now(), { match: `service=${anyOf(SERVICES)}`, ...more });
  const views = [
    () => recent("top"),
    () => recent("top", { tag: "route=/r1" }),
    () => recent("flame", { search: "step" }),
    () => recent("timeline"),
    () => recent("series"),
    () => recent("trend", { name: "serve" }),
    () => recent("export", { format: "pprof" }),
    () => recent("top", { match: "service=cache" }),
    () => recent("flame", { match: "service=recorded" }),
    () => recent("flame", { match: "service=backlog", from: now() - 3 * DAY }),
    () => server.api("series"),
  ];
  const comparisons = [
    () => recent("diff", { from: now() - 120, "base.from": now() - 600, "base.to": now() - 120 }),
    () => recent("diff", { from: now() - 60, "base.from": now() - 300, "base.to": now() - 60, format: "markdown" }),
    () => recent("changes"),
  ];
  const [grafana, options] = [querier(server), { headers: bearer(server.token) }];
  const selection = () => ({ profileTypeID: CPU, labelSelector: `{service_name="${anyOf(SERVICES)}"}`, ...between(now() - 600, now()) });
  const calls = [
    async () => assert.ok((await grafana.profileTypes(between(now() - 600, now()), options)).profileTypes.length),
    () => grafana.labelNames({ matchers: ["{}"], ...between(now() - 600, now()) }, options),
    () => grafana.labelValues({ name: "pod", matchers: [selection().labelSelector], ...between(now() - 600, now()) }, options),
    () => grafana.selectSeries({ ...selection(), step: 15, groupBy: ["version"] }, options),
    async () => stacksOf(await grafana.selectMergeStacktraces({ ...selection(), maxNodes: 256n }, options)),
  ];
  // Each waits until there are slices in the ranges that it asks for.
  const repeat = (what, mix, { every, after }) =>
    pace.every(every, async () => {
      if (performance.now() < pace.began + 1000 * after) return;
      await anyOf(mix)();
      pace.count(what);
    });
  repeat("queries of series", views, { every: 1, after: 20 });
  repeat("comparisons", comparisons, { every: 6, after: 150 });
  repeat("Grafana calls", calls, { every: 2, after: 20 });
}

// Every view and export, on series.
import assert from "node:assert/strict";
import { test } from "node:test";

import { parseCsv, parsePprof } from "../support/exports.js";
import { PerfWriter } from "../support/perf-writer.js";
import { pprofOf } from "../support/pprof-writer.js";
import { ask, HEAP, HOUR, push, pushFile, range, selves, stacksIn, T0 } from "../support/series.js";
import { assertRefused, startServer } from "../support/server.js";
import { flameStacks } from "../support/slices.js";

const END = T0 + HOUR;
const iso = (seconds) => new Date(seconds * 1000).toISOString().replace(".000", "");
const pick = (object, ...keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));

test("top groups series by function, thread, label and tag", async (t) => {
  const server = await startServer(t);
  await push(server, { pod: "a" }, T0, [["main;parse", 5, { route: "/cart", comm: "pool" }], ["main", 1, { comm: "io" }]]);
  await push(server, { pod: "a" }, T0 + 10, [["main;parse", 20, { route: "/pay", comm: "pool" }]]);
  await push(server, {}, T0 + 10, [["main;log", 300, { route: "/cart", comm: "io" }]]);
  const by = async (grouping, more) => selves(await ask(server, "top", T0, END, { by: grouping, ...more }));
  for (const grouping of ["function", "name", "line"]) assert.deepEqual(await by(grouping), { log: 300, parse: 25, main: 1 });
  assert.deepEqual(await by("module"), { "[unknown]": 326 });
  assert.deepEqual(await by("comm"), { io: 301, pool: 25 });
  assert.deepEqual(await by("label:pod"), { "": 300, a: 26 });
  assert.deepEqual(await by("tag:route"), { "/cart": 305, "/pay": 20, "": 1 });
  assert.deepEqual(await by("label:pod", { tag: "route=/cart" }), { "": 300, a: 5 });
  assert.deepEqual(await by("label:pod", { comm: "io" }), { "": 300, a: 1 });
  assert.deepEqual(await by("label:pod", { focus: "parse" }), { a: 25 });
  assert.deepEqual(await by("tag:route", { ignore: "log" }), { "/cart": 5, "/pay": 20, "": 1 });
  assert.deepEqual(await by("comm", { tag: "route!=/cart" }), { io: 1, pool: 20 });

  const top = await ask(server, "top", T0, END);
  assert.deepEqual(pick(top, "event", "profiles", "slices", "skipped", "weight", "average", "from", "to"),
    { event: "cpu", profiles: 2, slices: 3, skipped: 0, weight: 326, average: false, from: iso(T0), to: iso(END) });
});

test("a ratio is of the series that have both events", async (t) => {
  const server = await startServer(t);
  const events = { alloc_space: "bytes", alloc_objects: "count" };
  await push(server, { pod: "a" }, T0, { "main;make": [600, 3], "main;grow": [100, 1] }, { events, seconds: 10 });
  await push(server, { pod: "b" }, T0, { "main;make": 5000 }, { event: "alloc_space", unit: "bytes", seconds: 10 });
  await push(server, { pod: "c" }, T0, { main: 1 });
  const query = { event: "alloc_space", per: "alloc_objects" };
  const top = await ask(server, "top", T0, END, query);
  assert.deepEqual([top.ratio, top.skipped, top.per.weight, top.rows[0].name, top.rows[0].ratio], [175, 1, 4, "make", 200]);
  assert.deepEqual((await ask(server, "top", T0, END, { ...query, by: "label:pod" })).rows.map((row) => [row.name, row.ratio]), [["a", 175]]);
  assertRefused(await server.get("top", { ...range(T0, END), per: "nothing" }), 400, /^per: there is no event called "nothing"; try .*cpu/);
  assertRefused(await server.get("top", { ...range(T0, END), per: "alloc_objects" }), 400, /^per: no labels have both/);
});

test("series in another unit are skipped, and an unknown event is refused", async (t) => {
  const server = await startServer(t);
  await push(server, { pod: "old" }, T0, { main: 7 }, { event: "queued", unit: "count" });
  await push(server, { pod: "new" }, T0 + 10, { main: 4096 }, { event: "queued", unit: "bytes" });
  for (const route of ["top", "flame", "timeline", "tags"])
    assert.deepEqual(pick(await ask(server, route, T0, END), "unit", "weight", "profiles", "skipped"),
      { unit: "bytes", weight: 4096, profiles: 1, skipped: 1 }, route);
  assert.equal((await ask(server, "top", T0, END, { match: "pod=old" })).weight, 7);
  assertRefused(await server.get("top", { ...range(T0, END), event: "cpu" }), 400, /^event: .*"cpu"; try queued$/);
});

test("where nothing matches, every route gives an empty answer", async (t) => {
  const server = await startServer(t);
  await push(server, {}, T0, { main: 1 });
  await push(server, {}, T0 + 100, { main: 1 });
  for (const [from, to, match] of [[T0, END, "service=other"], [T0 + 20, T0 + 30, "service=app"], [T0, T0, "service=app"]]) {
    const get = (route, more) => ask(server, route, from, to, { match, ...more });
    for (const by of ["function", "comm", "label:pod", "tag:route"])
      assert.deepEqual(pick(await get("top", { by }), "profiles", "weight", "rows"), { profiles: 0, weight: 0, rows: [] });
    assert.deepEqual((await get("flame")).nodes.total, [0]);
    assert.equal((await get("function", { name: "main" })).total, 0);
    assert.deepEqual((await get("tags")).tags, []);
    assert.deepEqual((await get("search", { q: "main" })).rows, []);
    assert.deepEqual(pick(await get("timeline", { buckets: 2, by: "label:pod" }), "weights", "lines"), { weights: [null, null], lines: [] });
    assert.deepEqual((await get("trend", { buckets: 1, name: "main" })).points.map((point) => point.total), [null]);
    assert.equal(await get("export"), "");
    for (const format of ["pprof", "speedscope", "svg", "text", "csv"]) await get("export", { format });
  }
});

test("what slices cannot answer is refused by name", async (t) => {
  const server = await startServer(t);
  await push(server, {}, T0, { main: 1 });
  const get = (route, more) => server.get(route, { ...range(T0, END), ...more });
  const routes = { top: {}, flame: {}, function: { name: "main" }, tags: {}, timeline: {}, trend: {}, search: { q: "m" }, export: {}, labels: {}, series: {} };
  for (const [route, needed] of Object.entries(routes))
    for (const name of ["pid", "tid", "cpu", "start", "end", "profile", "as_of"])
      assertRefused(await get(route, { ...needed, [name]: 1 }), 400, new RegExp(`^${name}: series `));
  for (const by of ["pid", "tid", "cpu", "memory-level", "cache-line", "page"]) assertRefused(await get("top", { by }), 400, /^by: series do not keep/);
  assertRefused(await get("flame", { "base.tid": 1 }), 400, /^base.tid: series /);
  assertRefused(await get("export", { format: "perf-script" }), 400, /^format: perf-script lists single samples/);
  assertRefused(await get("timeline", { lanes: 3 }), 400, /^lanes: series /);
  assertRefused(await get("timeline", { by: "comm" }), 400, /^by: "comm" is neither/);
  assertRefused(await get("top", { match: "no key=1" }), 400, /^match: /);
  assertRefused(await get("top", { source: "serie" }), 400, /^source: /);
  assertRefused(await get("series", { source: "profiles" }), 400, /^source: /);
  assertRefused(await get("top", { to: T0 - 1 }), 400, /^to: it is before/);
});

test("the default range is the last hour", async (t) => {
  const server = await startServer(t);
  const now = Math.floor(Date.now() / 1000);
  await push(server, {}, now - 2 * HOUR, { old: 1 });
  await push(server, {}, now, { fresh: 1 });
  assert.deepEqual(selves(await server.api("top", { source: "series" })), { fresh: 1 });
  assert.deepEqual(selves(await server.api("top", { source: "series", to: now - HOUR - 60 })), { old: 1 });
});

test("a baseline takes from the candidate what it does not state", async (t) => {
  const server = await startServer(t);
  await push(server, { version: "1" }, T0, { "main;a": 1 });
  await push(server, { version: "1" }, T0 + 60, { "main;a": 20 });
  await push(server, { version: "2" }, T0 + 60, { "main;b": 300 });
  await push(server, { service: "other" }, T0, { "main;c": 4000 });
  const base = async (more) => flameStacks(await ask(server, "flame", T0 + 60, T0 + 120, { match: "service=app", ...more }), "base_self");
  assert.deepEqual(await base({ "base.match": "version=1" }), { "main;a": 20 });
  assert.deepEqual(await base({ "base.from": T0 }), { "main;a": 1 });
  assert.deepEqual(await base({ "base.to": T0 + 60 }), { "main;a": 1 });
  assert.deepEqual(await base({ "base.from": T0, "base.to": END }), { "main;a": 21, "main;b": 300 });
  const { id } = await server.upload(pprofOf({ "main;d": 7 }));
  assert.deepEqual(await base({ "base.profile": id }), { "main;d": 7 });
  assertRefused(await server.get("flame", { ...range(T0, END), "base.match": "version=3" }), 422, /no slice matches the baseline/);

  await push(server, { version: "1" }, T0 + 60, { "main;e": 5 }, HEAP);
  await push(server, { version: "4" }, T0 + 60, { "main;e": 9 }, HEAP);
  assert.deepEqual(await base({ match: "version=4", "base.match": "version=1" }), { "main;e": 5 }, "the event of the candidate, and not its own default");
});

test("function and search read series by family", async (t) => {
  const server = await startServer(t);
  await push(server, {}, T0, { "main;parse;parse.cold;lex": 4, "main;parse.isra.0": 30, "main;sparse": 100, "main;other": 1 });
  const view = await ask(server, "function", T0, END, { name: "parse" });
  assert.deepEqual([view.self, view.total, view.callers[0]], [30, 34, { name: "main", total: 34 }]);
  const found = await ask(server, "search", T0, END, { q: "PARSE" });
  assert.deepEqual(found.rows, [
    { name: "sparse", self: 100, total: 100 },
    { name: "parse", self: 30, total: 34, recorded_names: ["parse.isra.0", "parse.cold"], recorded_count: 2 },
  ]);
  assert.deepEqual((await ask(server, "search", T0, END, { q: "cold" })).rows[0].recorded_names, ["parse.cold", "parse.isra.0"]);
  const cut = await ask(server, "search", T0, END, { q: "parse", limit: 1 });
  assert.deepEqual([cut.matches, cut.rows.length], [2, 1]);
});

test("ids are listed and exported only when they are asked for", async (t) => {
  const server = await startServer(t);
  await push(server, {}, T0, [["main;a", 5, { route: "/cart", span_id: "s1" }], ["main;a", 2, { route: "/cart", span_id: "s2" }]]);
  const keys = async (more) => (await ask(server, "tags", T0, END, more)).tags.map(({ key, weight }) => [key, weight]);
  assert.deepEqual(await keys(), [["route", 7]]);
  assert.deepEqual(await keys({ ids: 1 }), [["route", 7], ["span_id", 7]]);
  assert.deepEqual(await keys({ tag: "span_id=s2" }), [["route", 2], ["span_id", 2]]);
  assert.deepEqual(selves(await ask(server, "top", T0, END, { by: "tag:span_id" })), { s1: 5, s2: 2 });
  const exported = async (more) =>
    parsePprof((await server.get("export", { ...range(T0, END), format: "pprof", ...more })).bytes).samples.map(({ labels, values }) => [labels, values.at(-1)]);
  assert.deepEqual(await exported(), [[{ route: "/cart" }, 7]]);
  assert.deepEqual(await exported({ ids: 1 }), [[{ route: "/cart", span_id: "s1" }, 5], [{ route: "/cart", span_id: "s2" }, 2]]);
});

test("exports have the range's stacks, and pprof its time and period", async (t) => {
  const server = await startServer(t);
  const withPeriod = Buffer.concat([pprofOf({ "main;work": 300 }), Buffer.from([11 << 3 | 2, 4, 8, 1, 16, 2, 12 << 3, 100])]);
  await pushFile(server, {}, T0, withPeriod);
  await pushFile(server, {}, T0 + 10, withPeriod);
  const get = (format) => ask(server, "export", T0, END, { format });
  assert.deepEqual(await stacksIn(server, T0, END), { "main;work": 600 });
  assert.deepEqual((await get("speedscope")).profiles[0].weights, [600]);
  assert.deepEqual(parseCsv(await get("csv"))[1].slice(-2), ["600", "600"]);
  assert.match(await get("text"), /^cpu: 600 ns in \d+ samples of 1 series\n/);
  assert.match(await get("svg"), />app<[^]*work/);
  const pprof = parsePprof((await server.get("export", { ...range(T0, END), format: "pprof" })).bytes);
  assert.deepEqual([Math.round(pprof.time / 1e9), pprof.duration, pprof.period, pprof.periodType], [T0, HOUR * 1e9, 100, "cpu/nanoseconds"]);
});

test("a recording's threads keep their names in a series", async (t) => {
  const server = await startServer(t);
  await pushFile(server, {}, T0, new PerfWriter().comm(100, "app").stacks({ "main;work": 3 }, { pid: 100 }).file());
  assert.deepEqual(await stacksIn(server, T0, END, { value: "samples", comm: "app" }), { "app;main;work": 3 });
});

test("series and labels list what was sent in the range", async (t) => {
  const server = await startServer(t);
  await push(server, { pod: "b" }, T0, { main: 1 });
  await push(server, { pod: "b" }, T0 + 20, { main: 1 }, HEAP);
  await push(server, { pod: "a", zone: "<ü>" }, T0 + 60, { main: 1 });
  await push(server, { pod: "later" }, END, { main: 1 });
  const cpu = { name: "cpu", unit: "nanoseconds", average: false };
  const heap = { name: "inuse_space", unit: "bytes", average: true };
  assert.deepEqual(await server.api("series", { from: T0, to: END }), {
    count: 2,
    series: [
      { labels: { pod: "a", service: "app", zone: "<ü>" }, events: [cpu], first: iso(T0 + 60), last: iso(T0 + 60) },
      { labels: { pod: "b", service: "app" }, events: [cpu, heap], first: iso(T0), last: iso(T0 + 20) },
    ],
  });
  const cut = await server.api("series", { from: T0, match: "pod!=a", limit: 1 });
  assert.deepEqual([cut.count, cut.series.map(({ labels }) => labels.pod)], [2, ["later"]]);
  assertRefused(await server.get("series", { limit: 10001 }), 400, /^limit: .* to 10000/);
  assert.deepEqual(await ask(server, "labels", T0, END), {
    labels: { pod: ["a", "b"], service: ["app"], zone: ["<ü>"] },
    events: [{ ...cpu, profiles: 2 }, { ...heap, profiles: 1 }],
  });
  assert.deepEqual((await server.api("labels")).labels, {});
});

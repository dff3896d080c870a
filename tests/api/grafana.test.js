// The calls of Grafana's Pyroscope data source, made by a real Connect client.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { Code } from "@connectrpc/connect";

import { between, labelsOf, pointsOf, querier, stacksOf } from "../support/querier.js";
import { HEAP, HOUR, push, T0 } from "../support/series.js";
import { bearer, startServer, startTeamServer } from "../support/server.js";

const CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds";
const INUSE = "memory:inuse_space:bytes:space:bytes";
const MINUTE = between(T0, T0 + 60);
const ANY_KEY = { headers: { Accept: "*/*; allow-utf8-labelnames=true" } };

const server = await startServer(null);
after(() => server.stop());
for (let time = T0; time < T0 + 60; time += 10) {
  await push(server, { service: "api", "k8s.pod": "a", region: "eu" }, time, [
    ["main;read", 30, { "http.route": "/cart", span_id: "00000000000000a1" }],
    ["main;write", 12, { "http.route": 'say "é"\\' }],
    ["main", 3],
  ]);
  await push(server, { service: "api", "k8s.pod": "b", region: "us" }, time, { "main;read": 6 });
  await push(server, { service: "edge" }, time, [["serve;eu", 9, { region: "eu", profile_id: "00000000000000b2" }], ["serve;us", 3, { region: "us" }]]);
  await push(server, { service: "api", "k8s.pod": "a" }, time, { "main;cache": time < T0 + 30 ? 100 : 300 }, HEAP);
  await push(server, { service: "api", "k8s.pod": "b" }, time, { "main;cache": 50 }, HEAP);
}
const POD_A = { "main;read": 180, "main;write": 72, main: 18 };

for (const codec of [{}, { json: true }, { gzip: true }, { json: true, gzip: true }]) {
  test(`each method answers with ${JSON.stringify(codec)}`, async () => {
    const client = querier(server, codec);
    assert.deepEqual((await client.profileTypes(between(1, 4))).profileTypes, [], "the health check");
    const { profileTypes } = await client.profileTypes(MINUTE);
    assert.deepEqual(profileTypes.map((type) => type.ID), [INUSE, CPU]);
    for (const type of profileTypes)
      assert.equal([type.name, type.sampleType, type.sampleUnit, type.periodType, type.periodUnit].join(":"), type.ID);

    assert.deepEqual((await client.labelNames({ matchers: ["{}"], ...MINUTE })).names,
      ["__name__", "__profile_type__", "http_route", "k8s_pod", "region", "service_name"]);
    assert.deepEqual((await client.labelValues({ name: "service_name", matchers: [""], ...MINUTE })).names, ["api", "edge"]);
    const { labelsSet } = await client.series({ labelNames: ["service_name", "__profile_type__"], ...MINUTE });
    assert.deepEqual(labelsSet.map(labelsOf), [[INUSE, "api"], [CPU, "api"], [CPU, "edge"]]
      .map(([type, service]) => `__profile_type__=${type},service_name=${service}`));

    const query = { profileTypeID: CPU, labelSelector: '{k8s_pod="a"}', ...MINUTE };
    assert.deepEqual(pointsOf(await client.selectSeries({ ...query, step: 30, exemplarType: 1 }), T0), { "": { 0: 135, 30: 135 } });
    const merged = await client.selectMergeStacktraces({ ...query, maxNodes: 16384n });
    assert.deepEqual(stacksOf(merged), POD_A);
    assert.equal(merged.flamegraph.maxSelf, 180n);
    assert.deepEqual(stacksOf(await client.selectMergeSpanProfile({ ...query, spanSelector: ["00000000000000a1"] })), { "main;read": 180 });

    const profile = await client.selectMergeProfile(query);
    const row = (table, id) => table.find((each) => each.id === id);
    const nameAt = (id) => profile.stringTable[row(profile.function, row(profile.location, id).line[0].functionId).name];
    assert.deepEqual(profile.sampleType.map(({ type, unit }) => [profile.stringTable[type], profile.stringTable[unit]]), [["cpu", "nanoseconds"]]);
    assert.deepEqual(Object.fromEntries(profile.sample.map((sample) =>
      [sample.locationId.map(nameAt).reverse().join(";"), Number(sample.value[0])])), POD_A);
  });
}

const client = querier(server);
const stacks = async (labelSelector, more) =>
  stacksOf(await client.selectMergeStacktraces({ profileTypeID: CPU, labelSelector, ...MINUTE, ...more }));
const points = async (labelSelector, more) =>
  pointsOf(await client.selectSeries({ profileTypeID: CPU, labelSelector, step: 30, ...MINUTE, ...more }), T0);

test("a key is a label of some series and a tag of others", async () => {
  assert.deepEqual(await stacks('{region="eu"}'), { ...POD_A, "serve;eu": 54 });
  assert.deepEqual(await stacks('{region!="eu"}'), { "main;read": 36, "serve;us": 18 });
  assert.deepEqual(await stacks('{region=~"e.|us", service_name!~"a.*"}'), { "serve;eu": 54, "serve;us": 18 });
  assert.deepEqual(await stacks('{service_name="api", http_route=""}'), { "main;read": 36, main: 18 });
  assert.deepEqual(await points("{}", { groupBy: ["region"] }), { "region=eu": { 0: 162, 30: 162 }, "region=us": { 0: 27, 30: 27 } });
});

test("selectors take Prometheus's quotes and escapes, and keys with dots in any form", async () => {
  for (const selector of ['{"k8s.pod"="a"}', "{k8s.pod='a',}", " {\n k8s_pod =~ `\\w`, k8s_pod != \"\\x62\" } ", 'process_cpu{k8s_pod="\\141"}'])
    assert.deepEqual(await stacks(selector), POD_A, selector);
  for (const selector of [String.raw`{http_route="say \"\u00e9\"\\"}`, "{'http.route'=`say \"é\"\\`}"])
    assert.deepEqual(await stacks(selector), { "main;write": 72 }, selector);
  assert.deepEqual(await stacks('{k8s_pod=~"|z", __name__="memory"}'), {});
});

test("the editor's lists follow the selector and the range, and have tags too", async () => {
  const names = async (selector, options) => (await client.labelNames({ matchers: [selector], ...MINUTE }, options)).names.slice(2);
  assert.deepEqual(await names('{service_name="edge"}'), ["region", "service_name"]);
  assert.deepEqual(await names('{http_route="/cart"}', ANY_KEY), ["http.route", "k8s.pod", "region", "service_name"]);
  assert.deepEqual(await names('{http_route="/none"}'), []);
  const values = async (name, selector, range = MINUTE) => (await client.labelValues({ name, matchers: [selector], ...range })).names;
  assert.deepEqual(await values("http_route", "{}"), ["/cart", 'say "é"\\']);
  assert.deepEqual(await values("region", '{service_name="edge"}'), ["eu", "us"]);
  assert.deepEqual(await values("k8s_pod", '{region="eu"}'), ["a"]);
  assert.deepEqual(await values("service_name", "{}", between(T0 + HOUR, T0 + 2 * HOUR)), []);
  const { labelsSet } = await client.series({ matchers: ['{region="us"}'], ...MINUTE });
  assert.deepEqual(labelsSet.map(labelsOf), ["service_name=edge", "k8s_pod=b,region=us,service_name=api"]
    .map((rest) => `__name__=process_cpu,__profile_type__=${CPU},${rest}`));
});

test("a steady load is a flat line once divided by the step, whatever the slices' length and the range's ends", async () => {
  const steady = { "": { 0: 9, 15: 9, 30: 9, 45: 9 } };
  assert.deepEqual(await points('{k8s_pod="b"}', { step: 15 }), steady);
  assert.deepEqual(await points('{k8s_pod="b"}', { step: 15, ...between(T0 + 17, T0 + 38) }), { "": { 15: 9, 30: 9 } });
  assert.deepEqual(await points('{http_route="/cart"}', { step: 5, ...between(T0 + 5, T0 + 15) }), { "": { 5: 15, 10: 15 } });
  assert.deepEqual(await points('{k8s_pod="b"}', { step: HOUR }), { "": { 0: 36 } });
});

test("limit keeps the heaviest lines, and an average is by slice", async () => {
  assert.deepEqual(await points("{}", { groupBy: ["service_name", "http_route"], limit: 2n, step: 60 }),
    { "service_name=api,http_route=/cart": { 0: 180 }, "service_name=api,http_route=say \"é\"\\": { 0: 72 } });
  assert.deepEqual(await points('{service_name="api"}', { aggregation: 1, step: 60 }), { "": { 0: 25.5 } });
});

test("a level is added over series and averaged over time", async () => {
  const heap = { profileTypeID: INUSE };
  assert.deepEqual(await stacks("{}", heap), { "main;cache": 250 });
  assert.deepEqual(await points("{}", heap), { "": { 0: 150, 30: 350 } });
  assert.deepEqual(await points("{}", { ...heap, step: 15, groupBy: ["k8s_pod"] }),
    { "k8s_pod=a": { 0: 100, 15: 100, 30: 300, 45: 300 }, "k8s_pod=b": { 0: 50, 15: 50, 30: 50, 45: 50 } });
  assert.deepEqual(await points("{}", { ...heap, aggregation: 1 }), { "": { 0: 75, 30: 175 } });
});

test("a level is not doubled where its series follow each other, and a tag's line is zero where it is absent", async (t) => {
  const own = await startServer(t);
  await push(own, {}, T0, [["main", 80, { zone: "x" }]], HEAP);
  await push(own, {}, T0 + 10, { main: 80 }, HEAP);
  await push(own, { zone: "x" }, T0 + 20, { main: 80 }, HEAP);
  const query = (labelSelector) => ({ profileTypeID: INUSE, labelSelector, step: 10, ...MINUTE });
  assert.deepEqual(stacksOf(await querier(own).selectMergeStacktraces(query('{zone!="y"}'))), { main: 80 });
  assert.deepEqual(pointsOf(await querier(own).selectSeries(query('{zone="x"}')), T0), { "": { 0: 80, 10: 0, 20: 80 } });
  await assert.rejects(querier(own).selectMergeStacktraces(query('{zone="x"}')), /a label of some series and a tag of others/);
});

test("what max_nodes prunes is `other`, and changes no total or self", async () => {
  assert.deepEqual(await stacks("{}", { maxNodes: 3n }), { "main;read": 216, "main;other": 72, main: 18, other: 72 });
  assert.deepEqual(await stacks('{k8s_pod="a"}', { maxNodes: -1n }), POD_A);
});

test("spans and call sites narrow a query", async () => {
  assert.deepEqual(await stacks("{}", { spanSelector: ["00000000000000A1", "00000000000000b2"] }), { "main;read": 180, "serve;eu": 54 });
  assert.deepEqual(await stacks("{}", { traceIdSelector: ["00000000000000a1"] }), {});
  const site = (...names) => ({ stackTraceSelector: { callSite: names.map((name) => ({ name })) } });
  assert.deepEqual(await stacks("{}", site("main", "read")), { "main;read": 216 });
  assert.deepEqual(await stacks("{}", site("read")), {});
  assert.deepEqual(await points("{}", site("serve")), { "": { 0: 36, 30: 36 } });
});

test("every event has a type of its own, and no level has a unit that Grafana would divide by the step", async (t) => {
  const own = await startServer(t);
  const events = [["sched:sched_switch", "count"], ["sched%3Asched_switch", "count"], ["inuse_space", "count"], ["goroutine", "count"], ["cpu", "cycles"]];
  for (const [index, [event, unit]] of events.entries()) await push(own, { n: index }, T0, { main: index + 1 }, { event, unit });
  await push(own, {}, T0, { main: 6 }, { event: "peak_space", unit: "bytes" });
  const found = {};
  for (const { ID } of (await querier(own).profileTypes(MINUTE)).profileTypes)
    found[ID] = stacksOf(await querier(own).selectMergeStacktraces({ profileTypeID: ID, ...MINUTE })).main;
  assert.deepEqual(found, {
    "events:sched%3Asched_switch:count:sched%3Asched_switch:count": 1,
    "events:sched%253Asched_switch:count:sched%253Asched_switch:count": 2,
    "level:inuse_space:count:inuse_space:count": 3,
    "goroutines:goroutine:count:goroutine:count": 4,
    "events:cpu:cycles:cpu:cycles": 5,
    "level:peak_space:decbytes:peak_space:bytes": 6,
  });
  const other = { profileTypeID: "goroutine:goroutine:count:goroutine:count", ...MINUTE };
  assert.deepEqual(stacksOf(await querier(own).selectMergeStacktraces(other)), { main: 4 });
});

test("a bad request gets Connect's error, with the cause", async () => {
  const refused = (call, code, rawMessage) => assert.rejects(call, { code, rawMessage });
  for (const [selector, cause] of [
    ["{a=b}", /a value in quotes at byte 3/], ['{a="b', /a closing quote/], ['{a="b" c="d"}', /a comma/], ['{a=~"\\."}', /escape/],
    ['{a="\\xff"}', /UTF-8/], ['{a=~"("}', /^a: /], ['{a<"b"}', /=, !=/], ["{} {}", /nothing more/], [`{${'a="b",'.repeat(33)}}`, /32 matchers/],
  ])
    await refused(stacks(selector), Code.InvalidArgument, cause);
  await refused(stacks("{}", { profileTypeID: "" }), Code.InvalidArgument, /^profileTypeID/);
  await refused(stacks("{}", between(T0 + 1, T0)), Code.InvalidArgument, /^end/);
  await refused(stacks("{}", { spanSelector: [".*"] }), Code.InvalidArgument, /hexadecimal/);
  await refused(points("{}", { step: 0 }), Code.InvalidArgument, /^step/);
  await refused(points("{}", { step: 1, start: 1n }), Code.InvalidArgument, /100000 steps/);
  await refused(client.labelValues(MINUTE), Code.InvalidArgument, /^name/);
  await refused(client.selectHeatmap({}), Code.Unimplemented, /SelectHeatmap/);
  await refused(stacks("{}", { format: 2 }), Code.Unimplemented, /^format/);
  await refused(stacks("{}", { profileIdSelector: ["1"] }), Code.Unimplemented, /^profileIdSelector/);
  await refused(stacks("{}", { stackTraceSelector: { frameFilter: { name: "main" } } }), Code.Unimplemented, /^frameFilter/);
});

const post = (to, body, headers) =>
  to.request("POST", "/querier.v1.QuerierService/LabelValues", { body, headers: { "Content-Type": "application/json", ...headers } });

test("JSON written by hand may have numbers, the schema's names, a byte-order mark and no range", async (t) => {
  const own = await startServer(t);
  const now = Math.floor(Date.now() / 1000) - 60;
  await push(own, {}, now, { main: 1 });
  assert.deepEqual((await post(own, '\ufeff{"name": "service_name",\r\n"matchers": null}')).json, { names: ["app"] });
  const body = JSON.stringify({ profile_typeID: CPU, label_selector: "{}", start: now * 1000, end: (now + 10) * 1000 });
  const reply = await own.request("POST", "/querier.v1.QuerierService/SelectMergeStacktraces",
    { body, headers: { "Content-Type": "application/json; charset=utf-8" } });
  assert.equal(reply.json.flamegraph.total, "1");
});

test("a body that is damaged, too large or of another protocol is refused", async () => {
  const large = JSON.stringify({ name: "x".repeat(256 << 10) });
  for (const [body, headers, status, cause] of [
    ["{", {}, 400, /cannot be read/],
    ['{"name": 1}', {}, 400, /^name: must be text/],
    ["\n\x05ab", { "Content-Type": "application/proto" }, 400, /protobuf/],
    ["{}", { "Content-Encoding": "gzip" }, 400, /not gzip/],
    ["{}", { "Content-Encoding": "br" }, 501, /neither gzip/],
    ["{}", { "Content-Type": "application/grpc" }, 415, /gRPC/],
    [large, {}, 413, /262144 bytes/],
    [gzipSync(large), { "Content-Encoding": "gzip" }, 413, /expands/],
  ]) {
    const reply = await post(server, body, headers);
    assert.deepEqual([reply.status, reply.json.code], [status, status === 501 ? "unimplemented" : "invalid_argument"], reply.text);
    assert.match(reply.json.message, cause);
  }
});

test("a team's server needs the role read, which Grafana sends as Basic's password", async (t) => {
  const team = await startTeamServer(t);
  const ask = (headers) => querier(team).profileTypes(between(1, 4), { headers });
  await assert.rejects(ask({}), { code: Code.Unauthenticated, rawMessage: /role `read`/ });
  await assert.rejects(ask(bearer(await team.tokenFor("push"))), { code: Code.PermissionDenied });
  assert.deepEqual((await ask({ Authorization: `Basic ${btoa(`grafana:${await team.tokenFor("read")}`)}` })).profileTypes, []);
});

// OTLP's profiles over HTTP, as the OpenTelemetry eBPF profiler writes them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { build, LINKS, stackOf } from "../support/call-sites.js";
import { until } from "../support/process.js";
import { ask, DAY, selves, stacksIn, T0 } from "../support/series.js";
import { startTeamServer } from "../support/server.js";
import { startBareServer } from "../support/symbols.js";

const JSON_TYPE = { "Content-Type": "application/json" };
const PROTOBUF = { "Content-Type": "application/x-protobuf" };
const post = (server, body, headers) => server.request("POST", "/v1development/profiles", { body, headers });
const stacks = (server, parameters) => stacksIn(server, T0, T0 + 60, { format: "folded", value: "samples", ...parameters });
const anyValue = (value) => (typeof value === "number" ? { intValue: String(value) } : { stringValue: value });

/**
 * One process for each of `pids`, with two samples in a system call of `app` and one in Python.
 * Addresses and the mapping are in the ELF file's terms, and a caller is the last byte of its call.
 */
function exportOf(app, pids, time = T0) {
  const tables = { stringTable: [""], attributeTable: [{}], functionTable: [{}], locationTable: [{}], mappingTable: [{}], stackTable: [{}] };
  const add = (table, entry) => tables[table].push(entry) - 1;
  const text = (value) => (tables.stringTable.includes(value) ? tables.stringTable.indexOf(value) : add("stringTable", value));
  const attributes = (object) => Object.entries(object).map(([key, value]) => add("attributeTable", { keyStrindex: text(key), value: anyValue(value) }));
  const line = (name, number) => ({ functionIndex: add("functionTable", { nameStrindex: text(name), filenameStrindex: text("views.py") }), line: number });
  const location = (type, fields) => add("locationTable", { ...fields, attributeIndices: attributes({ "profile.frame.type": type }) });
  const type = (name, unit) => ({ typeStrindex: text(name), unitStrindex: text(unit) });
  const { start, limit, offset } = app.mapping;
  const mappingIndex = add("mappingTable", {
    memoryStart: String(start - app.bias), memoryLimit: String(limit - app.bias), fileOffset: String(offset),
    filenameStrindex: text("app"), attributeIndices: attributes({ "process.executable.build_id.gnu": app.buildId }),
  });
  const module = add("mappingTable", { filenameStrindex: text("ext4"), attributeIndices: attributes({ "process.executable.build_id.gnu": "e4".repeat(20) }) });
  const native = add("stackTable", {
    locationIndices: [
      location("kernel", { mappingIndex: module, address: "18446744073709551000", lines: [line("ext4_sync", 0)] }),
      location("kernel", { mappingIndex: module, address: 64 }),
      ...[...stackOf(app, { bias: 0 }).slice(0, -1), app.leaf + 1].reverse().map((address) => location("native", { mappingIndex, address })),
    ],
  });
  const python = add("stackTable", { locationIndices: [location("cpython", { address: 12, lines: [line("inner", 4), line("outer", 9)] })] });
  const nanoseconds = `${time}000000000`;
  const resourceProfiles = pids.map((pid) => {
    const attributeIndices = attributes({ "thread.name": "pool", "thread.id": pid, "cpu.logical_number": pid % 2 });
    const resource = { "process.pid": pid, "process.executable.name": "shop", "container.id": "c1" };
    const head = { timeUnixNano: nanoseconds, durationNano: "5000000000" };
    const samples = [
      { stackIndex: native, attributeIndices, timestampsUnixNano: [nanoseconds, nanoseconds] },
      { stackIndex: python, attributeIndices, timestampsUnixNano: [nanoseconds], linkIndex: 1 },
    ];
    const profiles = [
      { ...head, sampleType: type("samples", "count"), periodType: type("cpu", "nanoseconds"), period: "50000000", samples },
      { ...head, sampleType: type("off_cpu", "nanoseconds"), samples: [{ ...samples[0], values: ["300", "400"] }] },
    ];
    return { resource: { attributes: Object.entries(resource).map(([key, value]) => ({ key, value: anyValue(value) })) }, scopeProfiles: [{ profiles }] };
  });
  const linkTable = [{}, { traceId: "ab".repeat(16), spanId: "cd".repeat(8) }];
  return JSON.stringify({ resourceProfiles, dictionary: { ...tables, linkTable } });
}

test("a host's processes add up in one series, and a request that is sent again counts once", async (t) => {
  const [app, server] = [await build(), await startBareServer(t)];
  const body = exportOf(app, [10, 11, 12]);
  const reply = await post(server, body, JSON_TYPE);
  assert.deepEqual([reply.status, reply.json], [200, {}]);
  assert.equal((await post(server, gzipSync(body), { ...JSON_TYPE, "Content-Encoding": "gzip" })).status, 200);
  assert.equal((await post(server, exportOf(app, [13]), JSON_TYPE)).status, 200);

  const { series } = await server.api("series", { from: T0 });
  assert.deepEqual(series.map(({ labels }) => labels), [{ "container.id": "c1", "process.executable.name": "shop", service: "shop" }]);
  assert.deepEqual(await stacks(server), { "pool;[app];[app];[app];[ext4];ext4_sync": 8, "pool;outer;inner": 4 });
  const top = (parameters) => ask(server, "top", T0, T0 + 60, parameters);
  assert.deepEqual(selves(await top({ tag: `span_id=${"cd".repeat(8)}` })), { inner: 200_000_000 });
  assert.deepEqual(selves(await top({ by: "line", focus: "outer" })), { "views.py:4": 200_000_000 });
  const waits = await top({ event: "off-cpu" });
  assert.deepEqual([waits.samples, waits.weight], [8, 2800]);
});

for (const link of Object.keys(LINKS))
  test(`native frames are named by a debug file or the program, linked with ${link}`, async (t) => {
    const [app, server] = [await build(link), await startBareServer(t)];
    await post(server, exportOf(app, [10]), JSON_TYPE);
    assert.deepEqual((await server.api("symbols/missing")).missing.map((row) => [row.build_id, row.services]), [[app.buildId, ["shop"]]]);
    for (const file of [app.debug, app.full]) {
      await server.upload(file);
      assert.deepEqual(await stacks(server, { focus: "main" }), { "pool;main;work;step;leaf;[ext4];ext4_sync": 2 });
    }
  });

test("replies and errors are in the request's encoding", async (t) => {
  const server = await startTeamServer(t);
  const empty = await post(server, "", PROTOBUF);
  assert.deepEqual([empty.status, empty.headers["content-type"], empty.text], [200, "application/x-protobuf", ""]);
  for (const [body, headers, status, cause] of [
    ["\x0a\x05", PROTOBUF, 400, /cut short/],
    ["", { "Content-Type": "application/grpc" }, 415, /gRPC is not served/],
    ["", { ...PROTOBUF, "Content-Encoding": "snappy" }, 415, /snappy/],
    ["", { ...PROTOBUF, Authorization: null }, 401, /token/],
  ]) {
    const reply = await post(server, body, headers);
    assert.deepEqual([reply.status, reply.headers["content-type"], reply.bytes[0]], [status, "application/x-protobuf", (2 << 3) | 2]);
    assert.match(reply.text, cause);
  }
  const damaged = JSON.parse(exportOf(await build(), [1, 2]));
  damaged.resourceProfiles[1].scopeProfiles[0].profiles[1].samples[0].stackIndex = 99;
  const reply = await post(server, JSON.stringify(damaged), JSON_TYPE);
  assert.equal(reply.status, 400);
  assert.match(reply.json.message, /outside its stack table/);
  assert.deepEqual((await server.api("series", { from: T0 })).series, []);
});

test("a request that is too late to be kept gets a warning", async (t) => {
  const [app, server] = [await build(), await startBareServer(t, { args: ["--retain-series", "1d"] })];
  const { partialSuccess } = await until("the expiry", async () => {
    const { json } = await post(server, exportOf(app, [1], T0 - DAY), JSON_TYPE);
    return json.partialSuccess && json;
  });
  assert.match(partialSuccess.errorMessage, /--retain-series/);
});

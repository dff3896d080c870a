// `_event` and `_unit`, for input that names neither.
import assert from "node:assert/strict";
import { test } from "node:test";

import { client, linkedIds } from "../support/client.js";
import { sql } from "../support/folder.js";
import { recordingOf } from "../support/perf-writer.js";
import { run, STACKYARD } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { settled } from "../support/symbols.js";
import { assertNothingStored, saved, STACKS } from "../support/uploads.js";

const SIZES = "main;load 15000000\nmain;draw 4096\n";
const eventsOf = ({ events }) => events.map(({ name, unit, samples, weight }) => [name, unit, samples, weight]);
const AS_BYTES = [["alloc_space", "bytes", 2, 15004096]];

test("each of an event and a unit follows from the other where it can", async (t) => {
  const server = await startServer(t);
  for (const [options, expected] of [
    [{ _event: "alloc_space", _unit: "bytes" }, AS_BYTES[0]],
    [{ _event: "alloc_space" }, AS_BYTES[0]],
    [{ _unit: "bytes" }, ["bytes", "bytes", 2, 15004096]],
    [{ _event: "off-cpu", _unit: "microseconds" }, ["off-cpu", "microseconds", 2, 15004096]],
    [{ _event: "retries" }, ["retries", "count", 15004096, 15004096]],
  ])
    assert.deepEqual(eventsOf(await server.upload(SIZES, options)), [expected]);
});

test("every format that names no event takes one", async (t) => {
  const server = await startServer(t);
  for (const [format, text] of [
    ["bcc", "    parse\n    main\n    -                app (8)\n        4096\n"],
    ["bpftrace", "@size[\n    parse+1\n    main+2\n]: 4096\n"],
    ["bpftrace", '{"type": "map", "data": {"@": {"\\nparse+1\\nmain+2\\n": 4096}}}\n'],
    ["perf-script", "app 8 10.000001: 4096\n\t1155 parse (/app)\n\t1200 main (/app)\n"],
  ]) {
    const profile = await server.upload(text, { _event: "inuse_space" });
    assert.deepEqual([profile.format, eventsOf(profile)], [format, [["inuse_space", "bytes", 1, 4096]]]);
  }
});

test("a speedscope file takes an event, and keeps a unit that it has", async (t) => {
  const server = await startServer(t);
  const fileIn = (unit) => Buffer.from(JSON.stringify({
    $schema: "https://www.speedscope.app/file-format-schema.json",
    shared: { frames: [{ name: "main" }] },
    profiles: [{ type: "sampled", name: "app", unit, startValue: 0, endValue: 5, samples: [[0]], weights: [5] }],
  }));
  const asCpu = { _event: "cpu", _unit: "nanoseconds" };
  assert.deepEqual(eventsOf(await server.upload(fileIn("milliseconds"), asCpu)), [["cpu", "nanoseconds", 1, 5e6]]);
  assert.deepEqual(eventsOf(await server.upload(fileIn("none"), { _event: "inuse_space" })), [["inuse_space", "bytes", 1, 5]]);
  assertRefused(await server.request("PUT", "/?_event=inuse_space", { body: fileIn("seconds") }), 400, /read as nanoseconds/);
});

test("a contradiction, a bad name or input with its own events is refused", async (t) => {
  const server = await startServer(t);
  for (const [query, body, pattern] of [
    ["_event=inuse_space&_unit=count", SIZES, /unit of inuse_space is bytes/],
    ["_event=samples&_unit=bytes", SIZES, /unit of samples is count/],
    ["_event=cpu", SIZES, /cpu is a time.*count samples/],
    ["_event=cpu&_unit=bytes", SIZES, /cpu is a time/],
    ["_event=%3Cb%3E", SIZES, /_event: give a letter/],
    [`_unit=${"u".repeat(33)}`, SIZES, /_unit: .*32 at most/],
    ["_event=work", recordingOf(STACKS), /perf input names its own events/],
    ["_event=work", "app 8 10.000001: cycles: \n\t1155 parse (/app)\n", /perf-script input names its own/],
    ["_unit=bytes", "@a[\n    parse+1\n]: 1\n@b[\n    parse+1\n]: 2\n", /bpftrace input names its own/],
  ])
    assertRefused(await server.request("PUT", `/?${query}`, { body: Buffer.from(body) }), 400, pattern);
  await assertNothingStored(server);
});

test("bytes are neither added to samples or CPU time, nor compared with them", async (t) => {
  const server = await startServer(t);
  const bytes = await server.upload(SIZES, { _unit: "bytes", run: "x" });
  const samples = await server.upload("main;load 3\n", { run: "x" });
  const cpu = await server.upload("main;load 7\n", { _event: "cpu", _unit: "milliseconds", run: "x" });
  for (const [event, weight] of [["bytes", 15004096], ["samples", 3], ["cpu", 7]]) {
    const top = await server.api("top", { match: "run=x", event });
    assert.deepEqual([top.weight, top.profiles, top.skipped], [weight, 1, 2]);
  }
  for (const base of [samples, cpu])
    assertRefused(await server.get("diff", { profile: bytes.id, "base.profile": base.id }), 400, /no event called/);
});

test("a refresh keeps the event and the unit", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(SIZES, { _event: "alloc_space" });
  await server.stop();
  await sql(server.data, "UPDATE summaries SET decoder_version = 1");
  const profile = await settled(await startServer(t, { data: server.data }), id);
  assert.notEqual(await sql(server.data, "SELECT decoder_version FROM summaries"), "1");
  assert.deepEqual([eventsOf(profile), profile.warnings], [AS_BYTES, []]);
});

test("push and convert take them too", async (t) => {
  const server = await startServer(t);
  const pushed = await client(server.url, ["push", saved(SIZES, "heap.txt"), "--label", "_event=alloc_space"]);
  assert.deepEqual([pushed.status, pushed.stderr], [0, ""]);
  assert.deepEqual(eventsOf(await server.api(`profiles/${linkedIds(pushed.stdout)[0]}`)), AS_BYTES);

  const convert = (...options) => run(STACKYARD, ["convert", "--to", "text", ...options, "-"], { input: SIZES });
  assert.match((await convert("--from-event", "alloc_space")).stdout, /alloc_space: 15\.0 MB in 2 samples/);
  assert.match((await convert("--from-event", "wall", "--from-unit", "microseconds")).stdout, /wall: 15\.0 s/);
  assert.match((await convert("--from-event", "wall")).stderr, /--from-unit: wall is a time/);
});

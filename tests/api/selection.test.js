import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";

test("the selected profiles are summed, each once; no selection means all", async (t) => {
  const server = await startServer(t);
  const a = await server.upload(recordingOf({ "main;x": 1, "main;y": 2 }));
  const b = await server.upload(recordingOf({ "main;y": 10 }));
  await server.upload(recordingOf({ "main;y": 100 }));
  assert.deepEqual(await server.stacks({ profile: [a.id, b.id, a.id] }), { "app;main;x": 1, "app;main;y": 12 });
  assert.deepEqual(await server.stacks(), { "app;main;x": 1, "app;main;y": 112 });
});

test("an event is picked by either name, and defaults to the busiest", async (t) => {
  const server = await startServer(t);
  const profile = await server.upload(recordingOf({ "page-faults:u": { touch: 2 }, cycles: { spin: 5 } }));
  assert.equal(profile.default_event, "cycles");
  assert.deepEqual(await server.stacks(), { "app;spin": 5 });
  for (const event of ["page-faults", "page-faults:u"])
    assert.deepEqual(await server.stacks({ event }), { "app;touch": 2 });
  assertRefused(await server.get("top", { event: "nope" }), 400, /^event: .*page-faults, cycles/);
});

test("modifiers merge, and profiles without the newest one's event are skipped", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf({ cycles: { f: 100 } }), { _time: 1 });
  await server.upload(recordingOf({ "cpu-clock:u": { f: 1 } }), { _time: 3 });
  await server.upload(recordingOf({ "cpu-clock:ppp": { f: 2 } }), { _time: 2 });
  const { event, profiles, skipped, samples } = await server.api("top");
  assert.deepEqual([event, profiles, skipped, samples], ["cpu-clock", 2, 1, 3]);
});

test("an empty archive gives empty answers", async (t) => {
  const server = await startServer(t);
  assert.deepEqual((await server.api("top")).rows, []);
  assert.deepEqual((await server.api("flame")).nodes.total, [0]);
  assert.equal(await server.api("export"), "");
});

test("a query over --max-profiles is refused", async (t) => {
  const server = await startServer(t, { args: ["--max-profiles", "2"] });
  for (let i = 0; i < 2; i++) await server.upload(recordingOf({ f: 1 }));
  assert.equal((await server.api("top")).profiles, 2);
  await server.upload(recordingOf({ f: 1 }));
  assertRefused(await server.get("top"), 422, /--max-profiles/);
});

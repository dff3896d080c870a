// A wait lasts, so time ranges clip it and the timeline spreads it.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";

import { fixture } from "../support/elf.js";
import { temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";

/** Thread 1 naps from 10 s to 18 s; thread 2 reads from 11 s to 11.5 s and from 13.5 s to 16.25 s. */
const WAITS = [[1, "nap", 10, 18], [2, "read", 11, 11.5], [2, "read", 13.5, 16.25]];
const PERFS_TOTAL = "app 1/3 18446744069.414584: 7 offcpu-time:\n\t1 brief+0x1 (/app)\n\n";

/** Waits that we derive are dated by their start, and those that perf measures by their end. */
function script(event) {
  const record = ([tid, name, start, end]) =>
    `app 1/${tid} [00${tid}] ${(event === "off-cpu" ? start : end).toFixed(6)}: ${(end - start) * 1e9} ${event}:\n\t1 ${name}+0x1 (/app)\n\n`;
  return WAITS.map(record).join("");
}

const weights = (server, parameters) => server.stacks({ event: "off-cpu", value: "weight", ...parameters });
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

for (const event of ["off-cpu", "offcpu-time"]) {
  test(`a time range takes its part of each wait of ${event}`, async (t) => {
    const server = await startServer(t);
    assert.equal((await server.upload(script(event))).duration, 8);
    assert.deepEqual(await weights(server, { start: 2, end: 3 }), { "app;nap": 1e9 });
    assert.deepEqual(await weights(server, { start: 1.25, end: 4 }), { "app;nap": 2.75e9, "app;read": 0.75e9 });
    assert.deepEqual(await weights(server, { start: 1.5, end: 3.5 }), { "app;nap": 2e9 });
    assert.deepEqual(await weights(server, { start: 8 }), {});

    const cuts = [{ end: 1.1 }, { start: 1.1, end: 3.7 }, { start: 3.7 }];
    const parts = await Promise.all(cuts.map((range) => server.api("top", range)));
    assert.equal(sum(parts.map(({ weight }) => weight)), 11.25e9);
    const { rows } = await server.api("top", { by: "cpu", start: 4, end: 5 });
    assert.deepEqual(rows.map(({ self }) => self), [1e9, 1e9]);
    assert.deepEqual(await weights(server, { cpu: 2, start: 4, end: 5 }), { "app;read": 1e9 });
    const text = await server.api("export", { format: "perf-script", start: 6, end: 7, tid: 2 });
    assert.match(text, /^app +1\/2 \[002\] 16\.000000000: 250000000 off-cpu:/);
  });

  test(`the timeline spreads each wait of ${event} over its steps`, async (t) => {
    const server = await startServer(t);
    await server.upload(script(event));
    const seconds = (list) => list.map((weight) => weight / 1e9);
    const even = await server.api("timeline", { start: 0, end: 8, buckets: 8 });
    assert.deepEqual(seconds(even.weights), [1, 1.5, 1, 1.5, 2, 2, 1.25, 1]);
    assert.deepEqual(even.lanes.map((lane) => seconds(lane.weights)), [[1, 1, 1, 1, 1, 1, 1, 1], [0, 0.5, 0, 0.5, 1, 1, 0.25, 0]]);
    assert.deepEqual(seconds((await server.api("timeline", { start: 3, end: 5, buckets: 2 })).weights), [1.5, 2]);
    for (const buckets of [1, 7, 1000]) {
      const { weights: steps, untimed, lanes } = await server.api("timeline", { buckets });
      assert.deepEqual([sum(steps), untimed, lanes.map((lane) => sum(lane.weights))], [11.25e9, 0, [8e9, 3.25e9]]);
    }
  });
}

test("perf's totals have no place in time", async (t) => {
  const server = await startServer(t);
  assert.equal((await server.upload(script("offcpu-time") + PERFS_TOTAL)).duration, 8);
  assert.equal((await server.api("timeline")).untimed, 7);
  assert.equal((await server.api("top", { start: 0 })).weight, 11.25e9);
});

test("profiles of format 1 cover their waits, without an original", async (t) => {
  const data = temporaryFolder();
  writeFileSync(join(data, "stackyard.db"), gunzipSync(readFileSync(fixture("format-1-waits.db.gz"))));
  const server = await startServer(t, { data });
  const { derived, measured } = Object.fromEntries((await server.api("profiles")).profiles.map((each) => [each.name, each]));
  assert.deepEqual([derived.duration, measured.duration], [8, 3]);
  for (const [{ id }, whole, untimed] of [[derived, 8e9, 0], [measured, 3e9, 500]]) {
    const timeline = await server.api("timeline", { profile: id, buckets: 4 });
    assert.deepEqual([sum(timeline.weights), timeline.untimed], [whole, untimed]);
    assert.equal((await server.api("top", { profile: id, start: 0.5, end: 1.5 })).weight, 1e9);
    assert.equal((await server.api("top", { profile: id, by: "line", end: 2.5 })).weight, 2.5e9);
  }
});

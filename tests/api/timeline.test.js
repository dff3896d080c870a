import assert from "node:assert/strict";
import { test } from "node:test";

import { PerfWriter } from "../support/perf-writer.js";
import { startServer } from "../support/server.js";

/** Four seconds of two threads, on a clock that starts at `origin` seconds. */
function recordingFrom(origin) {
  const writer = new PerfWriter().comm(1, "app").comm(1, "io", 2);
  for (const [second, tid, period] of [[0, 1, 1], [0.5, 2, 2], [2.5, 2, 4], [4, 1, 8]])
    writer.stacks({ f: 1 }, { pid: 1, tid, period, time: (origin + second) * 1e9 });
  return writer.file();
}

test("weight falls into equal steps, with a lane for each thread, heaviest first", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingFrom(10));
  const { step, weights, lanes } = await server.api("timeline", { buckets: 4 });
  assert.ok(Math.abs(step - 1) < 1e-6, `step ${step}`);
  assert.deepEqual(weights, [3, 0, 4, 8]);
  assert.deepEqual(lanes, [
    { pid: 1, tid: 1, comm: "app", weight: 9, weights: [1, 0, 0, 8] },
    { pid: 1, tid: 2, comm: "io", weight: 6, weights: [2, 0, 4, 0] },
  ]);
  const few = await server.api("timeline", { buckets: 1, lanes: 1 });
  assert.deepEqual([few.weights, few.thread_count, few.lanes.length], [[15], 2, 1]);
  const range = await server.api("timeline", { buckets: 2, start: 0.5, end: 4.5 });
  assert.deepEqual([range.start, range.step, range.weights], [0.5, 2, [2, 12]]);
});

test("profiles are laid over one another from their first samples", async (t) => {
  const server = await startServer(t);
  for (const origin of [10, 5000]) await server.upload(recordingFrom(origin));
  assert.deepEqual((await server.api("timeline", { buckets: 4 })).weights, [6, 0, 8, 16]);
});

test("weight without times is reported apart", async (t) => {
  const server = await startServer(t);
  await server.upload("f 7\n");
  const { weights, untimed, lanes } = await server.api("timeline", { buckets: 2 });
  assert.deepEqual([weights, untimed, lanes], [[0, 0], 7, []]);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { startServer } from "../support/server.js";

const selfOf = (top) => Object.fromEntries(top.rows.map((row) => [row.name, row.self]));

test("self counts the leaf, and total counts a recursive stack once", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf({ "main;walk;walk;walk": 5, "main;walk;visit": 2 }, { period: 10 }));
  const top = await server.api("top");
  assert.deepEqual([top.event, top.unit, top.samples, top.weight], ["cpu-clock", "nanoseconds", 7, 70]);
  assert.deepEqual(
    top.rows.map(({ name, samples, self, total }) => [name, samples, self, total]),
    [["walk", 5, 50, 70], ["visit", 2, 20, 20], ["main", 0, 0, 70]],
  );
});

test("limit cuts rows and no total", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf(Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`f${i}`, 1]))));
  for (const [parameters, rows] of [[{}, 100], [{ limit: 3 }, 3], [{ limit: 0 }, 120]]) {
    const top = await server.api("top", parameters);
    assert.deepEqual([top.rows.length, top.samples], [rows, 120]);
  }
});

test("rows can be modules, commands, processes, threads or CPUs", async (t) => {
  const server = await startServer(t);
  const writer = new PerfWriter()
    .comm(7, "app")
    .mmap({ pid: 7, path: "/absent/liba.so", address: 0x10000, size: 0x1000 })
    .mmap({ pid: 7, path: "/absent/libb.so", address: 0x20000, size: 0x1000 })
    .fork(7, 7, 8)
    .fork(7, 9)
    .comm(9, "child")
    .sample({ pid: 7, user: [0x10010], cpu: 0, period: 1 })
    .sample({ pid: 7, tid: 8, user: [0x20010], cpu: 3, period: 10 })
    .sample({ pid: 9, user: [0x10010], cpu: 3, period: 100 });
  await server.upload(writer.file());
  const expected = {
    module: { "liba.so": 101, "libb.so": 10 },
    comm: { app: 11, child: 100 },
    pid: { 7: 11, 9: 100 },
    tid: { 7: 1, 8: 10, 9: 100 },
    cpu: { 0: 1, 3: 110 },
  };
  for (const [by, rows] of Object.entries(expected))
    assert.deepEqual(selfOf(await server.api("top", { by })), rows, by);
});

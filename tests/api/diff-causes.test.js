// What a comparison's JSON says of causes, moved work, lengths and a threshold.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { PROGRAM, uploadBuild } from "../support/builds.js";
import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";

let server;
before(async () => {
  server = await startServer(null);
  await uploadBuild(server, "old", PROGRAM);
});
after(() => server.stop());

const against = (build, more) => server.api("diff", { "base.match": "build=old", match: `build=${build}`, ...more });
const changed = ({ rows }) => rows.filter(({ verdict }) => verdict !== "noise");
const assertNear = (actual, expected) => assert.ok(Math.abs(actual / expected - 1) < 0.02, `${actual} is not near ${expected}`);

test("a caller's row has its callees' weight, and is not cut by the limit", async () => {
  await uploadBuild(server, "caller", { ...PROGRAM, "main;encode;copy": 1500, "main;encode;pack": 900 });
  const { callers, rows, gate } = await against("caller", { limit: 1, threshold: "2%" });
  assert.deepEqual(callers.map(({ name, verdict, base_weight, weight }) => [name, verdict, base_weight, weight]), [["encode", "increase", 8e9, 12e9]]);
  assertNear(callers[0].change, 800e6);
  assertNear(callers[0].values[0], 2400e6);
  assert.deepEqual(rows.map(({ name, cause }) => [name, cause]), [["copy", "encode"]]);
  assert.deepEqual([gate.threshold, gate.verdict, gate.over.map(({ kind, name }) => [kind, name])], [2, "fail", [["caller", "encode"], ["total", undefined]]]);
  assertNear(gate.over[0].percent, 8);
});

test("a renamed function has moved, which passes the gate", async () => {
  const { "main;parse": parse, ...others } = PROGRAM;
  await uploadBuild(server, "renamed", { ...others, "main;read": parse });
  const reply = await against("renamed", { threshold: 5 });
  assert.deepEqual(changed(reply).map(({ name, verdict, moved_with }) => `${name} ${verdict} ${moved_with}`).sort(), ["parse moved read", "read moved parse"]);
  assert.deepEqual([reply.gate.verdict, reply.gate.over], ["pass", []]);
});

test("longer runs grow everything alike, and are no change per second", async () => {
  await uploadBuild(server, "long", Object.fromEntries(Object.entries(PROGRAM).map(([stack, ms]) => [stack, 3 * ms])), { seconds: 30, runs: 7 });
  const reply = await against("long");
  assert.deepEqual([changed(reply), reply.callers, reply.common.verdict, reply.gate], [[], [], "increase", undefined]);
  assertNear(reply.common.factor, 3);
  assert.deepEqual([reply.base.duration, reply.candidate.duration, reply.candidate.runs], [10, 30, 7]);
  assert.deepEqual(reply.candidate.labels, { build: ["long"], run: ["6", "5", "4", "3", "2"] });
  const rate = await against("long", { measure: "rate" });
  assert.deepEqual([changed(rate), rate.common.verdict, rate.total.verdict, rate.notes], [[], "noise", "noise", []]);
  assertNear(rate.total.after, 1e9);
  const largest = Math.max(...rate.rows.map(({ detectable }) => detectable));
  assertNear(rate.detectable.function, largest / rate.total.before);
});

test("a rate is of the seconds that start and end leave", async () => {
  await server.upload(recordingOf({ main: 2001 }), { build: "timed" }); // a sample of 1 µs each millisecond
  const asked = { "base.match": "build=timed", match: "build=timed", measure: "rate" };
  for (const [range, seconds] of [[{}, 2], [{ start: 0.5, end: 1 }, 0.5], [{ start: 1, end: 60 }, 1]]) {
    const { total, candidate } = await server.api("diff", { ...asked, ...range });
    assertNear(total.after, 1e6);
    assertNear(candidate.duration, seconds);
  }
  assertRefused(await server.get("diff", { ...asked, start: 5 }), 422, /leave nothing/);
});

test("equal runs differ by exactly nothing", async () => {
  await uploadBuild(server, "same", PROGRAM, { labels: { jobs: 7 } });
  await uploadBuild(server, "again", PROGRAM, { labels: { jobs: 7 }, runs: 15 });
  const { rows, total } = await against("again", { "base.match": "build=same", measure: "per:jobs" });
  for (const { name, before, after } of [...rows, total]) assert.equal(after, before, name);
  assert.equal(total.change, 0);
});

test("filters that leave a side nothing are noted", async () => {
  const { notes } = await against("old", { "base.comm": "absent" });
  assert.deepEqual(notes, ["The baseline has no weight to compare. Check the event and the filters.", "Profiles that are on both sides: 5."]);
});

test("with one run nothing is claimed", async () => {
  const { total, common, detectable, gate } = await against("old", { "base.match": ["build=old", "run=0"], threshold: 2 });
  assert.deepEqual([total.change, total.detectable, gate.verdict, gate.runs_needed], [null, null, "unknown", null]);
  assert.deepEqual([common, detectable], [{ factor: null, verdict: "unknown" }, { function: null, total: null }]);
});

test("a change that runs of another length hide is not called detectable", async () => {
  for (const [build, length, factor] of [["longer", 3, 0.5], ["shorter", 0.5, 1.5]]) {
    const stacks = Object.entries(PROGRAM).map(([stack, ms]) => [stack, ms * length * (stack === "main;sort" ? factor : 1)]);
    await uploadBuild(server, `hiding-${build}`, Object.fromEntries(stacks), { seconds: 10 * length });
    const { rows, detectable } = await against(`hiding-${build}`);
    const sort = rows.find(({ name }) => name === "sort");
    assert.equal(sort.verdict, "noise");
    assert.ok(sort.detectable > 700e6 && detectable.function > 0.07, `${sort.detectable}, ${detectable.function}`);
  }
});

// `trend` and `search`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";

import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";
import { attached, buildApp, startBareServer } from "../support/symbols.js";

const found = ({ rows }) => rows.map(({ name, profiles }) => `${name} ${profiles}`);

test("a trend runs from the oldest profile, with zero where the function is absent", async (t) => {
  const server = await startServer(t, { args: ["--max-profiles", "1"] });
  const last = await server.upload("main;f;f 4\nmain;f;g 1\nmain 2\n", { _time: 300 });
  const first = await server.upload("main;f 1\n", { _time: 100 });
  const without = await server.upload("main;g 9\n", { _time: 200 });
  const { points } = await server.api("trend", { name: "f" });
  assert.deepEqual(points.map(({ profile, time, self, total, weight }) => [profile, time, self, total, weight]), [
    [first.id, first.time, 1, 1, 1],
    [without.id, without.time, 0, 0, 9],
    [last.id, last.time, 4, 5, 7],
  ]);
  assert.deepEqual((await server.api("trend", { name: "never" })).points.map(({ total }) => total), [0, 0, 0]);
});

test("a trend without a name is of the total, and each point has its labels and duration", async (t) => {
  const server = await startServer(t);
  await server.upload("main;f 4\nmain;g 3\n", { _time: 1, commit: 'a"1' });
  const recorded = await server.upload(recordingOf({ f: 5 }), { _time: 2, app: "recorded" });
  const { family, points: [point] } = await server.api("trend", { to: 1 });
  assert.deepEqual([family, point.self, point.total, point.weight], [null, 7, 7, 7]);
  assert.deepEqual([point.labels, point.duration], [{ commit: 'a"1' }, null]);
  const [timed] = (await server.api("trend", { match: "app=recorded" })).points;
  assert.deepEqual([timed.labels, timed.duration], [recorded.labels, recorded.duration]);
});

test("`labels` lists the events that a selection could be asked for, commonest first", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf({ "cpu-clock": { f: 1 }, "page-faults:u": { f: 5 } }), { service: "api" });
  await server.upload(recordingOf({ "page-faults": { f: 5 } }), { service: "web" });
  const events = async (query) => found({ rows: (await server.api("labels", query)).events });
  assert.deepEqual(await events(), ["page-faults 2", "cpu-clock 1"]);
  assert.deepEqual(await events({ match: "service=web" }), ["page-faults 1"]);
});

test("profiles without the event, or with another unit, are skipped as in a merge", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf({ "page-faults:u": { f: 5 } }), { _time: 1 });
  await server.upload(recordingOf({ f: 1 }), { _time: 3 });
  await server.upload(recordingOf({ "cpu-clock:u": { f: 2 } }), { _time: 4 });
  const pprof = gunzipSync((await server.get("export", { format: "pprof" })).bytes).toString("latin1");
  const unit = "nanoparsecs"; // as long as the word that it replaces, so the file stays sound
  await server.upload(gzipSync(Buffer.from(pprof.replace("nanoseconds", unit), "latin1")), { _time: 2 });
  for (const [route, more] of [["top"], ["trend", { name: "f" }], ["search", { q: "f" }]]) {
    const covered = async (query) => {
      const reply = await server.api(route, { ...more, ...query });
      return [reply.event, reply.unit, reply.profiles, reply.skipped];
    };
    assert.deepEqual(await covered({}), ["cpu-clock", "nanoseconds", 2, 2], route);
    assert.deepEqual(await covered({ to: 2 }), ["cpu-clock", unit, 1, 1], route);
    assert.deepEqual((await covered({ event: "page-faults:u" })).slice(2), [1, 3], route);
    assertRefused(await server.get(route, { ...more, event: "nope" }), 400, /^event: .*nope/);
  }
});

test("a search is for literal text in any case, and puts the most widespread first", async (t) => {
  const server = await startServer(t);
  await server.upload("main;read_file 1\nmain;100% 1\n");
  await server.upload("main;thread;read 1\nmain;Read 1\n");
  await server.upload("main;read;read 1\n");
  assert.deepEqual(found(await server.api("search", { q: "rEAd" })).sort(), ["Read 1", "read 2", "read_file 1", "thread 1"]);
  const first = await server.api("search", { q: "read", limit: 1 });
  assert.deepEqual([found(first), first.matches], [["read 2"], 4]);
  for (const [q, rows] of [["%", ["100% 1"]], ["_", ["read_file 1"]], ["r.*", []]])
    assert.deepEqual(found(await server.api("search", { q })), rows);
});

test("a search that matches hundreds of functions counts the same way", async (t) => {
  const server = await startServer(t);
  const many = (count) => Array.from({ length: count }, (_, i) => `main;fn${i} 1\n`).join("");
  for (const count of [300, 120]) await server.upload(many(count));
  const { rows } = await server.api("search", { q: "fn", limit: 0 });
  assert.deepEqual(rows.map(({ profiles }) => profiles), [...Array(120).fill(2), ...Array(180).fill(1)]);
});

test("both follow a refresh", async (t) => {
  const [server, app] = await Promise.all([startBareServer(t), buildApp()]);
  await attached(server, (await server.upload(app.anonymous)).id, app.path, app.full);
  assert.deepEqual(found(await server.api("search", { q: "[app]" })), []);
  assert.equal((await server.api("trend", { name: "work" })).points[0].self, 3000);
});

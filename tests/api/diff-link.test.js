// A comparison's link, and the ways of selecting runs that it rests on.
import assert from "node:assert/strict";
import { test } from "node:test";

import { assertRefused, startServer } from "../support/server.js";

const SIDES = { "base.match": "build=old", match: "build=new" };

async function uploadRuns(server, count, labels, encode = 1000) {
  const ids = [];
  for (let run = 0; run < count; run++) {
    const text = `main;work;encode ${encode + run % 5}\nmain;work;parse ${3000 - run % 3}\nmain;log ${500 + run % 2}\nmain;idle 700\n`;
    ids.push((await server.upload(text, labels)).id);
  }
  return ids;
}

const follow = (server, { url }) => server.api(`diff${new URL(url).search}`);
const remove = (server, id) => server.request("DELETE", `/api/v1/profiles/${id}`);

test("the link keeps the filters, the measure and the threshold, and later uploads do not change it", async (t) => {
  const server = await startServer(t);
  await uploadRuns(server, 3, { build: "old", requests: 2 });
  await uploadRuns(server, 3, { build: "new", requests: 2 }, 1500);
  const asked = { ...SIDES, focus: "^(work|a&b c)$", ignore: "idle", hide: "parse", recursion: "fold", inline: 0, measure: "per:requests", threshold: 2 };
  const reply = await server.api("diff", asked);
  assert.deepEqual(reply.rows.map(({ name }) => name).sort(), ["encode", "work"]);
  const text = await server.api("diff", { ...asked, format: "markdown" });
  assert.ok(text.endsWith(`](${reply.url})\n`), text);
  assert.ok(reply.url.startsWith(`${server.url}/compare?`));
  await uploadRuns(server, 2, { build: "new", requests: 2 }, 9000);
  assert.deepEqual(await follow(server, reply), reply);
});

test("the link outlives a deleted run, and says so", async (t) => {
  const server = await startServer(t);
  const old = await uploadRuns(server, 3, { build: "old" });
  await uploadRuns(server, 3, { build: "new" });
  const reply = await server.api("diff", SIDES);
  await remove(server, old[0]);
  const later = await follow(server, reply);
  assert.deepEqual([later.base_runs, later.runs], [2, 3]);
  assert.deepEqual(later.notes, ["Runs of the baseline that no longer exist, and are left out: 1."]);
  for (const id of old.slice(1)) await remove(server, id);
  assertRefused(await server.get(`diff${new URL(reply.url).search}`), 422, /baseline's profiles no longer exist/);
});

test("missing=skip with only unknown ids selects nothing", async (t) => {
  const server = await startServer(t);
  const [kept, gone] = await uploadRuns(server, 3, {});
  await remove(server, gone);
  const listed = async (profile) => (await server.api("profiles", { profile, missing: "skip" })).profiles.map(({ id }) => id);
  assert.deepEqual([await listed([kept, gone]), await listed(gone)], [[kept], []]);
  assertRefused(await server.get("profiles", { profile: gone }), 404, /no profile/);
  assertRefused(await server.get("profiles", { missing: "maybe" }), 400, /missing/);
  assertRefused(await server.get("profiles", { as_of: "today" }), 400, /as_of/);
});

test("a link to many runs is short, and still of exactly those runs", async (t) => {
  const server = await startServer(t);
  const _time = "2024-05-01T12:00:00Z";
  const old = await uploadRuns(server, 52, { build: "old", _time });
  await uploadRuns(server, 51, { build: "new" }, 1100);
  const reply = await server.api("diff", { ...SIDES, from: "now-1h" });
  assert.ok(reply.url.length < 400 && !reply.url.includes("now-"), reply.url);
  await uploadRuns(server, 1, { build: "old", _time }, 9000);
  await uploadRuns(server, 1, { build: "new" }, 9000);
  assert.deepEqual(await follow(server, reply), reply);
  await remove(server, old[7]);
  const later = await follow(server, reply);
  assert.deepEqual([later.base_runs, later.runs], [51, 51]);
  assert.match(later.notes.join(), /^The baseline's runs are not those that the link was made of[^,]*$/);
});

test("each side has its own range of time", async (t) => {
  const server = await startServer(t);
  const day = (number) => `2024-05-0${number}T00:00:00Z`;
  for (const number of [1, 2, 3, 4, 5, 6, 7]) await uploadRuns(server, 1, { _time: day(number) });
  const { base, candidate } = await server.api("diff", { "base.from": day(2), "base.to": day(3), from: day(4), to: day(6) });
  assert.deepEqual([base, candidate].map(({ runs, from, to }) => [runs, from, to]), [[2, day(2), day(3)], [3, day(4), day(6)]]);
});

test("a match may have spaces round its operator", async (t) => {
  const server = await startServer(t);
  for (const build of ["base", " base", "new"]) await uploadRuns(server, 1, { build });
  for (const [match, builds] of [
    ["build = base", ["base"]],
    ["build  =base ", ["base"]],
    ["build != base", [" base", "new"]],
    ["build =~ base|new", ["base", "new"]],
    ["build !~ .*base", ["new"]],
    ["build= base", [" base"]],
  ])
    assert.deepEqual((await server.api("profiles", { match })).profiles.map(({ labels }) => labels.build).sort(), builds, match);
  assertRefused(await server.get("profiles", { match: " = base" }), 400, /KEY=VALUE/);
});

// What two servers on one archive must agree on. SQL plays the passing of time.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { destroy, startCluster } from "../support/cluster.js";
import { BULKY, idsOf, manyFunctions, originalOf, remove } from "../support/folder.js";
import { recordingOf } from "../support/perf-writer.js";
import { until } from "../support/process.js";
import { assertRefused, bearer, startServer } from "../support/server.js";
import { needsStores } from "../support/shared-stores.js";
import { buildApp, NAMED, settledStacks, tarOf, UNNAMED } from "../support/symbols.js";
import { LONG_PIPE } from "../support/uploads.js";

const app = await buildApp();
const count = async (cluster, rows) => Number(await cluster.sql(`SELECT count(*) FROM ${rows}`));
const untilCount = (cluster, rows, wanted) => until(`${wanted} of ${rows}`, async () => (await count(cluster, rows)) === wanted);
const untilObjects = (cluster, folder, wanted) => until(`${wanted} in ${folder}`, async () => (await cluster.list(folder)).length === wanted);
const uploadsOn = async (server) => (await server.api("uploads")).uploads;
const cancel = (server, key, headers) => server.request("DELETE", `/api/v1/uploads/${key}`, { headers });

async function startPair(t, ...args) {
  const cluster = await startCluster(t);
  return [cluster, ...(await cluster.servers(2, ...args))];
}

test("an upload is listed and cancelled through another server, by its own sender only", needsStores, async (t) => {
  const [, one, other] = await startPair(t);
  const { body, reply } = one.open("PUT", "/long?_key=k");
  body.write(LONG_PIPE);
  await until("its samples", async () => (await uploadsOn(other)).some(({ name, samples }) => name === "long" && samples));
  assert.equal((await uploadsOn(one)).length, 1);
  const stranger = bearer((await one.request("PUT", "/api/v1/tokens/stranger?role=upload")).json.token);
  assertRefused(await cancel(other, "k", stranger), 404, /no upload of yours/);
  assert.equal((await cancel(other, "k")).status, 204);
  body.end();
  assertRefused(await reply, 409, /cancelled/);
  assert.deepEqual(await idsOf(other), []);
  await until("the upload to be forgotten", async () => (await cancel(other, "k")).status === 404);
});

test("an export link and a session are good on another server, after their own has gone", needsStores, async (t) => {
  const [, one, other] = await startPair(t);
  await one.upload(Buffer.from("main;f 7\n"));
  const link = (await one.api("export/link", { format: "folded" })).url.slice(one.url.length);
  const [Cookie] = (await one.request("POST", "/api/v1/session")).headers["set-cookie"][0].split(";");
  await destroy(one);
  assert.equal((await other.request("GET", link, { headers: bearer() })).text, "main;f 7\n");
  assertRefused(await other.request("GET", link.replace("folded", "pprof"), { headers: bearer() }), 403, /changed/);
  assert.equal((await other.request("GET", "/api/v1/profiles", { headers: { ...bearer(), Cookie } })).status, 200);
});

test("a refresh that a dead server had queued and held back is done by another", needsStores, async (t) => {
  const [cluster, one, other] = await startPair(t);
  const { id } = await one.upload(app.recording);
  await cluster.sql(`INSERT INTO leases VALUES ('postponed ${id}', '', 9000000000)`);
  await one.upload(app.full);
  await destroy(one);
  await cluster.server();
  assert.equal(await count(cluster, "leases WHERE holder = ''"), 1, "a start leaves leases alone");
  assert.deepEqual(await other.stacks({ profile: id }), UNNAMED);
  await cluster.sql("UPDATE leases SET expires = 0");
  assert.deepEqual(await settledStacks(other, id), NAMED);
});

test("a decode is repeated if another server changed its symbols before its commit", needsStores, async (t) => {
  const cluster = await startCluster(t);
  const server = await cluster.server();
  // The original is held after the last lookup and before the commit.
  await cluster.sql(`CREATE FUNCTION change() RETURNS trigger LANGUAGE plpgsql AS
    $$BEGIN INSERT INTO changes VALUES ('symbols', 1, '${app.buildId}'); RETURN NEW; END$$;
    CREATE TRIGGER change BEFORE INSERT ON holds FOR EACH ROW EXECUTE FUNCTION change()`);
  const { id } = await server.upload(app.recording);
  await until("the refresh", () => server.log.includes(`refreshed /p/${id}`));
  assert.equal(await count(cluster, "refreshes"), 0);
});

test("the use of a symbol file is saved for whichever server applies --retain-symbols", needsStores, async (t) => {
  const [cluster, one, other] = await startPair(t);
  await one.upload(app.full);
  await cluster.sql("UPDATE symbols SET added = 1");
  assert.deepEqual((await other.request("GET", `/buildid/${app.buildId}/executable`)).bytes, app.full);
  await untilCount(cluster, "symbols WHERE added = 1", 0);
});

test("a file that one server's upload holds outlasts another's start and deletion", needsStores, async (t) => {
  const [cluster, one, other] = await startPair(t);
  await other.upload(app.full);
  const padding = Buffer.alloc(1 << 20);
  const tar = await tarOf({ app: app.full, padding, "perf.data": app.recording });
  const { body, reply } = one.open("PUT", "/");
  const cut = app.full.length + padding.length / 2;
  await untilCount(cluster, "holds", 0);
  body.write(tar.subarray(0, cut));
  await untilCount(cluster, "holds", 1);
  await cluster.server();
  assert.equal((await other.request("DELETE", `/api/v1/symbols/${app.buildId}`)).status, 204);
  assert.equal((await cluster.list("files")).length, 1);
  body.end(tar.subarray(cut));
  assert.deepEqual(await settledStacks(other, (await reply).json.id), NAMED);
});

test("an original whose server died before its commit is removed when the hold lapses", needsStores, async (t) => {
  const [cluster, one, other] = await startPair(t);
  const kept = await other.upload(Buffer.from("main;f 1\n"));
  // The server can neither commit the profile nor end its hold.
  await cluster.sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'refused by the test'; END$$;
    CREATE TRIGGER refuse BEFORE DELETE ON holds FOR EACH ROW EXECUTE FUNCTION refuse()`);
  assert.notEqual((await one.request("PUT", "/", { body: "main;g 1\n" })).status, 201);
  await destroy(one);
  assert.equal(cluster.list("originals").length, 2);
  await cluster.sql("DROP TRIGGER refuse ON holds; UPDATE holds SET expires = 0");
  await untilObjects(cluster, "originals", 1);
  assert.deepEqual(await idsOf(other), [kept.id]);
  assert.equal(String(await originalOf(other, kept.id)), "main;f 1\n");
  await untilCount(cluster, "object_sizes", 1);
});

test("an original that one server finds missing is repaired by an upload to another", needsStores, async (t) => {
  const [cluster, one, other] = await startPair(t);
  const text = Buffer.from("main;f 3\n");
  const { id } = await one.upload(text);
  await cluster.request("DELETE", `originals/${id}`);
  assertRefused(await other.get(`profiles/${id}/original`), 404, /missing or damaged/);
  await one.upload(text);
  assert.deepEqual(await originalOf(other, id), text);
});

test("--max-disk counts what other servers have stored, and what they delete makes room", needsStores, async (t) => {
  const cluster = await startCluster(t);
  const free = await cluster.server();
  const bulky = await tarOf({ "perf.data": BULKY, noise: randomBytes(4 << 20) });
  const ids = [(await free.upload(bulky)).id, (await free.upload(bulky)).id];
  const limited = await cluster.server("--max-disk", String(11 << 20));
  assertRefused(await limited.request("PUT", "/", { body: bulky }), 507, /--max-disk/);
  for (const id of ids) await remove(free, id);
  await until("room", async () => (await limited.request("PUT", "/", { body: bulky })).status === 201);
});

test("the sizes of objects that came from a backup are filled in", needsStores, async (t) => {
  const cluster = await startCluster(t);
  const first = await cluster.server();
  await first.upload(app.full);
  await first.upload(Buffer.from("main;f 1\n"));
  await first.stop();
  await cluster.sql("DELETE FROM object_sizes");
  await cluster.server();
  await untilCount(cluster, "object_sizes", 2);
  assert.equal(Number(await cluster.sql("SELECT sum(bytes) FROM object_sizes")), app.full.length + 9);
});

test("one server's collection of names spares those that another takes meanwhile", needsStores, async (t) => {
  const [cluster, one, other] = await startPair(t);
  const text = manyFunctions("shared", 3000);
  for (let round = 0; round < 4; round++) {
    const { id } = await one.upload(text);
    await remove(one, id);
    const next = await other.upload(text);
    assert.equal((await one.api("search", { q: "shared" })).matches, 3000);
    await remove(other, next.id);
  }
  await other.upload(manyFunctions("shared", 1000));
  await untilCount(cluster, "functions WHERE name LIKE 'shared%'", 1000);
  assert.equal((await one.api("search", { q: "shared" })).matches, 1000);
});

test("a server starts again on a cache that a crash has left an upload in", needsStores, async (t) => {
  const cluster = await startCluster(t);
  const first = await cluster.server();
  first.open("PUT", "/").body.write(LONG_PIPE);
  await until("the spool", () => readdirSync(join(first.data, "incoming")).length);
  await first.kill();
  const again = await startServer(t, { data: first.data });
  assert.deepEqual(readdirSync(join(again.data, "incoming")), []);
  await again.upload(recordingOf({ main: 1 }));
});

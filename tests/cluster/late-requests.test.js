// Requests that reach the bucket after the server has given them up.
import assert from "node:assert/strict";
import { test } from "node:test";

import { startCluster } from "../support/cluster.js";
import { originalOf } from "../support/folder.js";
import { temporaryFolder, until } from "../support/process.js";
import { throughRelay } from "../support/s3-relay.js";
import { startServer } from "../support/server.js";
import { archives, needsStores } from "../support/shared-stores.js";
import { buildApp } from "../support/symbols.js";

const NOT_REPEATED = 400;

/** A server whose requests fail while `relay.delays` matches their method and path, and `relay.deliver()` to send them on. */
async function startDelayed(t) {
  const cluster = await startCluster(t);
  const late = [];
  const relay = { delays: /^$/, late, deliver: () => Promise.all(late.splice(0).map((request) => request.deliver())) };
  const data = temporaryFolder();
  const refusal = (request) => relay.delays.test(`${request.method} ${request.url}`) && late.push(request) && NOT_REPEATED;
  archives.set(data, await throughRelay(t, cluster, refusal));
  return { cluster, relay, server: await startServer(t, { data, args: ["--host-symbols", "no"] }) };
}

const untilNone = (cluster, rows) => until(`no ${rows}`, async () => (await cluster.sql(`SELECT count(*) FROM ${rows}`)) === "0");
const programOf = async (server, app) => (await server.request("GET", `/buildid/${app.buildId}/executable`)).bytes;

test("a late DELETE spares a symbol file that was stored again", needsStores, async (t) => {
  const [{ cluster, relay, server }, app] = await Promise.all([startDelayed(t), buildApp()]);
  await server.upload(app.full);
  relay.delays = /^DELETE .*\/files\//;
  assert.equal((await server.request("DELETE", `/api/v1/symbols/${app.buildId}`)).status, 204);
  await server.upload(app.full);
  assert.ok((await relay.deliver()).includes(204));
  assert.deepEqual(await programOf(await cluster.server(), app), app.full);
  assert.equal(cluster.list("files").length, 1);
});

test("a late DELETE of a damaged symbol file spares the copy that repairs it", needsStores, async (t) => {
  const [{ cluster, relay, server }, app] = await Promise.all([startDelayed(t), buildApp()]);
  const other = await cluster.server();
  await other.upload(app.full);
  const [damaged] = cluster.list("files");
  cluster.request("PUT", `files/${damaged}`, "other bytes");
  relay.delays = /^DELETE .*\/files\//;
  await programOf(server, app);
  relay.delays = /^$/;
  await server.upload(app.full);
  assert.ok(relay.late.length);
  await relay.deliver();
  cluster.request("DELETE", `files/${damaged}`); // as a store that ignores If-Match would
  assert.deepEqual(await programOf(await cluster.server(), app), app.full);
});

test("a compression that failed sends no DELETE that could meet the next one's result", needsStores, async (t) => {
  const { cluster, relay, server } = await startDelayed(t);
  const text = Buffer.from("main;f 1\n".repeat(30_000));
  relay.delays = /^(PUT|DELETE) .*\.zst$/;
  const { id } = await server.upload(text);
  await until("a compression", () => relay.late.length);
  await untilNone(cluster, "leases WHERE job LIKE 'compress%'");
  await server.stop();
  const other = await cluster.server();
  await until("the next one", () => String(cluster.list("originals")) === `${id}.zst`);
  await relay.deliver();
  assert.deepEqual(await originalOf(await cluster.server(), id), text);
  assert.deepEqual(await originalOf(other, id), text);
});

for (const [folder, body] of [["originals", "recording"], ["files", "full"]])
  test(`what a late PUT leaves in ${folder}/ is removed`, needsStores, async (t) => {
    const [{ cluster, relay, server }, app] = await Promise.all([startDelayed(t), buildApp()]);
    relay.delays = new RegExp(`^PUT .*/${folder}/`);
    assert.equal((await server.request("PUT", "/", { body: app[body] })).status, 503);
    await untilNone(cluster, "holds");
    await untilNone(cluster, "removals");
    await untilNone(cluster, "object_keys WHERE state != 'removed'");
    assert.deepEqual(await relay.deliver(), [200]);
    assert.equal(cluster.list(folder).length, 1);

    await cluster.sql("UPDATE object_keys SET due = 0");
    await untilNone(cluster, "object_keys");
    assert.deepEqual(cluster.list(folder), []);
  });

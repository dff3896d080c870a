// Servers that die with their disks, or hang.
import assert from "node:assert/strict";
import { test } from "node:test";

import { destroy, startCluster } from "../support/cluster.js";
import { idsOf, originalOf } from "../support/folder.js";
import { until } from "../support/process.js";
import { buildApp, NAMED, settledStacks, tarOf, untilFilesOnDisk } from "../support/symbols.js";
import { holdUpload } from "../support/uploads.js";
import { Load } from "./load.js";
import { OPTIONS } from "./outage.js";

const app = await buildApp();

test("servers that die with their disks under load lose nothing acknowledged", OPTIONS, async (t) => {
  const [cluster, load] = [await startCluster(t), new Load(t)];
  const servers = await cluster.servers(2);
  load.start(...servers);
  for (let round = 1; round <= 5; round++) {
    await load.advance(servers[0], round);
    await destroy(servers.shift());
    servers.push(await cluster.server());
    load.start(servers[1]);
  }
  await load.advance(servers[1], 2);
  await Promise.all(servers.map(destroy));
  await load.finish(cluster);
});

test("a server that hangs under load does not stop another, and does no harm when it goes on", OPTIONS, async (t) => {
  const [cluster, load] = [await startCluster(t), new Load(t)];
  const [hanging, other] = await cluster.servers(2);
  load.start(hanging, other);
  for (let round = 0; round < 2; round++) {
    await load.advance(hanging, 3);
    process.kill(hanging.pid, "SIGSTOP");
    await load.advance(other, 4).finally(() => process.kill(hanging.pid, "SIGCONT"));
  }
  await load.advance(hanging, 3);
  await load.finish(cluster);
});

test("a server that dies in the middle of an upload leaves no profile", OPTIONS, async (t) => {
  const [dying, other] = await (await startCluster(t)).servers(2);
  await holdUpload(dying, "unfinished");
  await destroy(dying);
  const { id } = await other.upload("main;work 1\n");
  assert.deepEqual(await idsOf(other), [id]);
});

/** Sends a tar until its first member, a program, is stored. The function that it returns sends the rest. */
async function stalledUpload(server) {
  const tar = await tarOf({ app: app.full, padding: Buffer.alloc(1 << 20), "perf.data": app.recording });
  const [{ body, reply }, cut] = [server.open("PUT", "/"), app.full.length + (1 << 19)];
  body.write(tar.subarray(0, cut));
  await untilFilesOnDisk(server, 1);
  return { tar, finish: () => (body.end(tar.subarray(cut)), reply) };
}

test("a server's start takes nothing from another's upload in flight", OPTIONS, async (t) => {
  const cluster = await startCluster(t);
  const first = await cluster.server();
  const { tar, finish } = await stalledUpload(first);
  const second = await cluster.server();
  const { status, json, text } = await finish();
  assert.equal(status, 201, text);
  await destroy(first);
  assert.deepEqual(await second.stacks({ profile: json.id }), NAMED);
  assert.ok((await originalOf(second, json.id)).equals(tar));
  assert.deepEqual((await second.request("GET", `/buildid/${app.buildId}/executable`)).bytes, app.full);
});

test("the files of a dead server's upload go once its holds have run out", OPTIONS, async (t) => {
  const cluster = await startCluster(t);
  const [dying, other] = await cluster.servers(2);
  await stalledUpload(dying);
  await destroy(dying);
  await cluster.sql("UPDATE holds SET expires = 0");
  await untilFilesOnDisk(other, 0);
});

test("another server finishes the refreshes and the compression that a dead one left", OPTIONS, async (t) => {
  const cluster = await startCluster(t);
  const dying = await cluster.server();
  const ids = [];
  while (ids.length < 6) ids.push((await dying.upload(app.recording)).id);
  await dying.upload(app.full);
  const text = "main;work 1\n".repeat(25_000);
  const { id } = await dying.upload(text);
  await destroy(dying);
  await cluster.sql("UPDATE leases SET expires = 0");
  const other = await cluster.server();
  for (const each of ids) assert.deepEqual(await settledStacks(other, each), NAMED);
  await until("compression", () => cluster.list("originals").includes(`${id}.zst`));
  assert.equal(String(await originalOf(other, id)), text);
});

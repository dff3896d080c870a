import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { BULKY, listed, originalOf, remove, sizeOf, sql, untilCompressed } from "../support/folder.js";
import { until } from "../support/process.js";
import { recordingOfProgram } from "../support/program.js";
import { startServer } from "../support/server.js";
import { buildApp, settledStacks, startBareServer } from "../support/symbols.js";
import { holdUpload, workersOf } from "../support/uploads.js";

const noise = (lines) => Array.from({ length: lines }, () => `main;f${randomBytes(24).toString("hex")} 1\n`).join("");
/** 40 MB, which takes long enough to compress that a signal can land in the middle. */
const LARGE = Buffer.from(noise(40_000).repeat(18));

test("a compressed original downloads as it was uploaded, refreshes, and goes with its profile", async (t) => {
  const app = await buildApp();
  const body = recordingOfProgram(app, { "main;work": 40_000 });
  const server = await startBareServer(t);
  const { id } = await server.upload(body);
  await untilCompressed(server.data, id);
  assert.ok(sizeOf(server.data, `originals/${id}.zst`) < body.length / 4);
  const { bytes, headers } = await server.get(`profiles/${id}/original`);
  assert.ok(bytes.equals(body));
  assert.match(headers["content-security-policy"], /sandbox/);
  await server.upload(app.full);
  assert.deepEqual(await settledStacks(server, id), { "app;main;work": 40_000 });
  await remove(server, id);
  assert.deepEqual(listed(server.data, "originals"), []);
});

test("an original that does not shrink is tried once and left alone", async (t) => {
  const server = await startServer(t);
  const body = gzipSync(noise(2000));
  const { id } = await server.upload(body);
  const form = () => sql(server.data, "SELECT original_form FROM profiles");
  await until("the try", async () => (await form()) !== "new");
  assert.equal(await form(), "plain");
  assert.deepEqual(listed(server.data, "originals"), [id]);
  assert.ok((await originalOf(server, id)).equals(body));
});

test("after a crash on either side of the swap, the file that the database names stays", async (t) => {
  const first = await startServer(t);
  const [done, undone] = [(await first.upload(BULKY)).id, (await first.upload(BULKY)).id];
  for (const id of [done, undone]) await untilCompressed(first.data, id);
  await first.stop();
  for (const id of [done, undone]) writeFileSync(join(first.data, "originals", id), BULKY);
  await sql(first.data, `UPDATE profiles SET original_form = 'plain' WHERE id = '${undone}'`);
  const server = await startServer(t, { data: first.data });
  assert.deepEqual(listed(server.data, "originals"), [`${done}.zst`, undone].sort());
  for (const id of [done, undone]) assert.ok((await originalOf(server, id)).equals(BULKY));
});

test("a stop or a kill during compression loses nothing, and the next server finishes", async (t) => {
  let server = await startServer(t);
  const { data } = server;
  const { id } = await server.upload(LARGE);
  for (const ending of ["stop", "kill"]) {
    const isSettled = () => listed(data, "originals").includes(`${id}.zst`);
    await until("compression to begin", () => listed(data, "incoming").length || isSettled());
    await server[ending]();
    if (ending === "stop") assert.deepEqual(listed(data, "incoming"), []);
    t.diagnostic(`after the ${ending}: ${listed(data, "originals")}`);
    server = await startServer(t, { data });
  }
  await untilCompressed(data, id);
  assert.ok((await originalOf(server, id)).equals(LARGE));
  assert.deepEqual(listed(data, "incoming"), []);
});

test("a damaged compressed original is not downloaded", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(BULKY);
  await untilCompressed(server.data, id);
  const path = join(server.data, "originals", `${id}.zst`);
  const packed = readFileSync(path);
  packed[packed.length - 1] ^= 1;
  for (const [bytes, cause] of [[packed, "match checksum"], [packed.subarray(0, 100), "is cut short"]]) {
    writeFileSync(path, bytes);
    assert.equal((await server.get(`profiles/${id}/original`)).status, 404);
    await until("the cause", () => server.log.includes(cause));
  }
});

test("compression waits while an upload has the only worker slot", async (t) => {
  const server = await startServer(t, { args: ["--workers", "1"] });
  const held = await holdUpload(server, "held");
  const id = await until("an upload that a slow disk has not aged", async () => {
    const began = Date.now();
    const { id } = await server.upload(BULKY);
    if (Date.now() - began < 1000) return id;
    await remove(server, id);
  });
  const [worker] = workersOf(server);
  process.kill(worker, "SIGSTOP");
  held.body.end(); // which gives the stopped worker the slot
  await sleep(5000); // longer than an original is left to settle
  const names = listed(server.data, "originals");
  process.kill(worker, "SIGCONT");
  assert.deepEqual(names, [id]);
  assert.equal((await held.reply).status, 201);
  await untilCompressed(server.data, id);
});

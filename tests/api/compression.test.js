import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { BULKY, expireLeftovers, listed, originalOf, readObject, remove, replaceObject, sql, untilCompressed } from "../support/folder.js";
import { outputOf, until } from "../support/process.js";
import { recordingOfProgram } from "../support/program.js";
import { startServer } from "../support/server.js";
import { folderOnly } from "../support/shared-stores.js";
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
  assert.ok(readObject(server.data, `originals/${id}.zst`).length < body.length / 4);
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
  const body = gzipSync(noise(12_000));
  const { id } = await server.upload(body);
  const form = () => sql(server.data, "SELECT original_form FROM profiles");
  await until("the try", async () => (await form()) !== "new");
  assert.equal(await form(), "plain");
  assert.deepEqual(listed(server.data, "originals"), [id]);
  assert.ok((await originalOf(server, id)).equals(body));
});

test("a small original has its last form when its upload is answered", async (t) => {
  const server = await startServer(t);
  const text = Buffer.from(noise(2000));
  for (const [body, form, suffix] of [[text, "zstd", ".zst"], [gzipSync(text), "plain", ""], [text.subarray(0, 57 * 70), "plain", ""]]) {
    const { id, size } = await server.upload(body);
    assert.equal(size, body.length);
    assert.equal(await sql(server.data, `SELECT original_form FROM profiles WHERE id = '${id}'`), form);
    assert.deepEqual(listed(server.data, "originals").filter((name) => name.startsWith(id)), [id + suffix]);
    assert.ok((await originalOf(server, id)).equals(body));
  }
});

test("after a crash on either side of the swap, the file that the database names stays", folderOnly, async (t) => {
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
    await expireLeftovers(data);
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
  const key = `originals/${id}.zst`;
  const packed = readObject(server.data, key);
  packed[packed.length - 1] ^= 1;
  for (const [bytes, cause] of [[packed, "match checksum"], [packed.subarray(0, 100), "is cut short"]]) {
    replaceObject(server.data, key, bytes);
    assert.equal((await server.get(`profiles/${id}/original`)).status, 404);
    await until("the cause", () => server.log.includes(cause));
  }
});

/** Stops the worker of a held upload and ends the body, for which the server gives that worker a slot. */
async function occupySlot(server, held) {
  const [worker] = workersOf(server);
  const stateIs = (state) => readFileSync(`/proc/${worker}/stat`, "utf8").includes(`) ${state} `);
  await until("the worker to wait for input", () => stateIs("S"));
  process.kill(worker, "SIGSTOP");
  await until("the worker to stop", () => stateIs("T"));
  held.body.end();
  const unreadReply = new RegExp(`^u_str +ESTAB +[1-9].*pid=${worker},`, "m");
  await until("the server to grant the input", async () => unreadReply.test(await outputOf("ss", ["-xp"])));
  return () => process.kill(worker, "SIGCONT");
}

test("compression waits while an upload has the only worker slot", folderOnly, async (t) => {
  const first = await startServer(t);
  const { data } = first;
  await first.stop();
  // Another server's lease keeps the original from being compressed until the slot is taken.
  await sql(data, `CREATE TRIGGER lease AFTER INSERT ON profiles BEGIN
    INSERT INTO leases VALUES ('compress ' || new.id, 'another', strftime('%s') + 3600); END`);
  const server = await startServer(t, { data, args: ["--workers", "1"] });
  const { id } = await server.upload(BULKY);
  const held = await holdUpload(server, "held");
  const resume = await occupySlot(server, held);
  await sql(data, "DROP TRIGGER lease; DELETE FROM leases; UPDATE profiles SET uploaded = uploaded - 60");
  await until("the server to claim the job", () => sql(data, `SELECT holder FROM leases WHERE job = 'compress ${id}'`));
  await sleep(500); // time for a server that did not wait to finish; a slow one cannot fail by it
  const names = listed(data, "originals");
  resume();
  assert.deepEqual(names, [id]);
  assert.equal((await held.reply).status, 201);
  await untilCompressed(data, id);
});

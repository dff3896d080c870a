// Decoding a profile again, and what a symbol file that kills the worker costs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { linkSync, openSync, readdirSync, readFileSync, readlinkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { listed, replaceObject, sql, untilCompressed } from "../support/folder.js";
import { PerfWriter } from "../support/perf-writer.js";
import { outputOf, PLAIN_STACKYARD, until } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { folderOnly } from "../support/shared-stores.js";
import {
  attach, attached, bloated, buildApp, NAMED, objcopied, settled, settledStacks, startBareServer, tarOf, UNNAMED, warningCodes,
} from "../support/symbols.js";
import { holdUpload, saved, workersOf } from "../support/uploads.js";

const app = await buildApp();
const refreshed = (server) => [...server.log.matchAll(/refreshed \/p\/(\w+)/g)].map(([, id]) => id);

/** Long enough to be decoded before it ends. The app is its first image. */
function longPipe() {
  const { path, buildId, codeOffset: offset, offsets } = app;
  const writer = new PerfWriter().comm(1, "app").mmap({ pid: 1, path, buildId, address: offset, offset, size: 0x1000 });
  for (let i = 0; i < 4000; i++) writer.sample({ pid: 1, user: [offsets.work, offsets.main + 4] }).round();
  return writer.pipe();
}

/** Queues a refresh of `id` that cannot end until the returned function is called. Its first try then fails, if it has begun. */
async function stallRefresh(server, id) {
  // Opening a FIFO blocks until it has a writer.
  const original = join(server.data, "originals", id);
  const [kept, fifo] = ["kept", "fifo"].map((name) => join(server.data, name));
  renameSync(original, kept);
  await outputOf("mkfifo", [fifo]);
  linkSync(fifo, original);
  assert.equal((await attach(server, id, "/src/a.c", "text")).status, 201);
  return () => {
    renameSync(kept, original);
    openSync(fifo, "r+");
  };
}

test("a refresh changes the names and nothing else", async (t) => {
  const server = await startBareServer(t);
  const before = await server.upload(app.recording, { service: "api", _name: "nightly" });
  await server.upload(app.full);
  const after = await settled(server, before.id);
  for (const field of ["url", "name", "time", "labels", "events", "size"]) assert.deepEqual(after[field], before[field]);
  assert.deepEqual([after.hottest, after.warnings], ["work", []]);
  assert.deepEqual(after.files.map(({ kind, origin }) => [kind, origin]), [["executable", "store"]]);
  assert.deepEqual((await server.get(`profiles/${before.id}/original`)).bytes, app.recording);
  assert.equal((await server.api("profiles")).profiles.length, 1);
});

test("requests are coalesced, the newest profile goes first, and a failed read is tried again", folderOnly, async (t) => {
  const server = await startBareServer(t);
  const ids = [];
  for (const _time of [2000, 3000, 1000]) ids.push((await server.upload(app.recording, { _time })).id);
  const blocker = await server.upload(app.anonymous, { _time: 4000 });
  const release = await stallRefresh(server, blocker.id);
  for (const file of [app.stripped, app.symbolsOnly, app.full]) await server.upload(file);
  assert.equal((await server.api(`profiles/${ids[0]}`)).state, "refreshing");
  assert.deepEqual(await server.stacks({ profile: ids[0] }), UNNAMED);
  release();
  await settled(server, ids[2]);
  await server.stop();
  assert.deepEqual(refreshed(server), [blocker.id, ids[1], ids[0], ids[2]]);
});

test("a queued refresh survives SIGKILL", folderOnly, async (t) => {
  const server = await startBareServer(t);
  const { id } = await server.upload(app.recording);
  const release = await stallRefresh(server, id);
  await server.upload(app.full);
  await server.kill();
  release();
  assert.deepEqual(await settledStacks(await startBareServer(t, { data: server.data }), id), NAMED);
});

test("a stop amid refreshes is clean, and the next start does the rest", async (t) => {
  const server = await startBareServer(t);
  const profiles = await Promise.all(Array.from({ length: 12 }, () => server.upload(app.recording)));
  await server.upload(app.full);
  await server.stop();
  const next = await startBareServer(t, { data: server.data });
  for (const { id } of profiles) assert.deepEqual((await settled(next, id)).warnings, []);
  assert.deepEqual(await next.stacks(), { "app;main;work": 36 });
});

test("a program of this host keeps its names after it is deleted", async (t) => {
  const doomed = await buildApp();
  const server = await startServer(t);
  const { id } = await server.upload(doomed.recording);
  rmSync(doomed.path);
  const profile = await attached(server, id, "/src/a.c", "text");
  assert.deepEqual([profile.modules[0].symbols, profile.warnings], ["host", []]);
  assert.deepEqual(await server.stacks(), NAMED);
  assertRefused(await server.request("GET", `/buildid/${doomed.buildId}/executable`), 404, /has no/);
});

test("every one of many programs is kept by the time of the 201", async (t) => {
  const copies = Array.from({ length: 40 }, (_, i) => saved(Buffer.concat([app.full, Buffer.from([i])]), `app${i}`));
  const writer = new PerfWriter();
  copies.forEach((path, i) => {
    const address = (i + 1) << 20;
    writer.comm(100 + i, "app").mmap({ pid: 100 + i, path, buildId: app.buildId, address, offset: app.codeOffset, size: 0x1000 });
    writer.sample({ pid: 100 + i, user: [address + app.offsets.work - app.codeOffset] });
  });
  const server = await startServer(t);
  const { id } = await server.upload(writer.file());
  assert.equal(listed(server.data, "files").length, copies.length);
  for (const path of copies) rmSync(path);
  await attached(server, id, "/src/a.c", "text");
  assert.deepEqual(await server.stacks(), { "app;work": copies.length });
  assert.deepEqual(refreshed(server), [id]);
});

test("a refresh uses the files in the recording's tar again", async (t) => {
  const server = await startBareServer(t);
  const { id } = await server.upload(await tarOf({ "perf.data": app.anonymous, app: app.withoutId }));
  assert.deepEqual((await attached(server, id, "/src/a.c", "text")).warnings, []);
  assert.deepEqual(await server.stacks(), NAMED);
});

test("a refresh that would lose names leaves the profile, with a warning until one succeeds", async (t) => {
  const server = await startBareServer(t);
  const { id } = await server.upload(app.anonymous);
  await attached(server, id, app.path, app.withoutId);
  const nameless = await objcopied(app.path, "--strip-all", "--remove-section=.note.gnu.build-id");
  const { warnings } = await attached(server, id, app.path, nameless);
  assert.deepEqual(warnings.map(({ code }) => code), ["refresh-failed"]);
  assert.match(warnings[0].message, /3 fewer samples/);
  assert.deepEqual(await server.stacks(), NAMED);
  assert.deepEqual((await attached(server, id, app.path, app.withoutId)).warnings, []);
});

for (const [what, damage, cause] of [
  ["is no recording any more", (bytes) => Buffer.alloc(bytes.length, "x"), /perf/],
  ["has lost samples", (bytes) => bytes.subarray(0, bytes.length >> 1), /lost \d+ samples/],
])
  test(`a profile whose original ${what} stays as it was`, async (t) => {
    const first = await startBareServer(t);
    const { id } = await first.upload(longPipe());
    await untilCompressed(first.data, id);
    await first.stop();
    const bytes = damage(longPipe());
    replaceObject(first.data, `originals/${id}.zst`, execFileSync("zstd", { input: bytes }));
    await sql(first.data, `UPDATE profiles SET checksum = NULL, size = ${bytes.length}`); // so that only the decode can tell
    const server = await startBareServer(t, { data: first.data });
    await server.upload(app.full);
    const profile = await settled(server, id);
    assert.deepEqual(warningCodes(profile), ["refresh-failed", "missing-symbols"]);
    assert.match(profile.warnings[0].message, cause);
    assert.deepEqual(await server.stacks(), { "app;[app];[app]": 4000 });
  });

/** Kills the server's worker as if it were in the first image's files, and waits for its end. */
async function killInSymbolFile(server) {
  const worker = await until("a worker under its sandbox", () =>
    workersOf(server).find((pid) => readFileSync(`/proc/${pid}/maps`, "utf8").includes("memfd:parsing")),
  );
  const descriptors = readdirSync(`/proc/${server.pid}/fd`).map((fd) => `/proc/${server.pid}/fd/${fd}`);
  const marker = descriptors.find((path) => {
    try {
      return readlinkSync(path).includes("memfd:parsing");
    } catch {
      return false; // a connection that has closed
    }
  });
  process.kill(worker, "SIGSTOP");
  writeFileSync(marker, Uint32Array.of(1), { flag: "r+" });
  process.kill(worker, "SIGKILL");
  return worker;
}

/** Uploads `longPipe`, and kills this many of its workers. */
async function uploadDespite(server, deaths) {
  const bytes = longPipe();
  let sent = bytes.length - 1000;
  const upload = await holdUpload(server, "held", bytes.subarray(0, sent));
  for (let i = 0; i < deaths; i++) {
    const worker = await killInSymbolFile(server);
    // The server notices when it next has input to give.
    await until("the worker to be replaced", () => {
      upload.body.write(bytes.subarray(sent, ++sent));
      return !workersOf(server).includes(worker);
    });
  }
  upload.body.end(bytes.subarray(sent));
  return upload.reply;
}

for (const [deaths, stack, consequence] of [
  [1, "app;main;work", /symbols of app could not be read.*only its symbol table/],
  [2, "app;[app];[app]", /symbols of app could not be read.*has no names/],
])
  test(`a file that kills ${deaths} of a recording's workers leaves ${stack}`, async (t) => {
    const server = await startBareServer(t);
    await server.upload(app.full);
    const { status, json } = await uploadDespite(server, deaths);
    assert.equal(status, 201);
    assert.match(json.warnings.at(-1).message, consequence);
    assert.deepEqual(await server.stacks(), { [stack]: 4000 });
  });

test("a worker that dies with the file withheld fails the upload", async (t) => {
  const server = await startBareServer(t);
  assertRefused(await uploadDespite(server, 3), 422, /crashed/);
});

test("a symbol table past --worker-memory costs its names, until a sound copy replaces it", async (t) => {
  const server = await startBareServer(t, { program: PLAIN_STACKYARD, args: ["--worker-memory", "32M"] });
  await server.upload(await bloated(app));
  const { id, warnings } = await server.upload(app.recording);
  assert.match(warnings.at(-1).message, /app could not be read.*--worker-memory.*no names/);
  assert.deepEqual(await server.stacks(), UNNAMED);
  await server.request("DELETE", `/api/v1/symbols/${app.buildId}`);
  assert.deepEqual((await server.upload(app.full)).refreshing, [id]);
  assert.deepEqual(await settledStacks(server, id), NAMED);
});

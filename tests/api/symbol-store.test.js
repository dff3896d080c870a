// Uploads of symbol files: alone, in archives, and together with a recording.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { PerfWriter } from "../support/perf-writer.js";
import { assertRefused } from "../support/server.js";
import {
  archiveOf, buildApp, NAMED, settled, settledStacks, startBareServer, tarOf, UNNAMED, untilFilesOnDisk, warningCodes,
} from "../support/symbols.js";
import { curl, saved } from "../support/uploads.js";

const app = await buildApp();
const other = await buildApp("impostor");
const kinds = ({ symbols }) => symbols.map((file) => `${file.new ? "new" : "old"} ${file.kind}`);
const served = async (server, kind) => (await server.request("GET", `/buildid/${app.buildId}/${kind}`)).bytes;

test("curl -T stores a program by its build-id, for recordings to come", async (t) => {
  const server = await startBareServer(t);
  const { status, json } = await curl(["-T", app.path, `${server.url}/`]);
  assert.equal(status, 201);
  assert.deepEqual(json, {
    symbols: ["executable", "debuginfo"].map((kind) => ({ build_id: app.buildId, kind, name: "app", new: true })),
    refreshing: [],
  });
  const { id, state, warnings } = await server.upload(app.recording);
  assert.deepEqual([state, warnings], ["ready", []]);
  assert.deepEqual(await server.stacks(), NAMED);
  assert.equal((await settled(server, id)).modules[0].symbols, "store");
  await untilFilesOnDisk(server, 1);
});

test("a stored file goes by the SHA-256 of all its bytes", async (t) => {
  const server = await startBareServer(t);
  const program = Buffer.concat([app.full, Buffer.alloc(3 << 20, "tail")]);
  await curl(["-T", saved(program), `${server.url}/`]);
  const { files } = await server.api(`symbols/${app.buildId}`);
  assert.equal(files[0].sha256, createHash("sha256").update(program).digest("hex"));
});

const members = { "bin/app": app.stripped, "lib/app.debug": app.debug, VERSION: Buffer.from("build 12\n") };
for (const [what, make] of Object.entries({
  "a debug file": () => saved(app.debug),
  "a compressed program": () => saved(gzipSync(app.full)),
  "a tar": () => archiveOf(members),
  "a tar.xz": () => archiveOf(members, ["tar", "-cJf"]),
  "a zip": () => archiveOf(members, ["zip", "-q"]),
  "a tar of compressed files": () => archiveOf({ "app.gz": gzipSync(app.full) }),
}))
  test(`${what} names a profile that came first`, async (t) => {
    const server = await startBareServer(t);
    const { id } = await server.upload(app.recording);
    await server.upload(other.recording);
    const { json } = await curl(["-T", await make(), `${server.url}/`]);
    assert.deepEqual(json.refreshing, [id]);
    assert.deepEqual(await settledStacks(server, id), NAMED);
  });

test("a stored file gives way only to one that adds to it, and then leaves the disk", async (t) => {
  const server = await startBareServer(t);
  const { id } = await server.upload(app.recording);
  assert.deepEqual(kinds(await server.upload(app.stripped)), ["new executable"]);
  assert.deepEqual(await settledStacks(server, id), UNNAMED);
  assert.deepEqual(kinds(await server.upload(app.full)), ["new executable", "new debuginfo"]);
  assert.deepEqual(await settledStacks(server, id), NAMED);

  for (const file of [app.full, app.symbolsOnly, app.stripped, app.debug]) {
    const reply = await server.upload(file);
    assert.ok(reply.symbols.every((symbol) => !symbol.new));
    assert.deepEqual(reply.refreshing, []);
    assert.equal((await server.api(`profiles/${id}`)).state, "ready");
  }
  assert.deepEqual([await served(server, "executable"), await served(server, "debuginfo")], [app.full, app.full]);
  await untilFilesOnDisk(server, 2); // the profile still lists the stripped one
  await server.request("DELETE", `/api/v1/symbols/${app.buildId}`);
  await untilFilesOnDisk(server, 0);
});

/** As Go's linker lays a file out, so that a cut spares the section headers. */
function cutBehindItsSectionHeaders(elf) {
  const tableAt = Number(elf.readBigUInt64LE(0x28));
  const cutAt = tableAt - 0x400;
  const cut = Buffer.concat([elf.subarray(0, cutAt - (elf.length - tableAt)), elf.subarray(tableAt)]);
  cut.writeBigUInt64LE(BigInt(cutAt - (elf.length - tableAt)), 0x28);
  return cut;
}

test("files that cannot serve are refused with the cause, and leave nothing", async (t) => {
  const server = await startBareServer(t);
  const packed = gzipSync(app.full);
  for (const [body, cause] of [
    [app.full.subarray(0, 20), /cut short/],
    [app.full.subarray(0, -1), /cut short/],
    [cutBehindItsSectionHeaders(app.full), /cut short/],
    [packed.subarray(0, packed.length >> 1), /cut short/],
    [(await tarOf({ other: other.full, app: app.full })).subarray(0, other.full.length + 4096), /cut short/],
    [app.withoutId, /--build-id/],
    [await tarOf({ app: app.withoutId }), /--build-id/],
  ])
    assertRefused(await server.request("PUT", "/", { body }), 422, cause);
  assert.deepEqual((await server.api(`symbols/${app.buildId}`)).files, []);
  await untilFilesOnDisk(server, 0);
});

const ownPath = app.path.slice(1);
for (const [how, files, stacks, origin] of [
  ["by build-id, whatever the name", { "perf.data": app.recording, app: other.full, x: app.full }, NAMED, "attachment"],
  ["by build-id, coming first", { x: app.stripped, y: app.debug, "perf.data": app.recording }, NAMED, "attachment"],
  ["not by name against a build-id", { "perf.data": app.recording, [ownPath]: other.full }, UNNAMED, null],
  ["by path", { "perf.data": app.anonymous, app: other.full, [ownPath]: app.full }, NAMED, "attachment-unverified"],
  ["by a unique base name", { "perf.data": app.anonymous, "b/app": app.withoutId }, NAMED, "attachment-unverified"],
  ["on trust, with a debug file", { "perf.data": app.anonymous, app: app.stripped, d: app.debug }, NAMED, "attachment-unverified"],
  ["not by a base name that two have", { "perf.data": app.anonymous, "a/app": other.full, "b/app": app.full }, UNNAMED, null],
])
  test(`a recording finds the files in its tar: ${how}`, async (t) => {
    const server = await startBareServer(t);
    const { id, state } = await server.upload(await tarOf(files));
    assert.equal(state, "ready");
    assert.deepEqual(await server.stacks(), stacks);
    assert.equal((await settled(server, id)).modules[0].symbols, origin);
  });

test("a base name that two recorded programs share matches neither", async (t) => {
  const server = await startBareServer(t);
  const writer = new PerfWriter().comm(1, "app");
  for (const [path, address] of [["/one/app", 0x100000], ["/two/app", 0x200000]]) {
    writer.mmap({ pid: 1, path, address, offset: app.codeOffset, size: 0x1000, inode: address });
    writer.sample({ pid: 1, user: [address - app.codeOffset + app.offsets.work] });
  }
  await server.upload(await tarOf({ "perf.data": writer.pipe(), app: app.full }));
  assert.deepEqual(await server.stacks(), { "app;[app]": 2 });
});

test("the files in a recording's tar also name earlier profiles", async (t) => {
  const server = await startBareServer(t);
  const { id } = await server.upload(app.recording);
  const zip = await archiveOf({ "perf.data": app.recording, app: app.full }, ["zip", "-q"]);
  await server.upload(readFileSync(zip));
  assert.deepEqual(await settledStacks(server, id), NAMED);
});

test("a kallsyms with hidden addresses gives way to a readable one", async (t) => {
  const server = await startBareServer(t);
  const id = "ab".repeat(20);
  const send = async (address) =>
    kinds(await server.upload(await tarOf({ [`[kernel.kallsyms]/${id}/kallsyms`]: Buffer.from(`${address} T _text\n`) })));
  assert.deepEqual(await send("0000000000000000"), ["new kallsyms"]);
  assert.deepEqual(await send("ffffffff81000000"), ["new kallsyms"]);
  assert.deepEqual(await send("0000000000000000"), ["old kallsyms"]);
  await untilFilesOnDisk(server, 1);
});

test("DELETE takes a build-id's names and files away, and another upload brings them back", async (t) => {
  const server = await startBareServer(t);
  await server.upload(await tarOf({ a: app.stripped, b: app.debug, c: other.full }));
  const { id } = await server.upload(app.recording);
  const { files } = await server.api(`symbols/${app.buildId.toUpperCase()}`);
  assert.deepEqual(files.map(({ kind, size }) => [kind, size]), [["debuginfo", app.debug.length], ["executable", app.stripped.length]]);

  const remove = (hex) => server.request("DELETE", `/api/v1/symbols/${hex}`);
  assert.equal((await remove(app.buildId)).status, 204);
  assert.deepEqual(warningCodes(await settled(server, id)), ["missing-symbols"]);
  assert.deepEqual(await server.stacks(), UNNAMED);
  await untilFilesOnDisk(server, 1);
  assertRefused(await remove(app.buildId), 404, /no file/);
  assertRefused(await remove("xyz"), 400, /build-id/);

  await server.upload(app.full);
  assert.deepEqual(await settledStacks(server, id), NAMED);
});

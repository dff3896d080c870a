import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { PerfWriter } from "../support/perf-writer.js";
import { assertRefused } from "../support/server.js";
import {
  attach, attached, buildApp, NAMED, settled, settledStacks, startBareServer, UNNAMED, untilFilesOnDisk, warningCodes,
} from "../support/symbols.js";
import { curl, saved } from "../support/uploads.js";

const app = await buildApp();
const other = await buildApp("impostor");

async function withProfile(t, recording, parameters) {
  const server = await startBareServer(t);
  return { server, id: (await server.upload(recording, parameters)).id };
}

/** Two processes, which ran `app` and `other` from one path. */
function twoBuilds(identityOf) {
  const writer = new PerfWriter();
  for (const [pid, build, leaf] of [[1, app, "work"], [2, other, "impostor"]]) {
    const { codeOffset: offset } = build;
    writer.comm(pid, `p${pid}`).mmap({ pid, path: "/opt/app", address: offset, offset, size: 0x1000, ...identityOf(build, pid) });
    writer.sample({ pid, user: [build.offsets[leaf]] });
  }
  return writer.pipe();
}

test("an attachment names its own profile only, on the uploader's word", async (t) => {
  const { server, id } = await withProfile(t, app.anonymous);
  const twin = await server.upload(app.anonymous);
  const url = `${server.url}/api/v1/profiles/${id}/files?path=${app.path}`;
  const { status, json } = await curl(["-T", saved(gzipSync(app.full)), url]);
  assert.deepEqual([status, json.id, json.state], [201, id, "refreshing"]);
  assert.equal((await settled(server, id)).modules[0].symbols, "attachment-unverified");
  assert.deepEqual(await server.stacks({ profile: id }), NAMED);
  assert.deepEqual(await settledStacks(server, twin.id), UNNAMED);
  assertRefused(await server.request("GET", `/buildid/${app.buildId}/executable`), 404, /has no executable/);
});

test("an attachment that the recorded build-id confirms says so", async (t) => {
  const { server, id } = await withProfile(t, app.recording);
  assert.equal((await attached(server, id, app.path, app.full)).modules[0].symbols, "attachment");
  assert.deepEqual(await server.stacks(), NAMED);
});

test("a debug file from the store does not vouch for the attachment that led to it", async (t) => {
  const { server, id } = await withProfile(t, app.anonymous);
  await attached(server, id, app.path, app.stripped);
  assert.deepEqual((await server.upload(app.debug)).refreshing, [id]);
  assert.equal((await settled(server, id)).modules[0].symbols, "attachment-unverified");
  assert.deepEqual(await server.stacks(), NAMED);
});

test("attachments that cannot be right are refused, and leave nothing", async (t) => {
  const { server, id } = await withProfile(t, app.recording);
  const { path } = app;
  for (const [parameters, body, status, cause] of [
    [{ path }, other.full, 422, new RegExp(`${app.buildId}.*${other.buildId}`)],
    [{ path }, app.withoutId, 422, /has none/],
    [{ path, build_id: other.buildId }, undefined, 422, /another build/],
    [{ path }, "some text", 422, /not ELF/],
    [{ path }, app.full.subarray(0, 5000), 422, /cut short/],
    [{ path }, "", 422, /empty/],
    [{}, app.full, 400, /^path/],
    [{ path, inode: "x" }, app.full, 400, /^inode/],
    [{ path, build_id: "xyz" }, undefined, 400, /^build_id/],
    [{ path, build_id: app.buildId }, app.full, 400, /no body/],
  ])
    assertRefused(await attach(server, id, parameters, body), status, cause);
  assertRefused(await attach(server, "nosuchid", path, app.full), 404, /nosuchid/);
  assert.equal((await server.api(`profiles/${id}`)).state, "ready");
  await untilFilesOnDisk(server, 0);
});

test("a profile without its original takes no attachment and no refresh", async (t) => {
  const { server, id } = await withProfile(t, app.recording, { _original: "drop" });
  assertRefused(await attach(server, id, app.path, app.full), 409, /original/);
  assert.deepEqual((await server.api("symbols/missing")).missing, []);
  assert.deepEqual((await server.upload(app.full)).refreshing, []);
});

test("inode= tells apart two files that ran from one path", async (t) => {
  const { server, id } = await withProfile(t, twoBuilds((_, pid) => ({ inode: 10 + pid })));
  assertRefused(await attach(server, id, "/opt/app", app.full), 422, /11, 12.*inode=/);
  await attached(server, id, { path: "/opt/app", inode: 11 }, app.full);
  assert.deepEqual(await server.stacks(), { "p1;work": 1, "p2;[app]": 1 });
  await attached(server, id, { path: "/opt/app", inode: 12 }, other.full);
  assert.deepEqual(await server.stacks(), { "p1;work": 1, "p2;impostor": 1 });
});

test("two recorded builds of one path each keep their attachment", async (t) => {
  const { server, id } = await withProfile(t, twoBuilds(({ buildId }) => ({ buildId })));
  for (const build of [app, other]) await attached(server, id, "/opt/app", build.full);
  assert.deepEqual(await server.stacks(), { "p1;work": 1, "p2;impostor": 1 });
});

test("build_id= points at the store's file, whenever that comes or goes", async (t) => {
  const { server, id } = await withProfile(t, app.anonymous);
  await attached(server, id, { path: app.path, build_id: app.buildId });
  assert.deepEqual(await server.stacks(), UNNAMED);
  assert.deepEqual((await server.upload(app.full)).refreshing, [id]);
  assert.equal((await settled(server, id)).modules[0].symbols, "attachment-unverified");
  assert.deepEqual(await server.stacks(), NAMED);
  await server.request("DELETE", `/api/v1/symbols/${app.buildId}`);
  assert.deepEqual(await settledStacks(server, id), UNNAMED);
  await untilFilesOnDisk(server, 0);
});

test("a stripped copy displaces no symbols", async (t) => {
  const { server, id } = await withProfile(t, app.anonymous);
  await attached(server, id, app.path, app.full);
  assert.deepEqual(warningCodes(await attached(server, id, app.path, app.stripped)), []);
  assert.deepEqual(await server.stacks(), NAMED);
});

test("attaching another build takes back the wrong one's names", async (t) => {
  const { server, id } = await withProfile(t, app.anonymous);
  await attached(server, id, app.path, other.full);
  assert.deepEqual(await server.stacks(), { "app;main;impostor": 3 });
  await attached(server, id, app.path, app.stripped);
  assert.deepEqual(await server.stacks(), UNNAMED);
  await untilFilesOnDisk(server, 1);
});

test("a source file is kept, and a new version replaces it", async (t) => {
  const { server, id } = await withProfile(t, app.recording);
  for (const text of ["int one;\n", "int two;\n"]) await attached(server, id, "/src/app.c", text);
  await untilFilesOnDisk(server, 1);
  await server.stop();
  await untilFilesOnDisk(await startBareServer(t, { data: server.data }), 1);
});

test("a hold keeps one profile's refresh back until it is deleted", async (t) => {
  const { server, id } = await withProfile(t, app.anonymous);
  const older = await server.upload(app.anonymous, { _time: 1 });
  const hold = (method, of = id) => server.request(method, `/api/v1/profiles/${of}/hold`);
  assert.equal((await hold("PUT")).status, 204);
  await attach(server, id, app.path, app.full);
  await attached(server, older.id, app.path, app.full); // it would have come second
  assert.equal((await server.api(`profiles/${id}`)).state, "refreshing");
  assert.equal((await hold("DELETE")).status, 204);
  assert.deepEqual(await settledStacks(server, id), NAMED);
  assertRefused(await hold("PUT", "absent"), 404, /no profile/);
});

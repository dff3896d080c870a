import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BULKY, expireLeftovers, idsOf, listed, originalOf, remove, serveOn, sql } from "../support/folder.js";
import { recordingOf } from "../support/perf-writer.js";
import { temporaryFolder, until } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { folderOnly, IS_SHARED } from "../support/shared-stores.js";
import { assertNothingStored, FOLDED, holdUpload, STACKS } from "../support/uploads.js";

const body = recordingOf(STACKS);

for (const ending of ["stop", "kill"])
  test(`an acknowledged upload survives a ${ending}`, async (t) => {
    const first = await startServer(t);
    const profile = await first.upload(body, { service: "api" });
    await first[ending]();
    const second = await startServer(t, { data: first.data });
    const url = `${second.url}/p/${profile.id}`;
    assert.deepEqual((await second.api("profiles")).profiles, [{ ...profile, url }]);
    assert.deepEqual(await second.stacks({ profile: profile.id }), FOLDED);
    assert.deepEqual((await second.get(`profiles/${profile.id}/original`)).bytes, body);
  });

test("a kill in the middle of an upload leaves nothing behind", async (t) => {
  const first = await startServer(t);
  await holdUpload(first, "unfinished");
  await first.kill();
  await assertNothingStored(await startServer(t, { data: first.data }));
});

test("an original is served as a download that cannot run", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body);
  const { headers } = await server.get(`profiles/${id}/original`);
  assert.equal(headers["x-content-type-options"], "nosniff");
  assert.match(headers["content-security-policy"], /sandbox/);
});

test("_original=drop keeps the profile and no raw bytes", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body, { _original: "drop" });
  assert.deepEqual(await server.stacks({ profile: id }), FOLDED);
  assertRefused(await server.get(`profiles/${id}/original`), 404, /original/);
  for (const folder of ["incoming", "originals"])
    assert.deepEqual(listed(server.data, folder), []);
});

test("a second server on one folder is refused and disturbs nothing", folderOnly, async (t) => {
  const server = await startServer(t);
  const upload = await holdUpload(server, "live");
  const { status, stderr } = await serveOn(server.data);
  assert.equal(status, 1);
  assert.match(stderr, /another stackyard is using the data folder/);
  upload.body.end();
  assert.equal((await upload.reply).status, 201);
});

test("originals are not swept away when the database is missing", folderOnly, async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body);
  await server.stop();
  rmSync(join(server.data, "stackyard.db"));
  const { status, stderr } = await serveOn(server.data);
  assert.equal(status, 1);
  assert.match(stderr, /stackyard\.db is missing/);
  assert.deepEqual(readdirSync(join(server.data, "originals")), [id]);
});

test("a folder that was never an archive keeps its files, even behind a link", async () => {
  for (const [name, isLink] of [["files", false], ["incoming", false], ["originals", true]]) {
    const folder = temporaryFolder();
    if (isLink) symlinkSync(temporaryFolder(), join(folder, name));
    else mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, "notes"), "mine");
    const { status, stderr } = await serveOn(folder);
    assert.equal(status, 1);
    assert.ok(stderr.includes(`would not keep what is in ${folder}/${name}`), stderr);
    assert.deepEqual(readdirSync(folder), [name]);
    assert.deepEqual(listed(folder, name), ["notes"]);
  }
});

test("an emptied database counts as missing", folderOnly, async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body);
  await server.stop();
  writeFileSync(join(server.data, "stackyard.db"), "");
  assert.match((await serveOn(server.data)).stderr, /stackyard\.db is missing/);
  assert.deepEqual(listed(server.data, "originals"), [id]);
});

test("kills amid uploads and deletions lose nothing acknowledged, and leave no half profile", async (t) => {
  const [kept, deleted] = [new Set(), new Set()];
  const churn = async (server) => {
    for (let count = 0; ; count++) {
      const { id } = await server.upload(BULKY);
      if (count % 2) kept.add(id);
      else if ((await remove(server, id)).status === 204) deleted.add(id);
    }
  };
  let server = await startServer(t);
  for (let round = 1; round <= 8; round++) {
    const ended = Promise.allSettled([churn(server), churn(server), churn(server)]);
    const before = kept.size;
    await until("acknowledged uploads", () => kept.size >= before + round);
    await server.kill();
    for (const { reason } of await ended) assert.match(reason.code, /^ECONN|^EPIPE/, reason.message);
    await expireLeftovers(server.data);
    server = await startServer(t, { data: server.data });
  }
  const ids = await idsOf(server);
  assert.deepEqual([...kept].filter((id) => !ids.includes(id)), []);
  assert.deepEqual(ids.filter((id) => deleted.has(id)), []);
  for (const id of ids) {
    assert.deepEqual(await server.stacks({ profile: id }), { "app;main;work": 4000 });
    assert.ok((await originalOf(server, id)).equals(BULKY));
  }
  const originals = () => listed(server.data, "originals").map((name) => name.replace(".zst", ""));
  if (IS_SHARED) await until("the leftovers to go", () => String(originals()) === String(ids));
  await server.stop();
  assert.deepEqual(originals(), ids);
  assert.deepEqual(listed(server.data, "incoming"), []);
  if (!IS_SHARED) assert.equal(await sql(server.data, "PRAGMA integrity_check"), "ok");
});

test("a folder from a newer release is refused by name, and left as it is", folderOnly, async (t) => {
  const server = await startServer(t);
  await server.stop();
  await sql(server.data, "INSERT INTO formats VALUES (99, '7.1.0'); PRAGMA user_version = 99");
  writeFileSync(join(server.data, "originals", "unknown"), "");
  const { status, stderr } = await serveOn(server.data);
  assert.equal(status, 1);
  assert.ok(stderr.includes(server.data), stderr);
  assert.match(stderr, /format version 99, from a newer stackyard \(7\.1\.0\)/);
  assert.deepEqual(listed(server.data, "originals"), ["unknown"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { edit, idsOf, listed, manyFunctions, originalOf, remove, sizeOf, sql } from "../support/folder.js";
import { run, STACKYARD, until } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { folderOnly } from "../support/shared-stores.js";
import { attach, attached, buildApp, NAMED, startBareServer, untilFilesOnDisk } from "../support/symbols.js";

const app = await buildApp();
const other = await buildApp("other");
const DAY = 86400;
const age = (data, id, days) => sql(data, `UPDATE profiles SET uploaded = uploaded - ${days * DAY} WHERE id = '${id}'`);

test("--retain counts from the upload, and spares what is pinned until it is unpinned", async (t) => {
  const first = await startServer(t);
  const upload = async (parameters) => (await first.upload("main;work 1\n", parameters)).id;
  const [old, pinned, young, backdated] = [await upload(), await upload(), await upload(), await upload({ _time: 1 })];
  await edit(first, pinned, { pinned: true });
  await first.stop();
  for (const [id, days] of [[old, 91], [pinned, 92], [young, 89]]) await age(first.data, id, days);

  const server = await startServer(t, { data: first.data, args: ["--retain", "90d"] });
  await until("the deletion", () => server.log.includes(`deleted /p/${old} (--retain)`));
  const kept = [pinned, young, backdated].sort();
  assert.deepEqual(await idsOf(server), kept);
  assert.deepEqual(listed(server.data, "originals"), kept);
  await edit(server, pinned, { pinned: false });
  await until("the unpinned one to go", async () => !(await idsOf(server)).includes(pinned));
});

test("a profile expires while the server runs", async (t) => {
  const server = await startServer(t, { args: ["--retain", "1s"] });
  await server.upload("main;work 1\n");
  await until("the deletion", async () => (await idsOf(server)).length === 0);
});

test("--retain-originals keeps the profile and its sources, and nothing that only refreshes need", async (t) => {
  const first = await startBareServer(t);
  const { id } = await first.upload(app.anonymous);
  const pinned = await first.upload("main;work 1\n");
  await edit(first, pinned.id, { pinned: true });
  await attached(first, id, app.path, app.full);
  const [{ file }] = (await first.api("function", { profile: id, name: "work" })).lines;
  await attached(first, id, file, "the source\n");
  await untilFilesOnDisk(first, 2);
  await first.stop();
  for (const each of [id, pinned.id]) await age(first.data, each, 8);

  const server = await startBareServer(t, { data: first.data, args: ["--retain-originals", "7d"] });
  await until("the deletion", () => server.log.includes(`deleted the original of /p/${id}`));
  assert.deepEqual(listed(server.data, "originals"), [pinned.id]);
  assert.equal(listed(server.data, "files").length, 1);
  assert.deepEqual(await server.stacks({ profile: id }), NAMED);
  assert.equal((await server.api("function", { profile: id, name: "work" })).lines[0].text, "the source");
  assert.equal((await server.api(`profiles/${id}`)).has_original, false);
  assertRefused(await server.get(`profiles/${id}/original`), 404, /not kept/);
  assertRefused(await attach(server, id, app.path, app.full), 409, /original/);
  assert.equal(String(await originalOf(server, pinned.id)), "main;work 1\n");
});

const RETAIN_SYMBOLS = ["--retain-symbols", "30d"];

test("without an option no symbol file goes, however old and unused", async (t) => {
  const first = await startBareServer(t);
  await first.upload(app.full);
  const { id } = await first.upload("main;work 1\n");
  await first.stop();
  await sql(first.data, `UPDATE symbols SET added = added - 3000 * ${DAY}`);
  const server = await startBareServer(t, { data: first.data });
  await remove(server, id);
  await until("housekeeping", async () => (await sql(server.data, "SELECT count(*) FROM functions")) === "0");
  assert.deepEqual(await server.stacks({ profile: (await server.upload(app.recording)).id }), NAMED);
});

test("under --retain-symbols a file goes once it is both unused and that old", async (t) => {
  const young = await buildApp("young");
  const first = await startBareServer(t);
  for (const build of [app, other, young]) await first.upload(build.full);
  const { id } = await first.upload(app.recording);
  await first.stop();
  await sql(first.data, `UPDATE symbols SET added = added - CASE build_id WHEN '${young.buildId}' THEN 29 ELSE 31 END * ${DAY}`);

  const server = await startBareServer(t, { data: first.data, args: RETAIN_SYMBOLS });
  const counts = () => Promise.all([app, other, young].map(async ({ buildId }) => (await server.api(`symbols/${buildId}`)).files.length));
  await untilFilesOnDisk(server, 2);
  assert.deepEqual(await counts(), [2, 0, 2]);
  await remove(server, id);
  await untilFilesOnDisk(server, 1);
  assert.deepEqual(await counts(), [0, 0, 2]);
});

for (const [how, renew] of [
  ["sending it again", (server) => server.upload(app.full)],
  ["an upload without an original that uses it", (server) => server.upload(app.recording, { _original: "drop" })],
  ["a use by a profile that is deleted since", async (server) => remove(server, (await server.upload(app.recording)).id)],
])
  test(`a symbol file's age starts anew with ${how}`, async (t) => {
    const age = async (server) => {
      await server.kill();
      await sql(server.data, `UPDATE symbols SET added = added - 20 * ${DAY}`);
      return startBareServer(t, { data: server.data, args: RETAIN_SYMBOLS });
    };
    let server = await startBareServer(t);
    for (const build of [app, other]) await server.upload(build.full);
    server = await age(server);
    await renew(server);
    server = await age(server);
    await until("the deletion", () => server.log.includes(`(${other.buildId}) (--retain-symbols)`));
    await untilFilesOnDisk(server, 1);
    assert.equal((await server.api(`symbols/${app.buildId}`)).files.length, 2);
  });

test("deleting shrinks the database and its log, and collects function names", folderOnly, async (t) => {
  const server = await startServer(t);
  const empty = sizeOf(server.data, "stackyard.db");
  const kept = await server.upload(manyFunctions("kept", 10));
  const { id } = await server.upload(Buffer.concat([manyFunctions("kept", 10), manyFunctions("gone", 30_000)]));
  const size = () => sizeOf(server.data, "stackyard.db") + sizeOf(server.data, "stackyard.db-wal");
  assert.ok(size() > 3_000_000);
  await remove(server, id);
  await until("the database to shrink", () => size() < empty + 100_000);
  assert.equal(await sql(server.data, "SELECT count(*) FROM functions"), "11");
  assert.equal((await server.api("search", { profile: kept.id, q: "kept_" })).rows.length, 10);
});

test("names that uploads take up again while they are being collected stay", async (t) => {
  const server = await startServer(t);
  const names = manyFunctions("again", 20_000);
  let { id } = await server.upload(names);
  for (let round = 0; round < 6; round++) {
    const next = server.open("PUT", "/");
    next.body.write(names);
    await remove(server, id);
    next.body.end();
    ({ id } = (await next.reply).json);
    assert.equal((await server.api("search", { profile: id, q: "again_" })).matches, 20_000);
  }
  await server.stop();
  const next = await startServer(t, { data: server.data });
  assert.equal((await next.api("search", { profile: id, q: "again_" })).matches, 20_000);
});

test("names that a server has looked up before are added again once they have been collected", async (t) => {
  const server = await startServer(t);
  const [gone, kept] = [manyFunctions("gone", 50), manyFunctions("kept", 50)];
  const first = [await server.upload(gone), await server.upload(gone)];
  for (let i = 0; i < 2; i++) await server.upload(kept);
  for (const { id } of first) await remove(server, id);
  await until("the collection", async () => (await sql(server.data, "SELECT count(*) FROM functions")) === "51");
  const { id } = await server.upload(gone);
  assert.equal((await server.api("search", { profile: id, q: "gone_" })).matches, 50);
});

test("an age needs a unit that cannot be misread, and zero is refused", async () => {
  for (const args of [["--retain", "90"], ["--retain", "0d"], ["--retain", "6M"], ["--retain-originals", "soon"], ["--max-disk", "0"]]) {
    const { status, stderr } = await run(STACKYARD, ["serve", ...args]);
    assert.equal(status, 2);
    assert.ok(stderr.includes(`${args[0]}: "${args[1]}"`), stderr);
  }
});

test("no retention takes 6m, and the message spells both meanings; other ages do take it", async (t) => {
  for (const option of ["--retain", "--retain-originals", "--retain-symbols"])
    for (const text of ["6m", "6M", "6mo"]) {
      const { status, stderr } = await run(STACKYARD, ["serve", option, text]);
      assert.equal(status, 2);
      assert.match(stderr, /180d for months, and 6min or 360s for minutes/);
    }
  const first = await startServer(t);
  const [old, young] = [await first.upload("main;old 1\n"), await first.upload("main;young 1\n")];
  await first.stop();
  await age(first.data, old.id, 1 / 24);
  const server = await startServer(t, { data: first.data, args: ["--retain", "59min", "--worker-time", "30m"] });
  await until("the deletion", () => server.log.includes(`deleted /p/${old.id}`));
  assert.deepEqual((await server.api("profiles", { from: "now-30m" })).profiles.map(({ id }) => id), [young.id]);
});

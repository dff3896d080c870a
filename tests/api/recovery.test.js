// A start on a folder whose database and files are not of the same moment.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { client } from "../support/client.js";
import { BULKY, idsOf, listed, originalOf, remove, sizeOf, sql, untilCompressed } from "../support/folder.js";
import { temporaryFolder, until } from "../support/process.js";
import { assertRefused } from "../support/server.js";
import { folderOnly } from "../support/shared-stores.js";
import { attached, buildApp, NAMED, startBareServer } from "../support/symbols.js";
import { curl, saved } from "../support/uploads.js";

const app = await buildApp();
const database = (folder) => join(folder, "stackyard.db");

/** Stops the server, copies its database and starts it again. `putBack` restores that copy. */
async function withDatabaseSaved(t, server) {
  const [{ data }, copy] = [server, temporaryFolder()];
  await server.stop();
  copyFileSync(database(data), database(copy));
  return { server: await startBareServer(t, { data }), putBack: () => copyFileSync(database(copy), database(data)) };
}

test("what an older database does not know is set aside, logged, and can be uploaded again", folderOnly, async (t) => {
  const { server: first, putBack } = await withDatabaseSaved(t, await startBareServer(t));
  await first.upload(app.full);
  const { id } = await first.upload(app.recording);
  const bulky = await first.upload(BULKY);
  await untilCompressed(first.data, bulky.id);
  const [hash] = listed(first.data, "files");
  await first.stop();
  putBack();

  const server = await startBareServer(t, { data: first.data });
  const names = [hash, id, `${bulky.id}.zst`];
  assert.deepEqual(listed(server.data, "set-aside"), [...names].sort());
  await until("the advice", () => /set-aside\/ holds 3 files.*Upload those that you want again/.test(server.log));
  for (const name of names) assert.ok(server.log.includes(`/${name}: moved to set-aside/`), server.log);
  const again = [];
  for (const name of names) again.push(await server.upload(readFileSync(join(server.data, "set-aside", name))));
  assert.deepEqual(await server.stacks({ profile: again[1].id }), NAMED);
  assert.deepEqual(await server.stacks({ profile: again[2].id }), { "app;main;work": 4000 });
});

test("nothing in set-aside/ is overwritten, and it counts for --max-disk until it is removed", folderOnly, async (t) => {
  let server = await startBareServer(t);
  const { data } = server;
  for (const content of ["first", "x".repeat(2 << 20)]) {
    await server.stop();
    writeFileSync(join(data, "originals", "stray"), content);
    server = await startBareServer(t, { data, args: ["--max-disk", "1M"] });
  }
  assert.deepEqual([sizeOf(data, "set-aside/stray"), sizeOf(data, "set-aside/stray.1")], [5, 2 << 20]);
  assertRefused(await curl(["-T", saved("main;work 1\n"), server.url]), 507, /set-aside/);
  rmSync(join(data, "set-aside", "stray.1"));
  await server.upload("main;work 1\n");
});

test("putting the newer database back again brings its files back", folderOnly, async (t) => {
  const older = await withDatabaseSaved(t, await startBareServer(t));
  await older.server.upload(app.full);
  const { id } = await older.server.upload(app.recording);
  const newer = await withDatabaseSaved(t, older.server);
  let { server } = newer;
  for (const { putBack } of [older, newer]) {
    await server.stop();
    putBack();
    server = await startBareServer(t, { data: server.data });
  }
  assert.deepEqual(listed(server.data, "set-aside"), []);
  assert.deepEqual(await originalOf(server, id), app.recording);
  assert.deepEqual((await server.request("GET", `/buildid/${app.buildId}/executable`)).bytes, app.full);
});

test("an older database finds an original that was compressed since, and names one that was deleted", folderOnly, async (t) => {
  const first = await startBareServer(t);
  const [compressed, deleted] = [await first.upload(BULKY), await first.upload("main;work 1\n")];
  await untilCompressed(first.data, compressed.id);
  await first.stop();
  await sql(first.data, `UPDATE profiles SET original_form = 'new' WHERE id = '${compressed.id}'`);
  rmSync(join(first.data, "originals", deleted.id));

  const server = await startBareServer(t, { data: first.data });
  await until("the log", () => server.log.includes(`the original of /p/${deleted.id} is missing`));
  await until("the database to catch up", async () => (await sql(server.data, "SELECT count(*) FROM profiles WHERE original_form = 'zstd'")) === "1");
  assert.deepEqual(await originalOf(server, compressed.id), BULKY);
  assert.deepEqual(await server.stacks({ profile: deleted.id }), { "main;work": 1 });
});

test("of an original in both forms, a damaged one does not displace the whole one", folderOnly, async (t) => {
  const first = await startBareServer(t);
  const { id } = await first.upload(BULKY);
  await untilCompressed(first.data, id);
  await first.stop();
  writeFileSync(join(first.data, "originals", id), BULKY);
  writeFileSync(join(first.data, "originals", `${id}.zst`), "not zstd");
  assert.deepEqual(await originalOf(await startBareServer(t, { data: first.data }), id), BULKY);
});

for (const source of ["copy", "backup"])
  test(`the log of a killed server is not applied to an older ${source} of its database`, folderOnly, async (t) => {
    const first = await startBareServer(t);
    const old = await first.upload("main;old 1\n");
    const backup = join(temporaryFolder(), "backup");
    await client(first.url, ["backup", backup]);
    const { server: second, putBack } = await withDatabaseSaved(t, first);
    const between = await second.upload("main;between 1\n");
    await second.stop();
    const last = await until("a kill before housekeeping has emptied the log", async () => {
      const third = await startBareServer(t, { data: first.data });
      const { id } = await third.upload("main;last 1\n");
      await third.kill();
      return sizeOf(third.data, "stackyard.db-wal") && id;
    });
    if (source === "copy") putBack();
    else renameSync(database(backup), database(first.data));

    const server = await startBareServer(t, { data: first.data });
    assert.deepEqual(await idsOf(server), [old.id]);
    assert.equal(await sql(server.data, "PRAGMA integrity_check"), "ok");
    for (const name of ["stackyard.db-wal", between.id, last]) assert.ok(listed(server.data, "set-aside").includes(name), name);
  });

test("files that a user deleted just before a crash are removed, not set aside", folderOnly, async (t) => {
  const first = await startBareServer(t);
  // A backup that is not read keeps deleted files on the disk. This is more than its buffers hold.
  const names = Array.from({ length: 8000 }, () => `main;${randomBytes(700).toString("base64url")} 1\n`);
  await first.upload(names.join(""), { _original: "drop" });
  const { id } = await first.upload(app.anonymous);
  await attached(first, id, app.path, app.full);
  const [response] = await once(get(`${first.url}/api/v1/backup`, { agent: false }), "response");
  assert.equal((await remove(first, id)).status, 204);
  await first.kill();
  response.on("error", () => {}).destroy();
  assert.deepEqual([listed(first.data, "originals"), listed(first.data, "files").length], [[id], 1]);

  const server = await startBareServer(t, { data: first.data });
  assert.deepEqual([listed(server.data, "originals"), listed(server.data, "files")], [[], []]);
  assert.ok(!existsSync(join(server.data, "set-aside")));
  await until("the removals to be forgotten", async () => (await sql(server.data, "SELECT count(*) FROM removals")) === "0");
});

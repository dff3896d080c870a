// The migration from format 1, when it is killed and when it meets damage.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { build, fixture } from "../support/elf.js";
import { sql } from "../support/folder.js";
import { PLAIN_STACKYARD, run, temporaryFolder } from "../support/process.js";
import { startTeamServer } from "../support/server.js";

const NAMED = { "app;main;work": 90, "app;main;rest": 30 };
const KEY_OF_NAMED = "(SELECT key FROM profiles WHERE name = 'named')";
const idOf = (data, name) => sql(data, `SELECT id FROM profiles WHERE name = '${name}'`);

function copyOf(folder) {
  const data = temporaryFolder();
  cpSync(folder, data, { recursive: true });
  return data;
}

/** Without originals nothing is decoded again, so every answer comes from a migrated blob. */
async function format1Folder(changes = "") {
  const data = copyOf(fixture("data-folders/format-1"));
  await sql(data, `UPDATE profiles SET has_original = 0; ${changes}`);
  return data;
}

/** The last profile gets so many chunks that they take three transactions. */
const MANY_CHUNKS = `PRAGMA journal_mode = WAL; INSERT INTO sample_chunks SELECT profile, value, packed
  FROM sample_chunks, generate_series(1, 2200) WHERE profile = (SELECT max(profile) FROM sample_chunks)`;

const blobsOf = (data) =>
  sql(data, `SELECT hex(sha3_query('SELECT * FROM stacks ORDER BY 1; SELECT * FROM outlines ORDER BY 1;
    SELECT * FROM sample_chunks ORDER BY 1, 2; SELECT profile, command, duration FROM summaries ORDER BY 1'))`);

test("a migration that is killed at any sync is completed by the next start", async () => {
  const killer = await build("cc -shared -fPIC", [fixture("kill_at_sync.c")]);
  const serve = (data, env) => run(PLAIN_STACKYARD, ["serve", "--listen", "127.0.0.1:0", "--data", data], { env: { LD_PRELOAD: killer, ...env } });
  const original = await format1Folder(MANY_CHUNKS);
  const whole = copyOf(original);
  assert.match((await serve(whole)).stderr, /0 of 4 profiles are done[^]*migrated all 4 profiles/);
  const expected = await blobsOf(whole);
  assert.equal(await sql(whole, "SELECT DISTINCT hex(substr(packed, 1, 1)) FROM sample_chunks"), "03");

  const stages = new Set();
  for (let sync = 1; ; sync++) {
    const data = copyOf(original);
    const { signal, stderr } = await serve(data, { KILL_AT_SYNC: String(sync) });
    assert.equal(signal, "SIGKILL", stderr);
    const state = await sql(copyOf(data), `VALUES ((SELECT * FROM pragma_user_version) || ' ' ||
      (SELECT count(*) FROM sample_chunks WHERE substr(packed, 1, 1) = x'03'))`);
    assert.doesNotMatch(state, /^1 [1-9]/, "the release must refuse a folder with any new blob");
    stages.add(state);
    assert.equal((await serve(data)).status, 0);
    assert.equal(await blobsOf(data), expected, `after a kill at sync ${sync}`);
    assert.equal(await sql(data, "SELECT count(*) FROM sqlite_master WHERE name = 'format_1_progress'"), "0");
    if (stderr.includes("migrated all")) break;
  }
  assert.ok(stages.size >= 4, [...stages].join(", "));
});

test("profiles without originals keep their stacks, lines and samples", async (t) => {
  const data = await format1Folder();
  const server = await startTeamServer(t, { data });
  const profile = await idOf(data, "named");
  assert.deepEqual(await server.stacks({ profile }), NAMED);
  assert.deepEqual(await server.stacks({ profile, start: 0 }), NAMED);
  assert.deepEqual(await server.stacks({ profile, cpu: 1 }), { "app;main;rest": 30 });
  assert.deepEqual((await server.api("function", { profile, name: "rest" })).lines.map(({ line }) => line), [2]);
  assert.doesNotMatch(server.log, /damaged/);
});

const cut = (table) => `UPDATE ${table} SET packed = substr(packed, 1, 20) WHERE profile = ${KEY_OF_NAMED}`;

for (const [what, change, stacksStatus] of [
  ["profile", `${cut("stacks")}; DELETE FROM outlines`, 500],
  ["chunk", cut("sample_chunks"), 200],
])
  test(`a damaged ${what} is named in the log, and fails only the queries that need it`, async (t) => {
    const data = await format1Folder(change);
    const server = await startTeamServer(t, { data });
    const profile = await idOf(data, "named");
    assert.ok(server.log.includes(`/p/${profile} is damaged`), server.log);
    assert.equal((await server.get("top", { profile })).status, stacksStatus);
    assert.equal((await server.get("top", { profile, cpu: 1 })).status, 500);
    assert.deepEqual(await server.stacks({ profile: await idOf(data, "plain") }), { "main;work": 3, "main;rest": 1 });
  });

test("a damaged outline and first view are dropped", async (t) => {
  const data = await format1Folder(`REPLACE INTO outlines VALUES (${KEY_OF_NAMED}, x'0200'); REPLACE INTO first_views VALUES (${KEY_OF_NAMED}, x'')`);
  const server = await startTeamServer(t, { data });
  const profile = await idOf(data, "named");
  assert.deepEqual(await server.stacks({ profile }), NAMED);
  assert.equal((await server.api("flame", { profile })).samples, 120);
});

for (const tree of ["sample_chunks", "sqlite_autoindex_sample_chunks_1"])
  test(`a damaged page of ${tree} does not keep the archive from opening`, async (t) => {
    const data = await format1Folder();
    const page = Number(await sql(data, `SELECT rootpage FROM sqlite_master WHERE name = '${tree}'`));
    const file = join(data, "stackyard.db");
    writeFileSync(file, readFileSync(file).fill(0xff, (page - 1) * 4096, page * 4096));
    const server = await startTeamServer(t, { data });
    assert.deepEqual(await server.stacks({ profile: await idOf(data, "named") }), NAMED);
  });

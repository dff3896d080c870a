// Deleted and overwritten text leaves the database and its log while the server runs.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { fixture } from "../support/elf.js";
import { edit, idsOf, manyFunctions, remove, sql } from "../support/folder.js";
import { temporaryFolder, until } from "../support/process.js";
import { startServer, startTeamServer } from "../support/server.js";

/** The log is read first, as text moves from there into the file. */
const holds = (data, text) => ["stackyard.db-wal", "stackyard.db"].some((name) => readFileSync(join(data, name)).includes(text));

async function assertErased(server, text, act) {
  assert.ok(holds(server.data, text), `${text} was never stored`);
  assert.ok((await act()).status < 300);
  await until(`${text} to be erased`, () => !holds(server.data, text));
}

test("a deleted profile, an overwritten note or label, and a revoked token leave no text", async (t) => {
  const server = await startTeamServer(t);
  const kept = await server.upload("main;kept 1\n", { customer: "private-label" });
  await edit(server, kept.id, { note: "private-note ".repeat(300) });
  await assertErased(server, "private-note", () => edit(server, kept.id, { note: "" }));
  await assertErased(server, "private-label", () => edit(server, kept.id, { labels: { customer: null } }));
  await server.tokenFor("read", "private-token");
  await assertErased(server, "private-token", () => server.request("DELETE", "/api/v1/tokens/private-token"));
  const { id } = await server.upload(manyFunctions("private", 500), { _name: "private-name", customer: "private-value" });
  await assertErased(server, "private", () => remove(server, id));
});

test("nor is a copy left in the pages that rows have moved out of", async (t) => {
  const server = await startServer(t);
  const doomed = [];
  for (let round = 0; round < 12; round++) {
    const tag = round % 2 ? "private" : "lasting";
    const word = (i) => `${((i + round * 400) * 7919) % 10007}_${tag}_${"x".repeat((i * 31) % 60)}`;
    const labels = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`label${i}`, word(i)]));
    const { id } = await server.upload(Array.from({ length: 400 }, (_, i) => `main;f${word(i)} 1\n`).join(""), labels);
    if (tag === "private") doomed.push(id);
  }
  await assertErased(server, "private", async () => (await Promise.all(doomed.map((id) => remove(server, id))))[0]);
  assert.equal((await server.api("top", { from: "now-1h" })).weight, 6 * 400);
  await server.stop();
  assert.equal(await sql(server.data, "PRAGMA integrity_check"), "ok");
});

test("what format 1 left in free space, and secrets in its commands, go at the first start", async (t) => {
  const data = temporaryFolder();
  cpSync(fixture("data-folders/format-1"), data, { recursive: true });
  await sql(data, `PRAGMA secure_delete = OFF; UPDATE summaries SET command = 'app --password private-password';
    INSERT INTO labels VALUES (1, 'customer', 'private-label'); DELETE FROM labels WHERE name = 'customer'`);
  assert.ok(readFileSync(join(data, "stackyard.db")).includes("private-label"));
  const server = await startTeamServer(t, { data });
  assert.ok(!holds(data, "private-"));
  assert.equal((await idsOf(server)).length, 4);
  assert.equal(await sql(data, "SELECT count(*) FROM unerased"), "0");
});

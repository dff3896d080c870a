// Two failures that no scenario meets: one of a sync that threads share, and one of a commit that is already on the disk.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";

import { STACKYARD, until } from "../support/process.js";
import { sha256 } from "./ledger.js";
import { checkFolder, setUp, withFolder } from "./running.js";
import { SCENARIOS } from "./scenarios.js";
import { DATA, opened } from "./serving.js";
import { NAMES } from "./survivors.js";

test("an upload is not acknowledged while another thread has yet to hear that their folder's sync failed", async (t) => {
  const { root, trace, ledger } = await setUp({});
  const server = await opened(root, trace.environment({ kind: "sync", ending: "/originals", number: 1, error: "EIO", isSlow: true }), STACKYARD);
  t.after(() => server.kill());
  const first = ledger.uploadText(server);
  await until("the sync to fail", () => trace.hasFailed);
  await Promise.all([first, ledger.uploadText(server)]);
  assert.equal(ledger.refusals.length, 2);
});

/** While it reads, the log cannot start over. */
async function holdSnapshot(t, root) {
  const reader = spawn("sqlite3", ["-readonly", "-cmd", ".timeout 60000", join(root, DATA, "stackyard.db")]);
  t.after(() => reader.kill());
  reader.stdin.write("BEGIN; SELECT count(*) FROM profiles;\n");
  await once(reader.stdout, "data");
}

function uploadNames(server, ledger) {
  const stacks = Object.fromEntries(Array.from({ length: 400 }, (_, i) => [`main;step_${sha256(`${ledger.profiles.length} ${i}`).repeat(8)}`, 1]));
  return ledger.upload(server, Object.keys(stacks).map((stack) => `${stack} 1\n`).join(""), stacks);
}

test("an upload that is refused because the log's index cannot grow does not come back after a power loss", async (t) => {
  const { root, disk, trace, ledger } = await setUp(SCENARIOS["an upload"]);
  // SQLite extends the index by 32 KiB at a time, with one write for each 4 KiB.
  const server = await opened(root, trace.environment({ kind: "write", ending: "-shm", number: 9, error: "ENOSPC" }), STACKYARD);
  t.after(() => server.kill());
  await holdSnapshot(t, root);
  while (!trace.hasFailed && !ledger.refusals.length) await uploadNames(server, ledger);
  const moment = trace.now;
  for (const reply of ledger.refusals) assert.match(reply.json.error.message, /No space left on device/);
  assert.ok((await ledger.uploadText(server)).id, "the server goes on");
  const calls = trace.calls.filter((call) => call.moment <= moment);
  await withFolder(disk.after(calls, NAMES), (copy) => checkFolder(copy, ledger, moment));
});

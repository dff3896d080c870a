// What the server does while the power or the disk fails. Each scenario has:
//
//   prepare(root, ledger)   fills the disk beforehand
//   act(server, ledger)     sends requests, whatever the replies are
//   isDone(server)          whether the background work that it is about has ended
//   shows                   calls that a run without faults must make, as "KIND PATH TARGET"
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { fixture } from "../support/elf.js";
import { listed, sql } from "../support/folder.js";
import { recordingOf } from "../support/perf-writer.js";
import { until } from "../support/process.js";
import { buildApp, NAMED, settled } from "../support/symbols.js";
import { LONG_AGO } from "./ledger.js";
import { DATA, opened } from "./serving.js";
import { withoutSyncs } from "./trace.js";

const [uploaded, onHost] = [await buildApp(), await buildApp("rest")];
rmSync(uploaded.path);

/** Too large to be compressed before its commit. */
const LARGE = { body: recordingOf({ "main;work": 4000 }), stacks: { "app;main;work": 4000 } };
/** The index of a smaller file is not stored. */
const LARGE_PROGRAM = { buildId: uploaded.buildId, full: Buffer.concat([uploaded.full, Buffer.alloc(8 << 20)]) };

async function served(root, work, ending = "stop") {
  const server = await opened(root, withoutSyncs(root));
  await work(server);
  await server[ending]();
}

async function addOneOfEach(server, ledger) {
  await ledger.uploadSymbols(server, uploaded);
  await ledger.upload(server, uploaded.recording, NAMED, uploaded.buildId);
  await ledger.push(server);
}

const areProfilesReady = async (server) => (await server.get("profiles")).json.profiles?.every(({ state }) => state === "ready");

const withOneOfEach = (root, ledger) => served(root, (server) => addOneOfEach(server, ledger));

/** On a slow machine, a background job may do in the preparation what it should do in the scenario. */
function prepareUntil(query, prepare) {
  return (root, ledger) =>
    until("a folder with work left to do", async () => {
      rmSync(join(root, DATA), { recursive: true, force: true });
      Object.assign(ledger, { profiles: [], symbols: [], slices: [] });
      await served(root, (server) => prepare(server, ledger));
      return sql(join(root, DATA), query);
    });
}

function migration(journalMode) {
  return {
    async prepare(root, ledger) {
      const folder = join(fixture("data-folders"), "format-1");
      const { recordingSha256, buildId } = JSON.parse(readFileSync(`${folder}.json`, "utf8"));
      cpSync(folder, join(root, DATA), { recursive: true });
      await sql(join(root, DATA), `PRAGMA journal_mode = ${journalMode}`);
      const stacks = { "app;main;work": 90, "app;main;rest": 30 };
      ledger.profiles = [
        { name: "named", stacks, sha256: recordingSha256 },
        { name: "attached", stacks },
        { name: "unnamed", stacks: { "app;[app];[app]": 120 } },
        { name: "plain", stacks: { "main;work": 3, "main;rest": 1 } },
      ].map((profile) => ({ ...profile, ...LONG_AGO }));
      ledger.symbols = [{ buildId, sha256: "99a70e7c7eb53a28d0e49f0d10a4cd5294c4b0d1121b5cfc2e9678bd30fd87cd", ...LONG_AGO }];
    },
    act: (server, ledger) => ledger.uploadText(server),
    isDone: areProfilesReady,
    shows: [journalMode === "WAL" ? /^sync .*db-wal/ : /^sync .*db-journal/],
  };
}

export const SCENARIOS = {
  "a first start": {
    act: (server, ledger) => ledger.uploadText(server),
    shows: [/^mkdir srv $/],
  },
  "an upload": {
    prepare: (root, ledger) => served(root, (server) => ledger.uploadText(server)),
    act: (server, ledger) => ledger.uploadText(server),
    shows: [/^rename .*\/originals\//],
  },
  "an upload that is compressed at once": {
    prepare: (root, ledger) => served(root, (server) => ledger.uploadText(server)),
    act: (server, ledger) => ledger.upload(server, recordingOf({ "main;work": 200 }), { "app;main;work": 200 }),
    shows: [/^rename .*\.zst$/],
  },
  "symbols and deletions": {
    prepare: (root, ledger) => served(root, (server) => ledger.uploadText(server)),
    async act(server, ledger) {
      await ledger.uploadSymbols(server, uploaded);
      await ledger.upload(server, uploaded.recording, NAMED, uploaded.buildId);
      await ledger.remove(server, await ledger.upload(server, onHost.recording, { "app;main;rest": 3 }));
      await ledger.remove(server, ledger.profiles[0]);
      await ledger.upload(server, onHost.recording, { "app;main;rest": 3 });
    },
    shows: [/^rename .*\/files\//, /^rename .*\/originals\//, /^unlink .*\/originals\//, /^unlink .*\/files\//],
  },
  attachments: {
    prepare: (root, ledger) =>
      served(root, async (server) => {
        await ledger.attach(server, { ...uploaded, full: uploaded.symbolsOnly });
        await settled(server, ledger.profiles[0].id);
      }),
    async act(server, ledger) {
      await ledger.detach(server, ledger.attachments[0]);
      await ledger.attach(server, uploaded);
    },
    isDone: areProfilesReady,
    shows: [/^rename .*\/files\//, /^unlink .*\/files\//],
  },
  "storing a DWARF index": {
    prepare: (root, ledger) => served(root, (server) => ledger.uploadSymbols(server, LARGE_PROGRAM)),
    act: (server, ledger) => ledger.upload(server, uploaded.recording, NAMED, uploaded.buildId),
    isDone: (server) => server.log.includes("indexed the DWARF"),
    shows: [/^rename .*\/files\//],
  },
  tokens: {
    prepare: (root, ledger) => served(root, (server) => ledger.addToken(server)),
    async act(server, ledger) {
      await ledger.revoke(server, ledger.tokens[0]);
      await ledger.revoke(server, await ledger.addToken(server));
      await ledger.addToken(server);
    },
    shows: [/^create .*\/revoked-tokens/],
  },
  pushes: {
    prepare: (root, ledger) => served(root, (server) => ledger.push(server)),
    async act(server, ledger) {
      for (let i = 0; i < 3; i++) await ledger.push(server);
    },
    shows: [/^rename .*\.log$/],
  },
  "a compaction": {
    prepare: prepareUntil("UPDATE series_log SET arrived = arrived - 3600000 RETURNING 1", async (server, ledger) => {
      for (let i = 0; i < 3; i++) await ledger.push(server);
    }),
    isDone: (server) => listed(server.data, "series").filter((name) => name.endsWith(".block")).length >= 3,
    shows: [/^rename .*\.block$/, /^unlink .*\.log $/],
  },
  "a compression": {
    prepare: prepareUntil("UPDATE profiles SET uploaded = uploaded - 60 WHERE original_form = 'new' RETURNING 1", (server, ledger) =>
      ledger.upload(server, LARGE.body, LARGE.stacks),
    ),
    isDone: (server) => listed(server.data, "originals").every((name) => name.endsWith(".zst")),
    shows: [/^rename .*\.zst$/, /^unlink .*\/originals\//],
  },
  "the migration of a backup": migration("DELETE"),
  "the migration of a served folder": migration("WAL"),
  "a start after a kill": {
    async prepare(root, ledger) {
      await served(root, (server) => addOneOfEach(server, ledger), "kill");
      for (const name of ["incoming/0123456789", "originals/0123456789"]) writeFileSync(join(root, DATA, name), "main;left 1\n");
    },
    act: (server, ledger) => ledger.uploadText(server),
    shows: [/^rename .*\/set-aside\//],
  },
  "sending a backup": {
    prepare: withOneOfEach,
    async act(server, ledger) {
      const reply = await server.get("backup").catch(() => null);
      if (reply?.status === 200) assert.ok(reply.bytes.includes("backup-complete") && !reply.bytes.includes("backup-damage.txt"), server.log);
      else ledger.refusals.push(reply);
    },
    shows: [/^create .*\/incoming\//],
  },
};

/** For the folder that `stackyard backup` writes. */
export const BACKUP_SOURCE = { prepare: withOneOfEach };

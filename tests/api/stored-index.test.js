// The index of a large debug file is kept in the archive.
import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { recordingAt } from "../support/elf.js";
import { idsOf, listed, readObject, remove, replaceObject, sql } from "../support/folder.js";
import { largeDwarfProgram, NAMED, outcomeOf, SMALL_DISK, SMALL_HEAP } from "../support/large-dwarf.js";
import { PLAIN_STACKYARD, temporaryFolder, until } from "../support/process.js";
import { startServer } from "../support/server.js";
import { folderOnly, IS_SHARED } from "../support/shared-stores.js";

const PADDING = 8 << 20;

const indexed = (server) => until("an index", () => server.log.includes("indexed the DWARF"));

/** An archive with one profile of a large program and its index, and no server. */
async function indexedArchive(t) {
  const program = await largeDwarfProgram("zstd", PADDING);
  const server = await startServer(t, { program: PLAIN_STACKYARD });
  assert.deepEqual(await outcomeOf(server, program), NAMED);
  await indexed(server);
  await server.stop();
  return { program, data: server.data };
}

/** A server with too little memory and disk for the DWARF, so that names can come only from an index. */
function startWithoutDwarf(t, data, program = PLAIN_STACKYARD) {
  if (IS_SHARED) rmSync(data, { recursive: true });
  return startServer(t, { program, data, args: [...SMALL_HEAP, ...SMALL_DISK] });
}

test("the first upload after a restart is named by it, also when a shared server has lost its disk", async (t) => {
  const { program, data } = await indexedArchive(t);
  const server = await startWithoutDwarf(t, data);
  assert.deepEqual(await outcomeOf(server, program), NAMED);
  const written = Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${server.pid}/io`, "utf8"))[1]);
  assert.ok(IS_SHARED || written < PADDING, "the program is not copied again");
  await server.stop();
  assert.doesNotMatch(server.log, / the DWARF of |does not know/);
});

test("it serves a file in the symbol store, and goes with that", async (t) => {
  const program = await largeDwarfProgram("zstd", PADDING);
  const first = await startServer(t, { program: PLAIN_STACKYARD });
  assert.equal((await first.request("PUT", "/", { body: readFileSync(program.path) })).status, 201);
  rmSync(program.path);
  assert.deepEqual(await outcomeOf(first, program), NAMED);
  await indexed(first);
  await first.stop();

  const server = await startWithoutDwarf(t, first.data);
  assert.deepEqual(await outcomeOf(server, program), NAMED);
  assert.equal(listed(server.data, "files").length, 2);
  for (const id of await idsOf(server)) await remove(server, id);
  await server.request("DELETE", `/api/v1/symbols/${program.buildId}`);
  assert.deepEqual(listed(server.data, "files"), []);
  assert.equal(await sql(server.data, "SELECT count(*) FROM dwarf_indexes"), "0");
});

test("it serves neither another build of stackyard, nor another file of the same size and build-id", async (t) => {
  const { program, data } = await indexedArchive(t);
  const otherBuild = join(temporaryFolder(), "stackyard");
  copyFileSync(PLAIN_STACKYARD, otherBuild);
  appendFileSync(otherBuild, "\0");
  const upgraded = await startWithoutDwarf(t, data, otherBuild);
  assert.deepEqual((await outcomeOf(upgraded, program)).warnings, ["missing-inlines"]);
  await upgraded.stop();

  const bytes = readFileSync(program.path);
  writeFileSync(program.path, bytes.fill(1, bytes.length - 1));
  assert.deepEqual((await outcomeOf(await startWithoutDwarf(t, data), program)).warnings, ["missing-inlines"]);
});

test("one whose file was only held when the server died goes at the next start", folderOnly, async (t) => {
  const { data } = await indexedArchive(t);
  await sql(data, "DELETE FROM lookups");
  await startServer(t, { program: PLAIN_STACKYARD, data });
  assert.equal(await sql(data, "SELECT count(*) FROM dwarf_indexes"), "0");
  assert.deepEqual(listed(data, "files"), []);
});

for (const [fault, harm] of [
  ["damaged", (bytes) => Buffer.from(bytes.toString("latin1").replaceAll("::ring", "::ping"), "latin1")],
  ["missing, as in a backup,", () => null],
])
  test(`one that is ${fault} gives no name and is made again`, async (t) => {
    const { program, data } = await indexedArchive(t);
    const key = `files/${await sql(data, "SELECT hash FROM dwarf_indexes")}`;
    replaceObject(data, key, harm(readObject(data, key)));
    const server = await startServer(t, { program: PLAIN_STACKYARD, data });
    assert.deepEqual(await outcomeOf(server, program), NAMED);
    await indexed(server);
    await server.stop();
    assert.deepEqual(await outcomeOf(await startWithoutDwarf(t, data), program), NAMED);
  });

test("a host's file that no profile keeps stays out of the archive, until one does", async (t) => {
  const program = await largeDwarfProgram("zstd", PADDING);
  const server = await startServer(t);
  await server.upload(recordingAt(program, [program.symbols.sampled]), { _original: "drop" });
  await indexed(server);
  assert.deepEqual(listed(server.data, "files"), []);
  assert.doesNotMatch(server.log, /an index lasts only/);

  assert.deepEqual(await outcomeOf(server, program), NAMED);
  await until("a stored index", async () => (await sql(server.data, "SELECT count(*) FROM dwarf_indexes")) === "1");
});

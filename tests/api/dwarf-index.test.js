// A large debug file is indexed after its first use, and later uploads read only the index.
import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, readdirSync, readFileSync, readlinkSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { build, decoded, describe, fixture, needing, recordingAt } from "../support/elf.js";
import { outputOf, until } from "../support/process.js";
import { startServer } from "../support/server.js";

const compile = async (command, source = "inlined.cc") => describe(await build(`${command} -O2 -g -Wl,--build-id`, [fixture(source)]));
const makeLarge = ({ path }) => appendFileSync(path, Buffer.alloc(1 << 20));
const indexed = (server, count = 1) => until("an index", () => server.log.split("indexed the DWARF").length > count);

/** Each address has a thread of its own, and this export gives every frame's file and line. */
async function framesAt(server, program, addresses) {
  const { id } = await server.upload(recordingAt(program, addresses));
  const { stacks, lines } = await decoded(server, recordingAt(program, addresses));
  return { stacks, lines, text: await server.api("export", { profile: id, format: "perf-script" }) };
}

async function assertIndexAgrees(t, program) {
  const everyAddress = Array.from({ length: program.code.size }, (_, i) => program.code.address + i);
  const direct = await framesAt(await startServer(t), program, everyAddress);
  assert.ok(direct.stacks.some((stack) => stack.split(";").length > 2));

  makeLarge(program);
  const server = await startServer(t);
  await server.upload(recordingAt(program, [program.symbols.main]));
  await indexed(server);
  assert.deepEqual(await framesAt(server, program, everyAddress), direct);
}

for (const command of ["g++", "g++ -gdwarf-4 -gz=zlib", "g++ -flto", "clang++"])
  test(`the index says what the DWARF says at every address: ${command}`, needing(command.split(" ")[0]), async (t) => {
    await assertIndexAgrees(t, await compile(`${command} -pthread`, "busy.cc"));
  });

async function compileWithDwz() {
  const program = await compile("g++");
  const [twin, shared] = ["twin", "shared.debug"].map((name) => join(dirname(program.path), name));
  copyFileSync(program.path, twin);
  await outputOf("dwz", ["-m", shared, program.path, twin]);
  return { program, shared };
}

test("the index covers what dwz moved to another file", needing("dwz"), async (t) => {
  await assertIndexAgrees(t, (await compileWithDwz()).program);
});

test("a dwz file that comes late is not hidden by what was indexed without it", needing("dwz"), async (t) => {
  const { program, shared } = await compileWithDwz();
  makeLarge(program);
  renameSync(shared, `${shared}.away`);
  const server = await startServer(t);
  const sampled = () => decoded(server, recordingAt(program, [program.symbols.sampled]));
  const without = await sampled();
  assert.deepEqual(without.warnings.map(({ code }) => code), ["missing-inlines"]);
  await until("the indexer's turn", () => / the DWARF of /.test(server.log));
  assert.deepEqual(await sampled(), without);

  renameSync(`${shared}.away`, shared);
  const { stacks, warnings } = await sampled();
  assert.match(stacks[0], /;shop::Till<int>::ring$/);
  assert.deepEqual(warnings, []);
});

test("the index names a function that has no symbol", async (t) => {
  const program = await compile("g++");
  await outputOf("objcopy", ["--strip-all", "--keep-section=.debug_*", program.path]);
  await assertIndexAgrees(t, program);
});

/** Indexes are the server's only nameless files while no upload is in flight. */
function renameInIndex(server, from, to) {
  const folder = `/proc/${server.pid}/fd`;
  const [path] = readdirSync(folder)
    .map((fd) => join(folder, fd))
    .filter((link) => /incoming\/.* \(deleted\)$/.test(readlinkOrNothing(link)));
  writeFileSync(path, readFileSync(path, "latin1").replaceAll(from, to), "latin1");
}

function readlinkOrNothing(link) {
  try {
    return readlinkSync(link);
  } catch {
    return ""; // a connection that has closed since
  }
}

test("later uploads are named by the index, until the file changes", async (t) => {
  const program = await compile("g++");
  makeLarge(program);
  const server = await startServer(t);
  const leaf = async () => (await decoded(server, recordingAt(program, [program.symbols.sampled]))).stacks[0].split(";").at(-1);
  assert.equal(await leaf(), "shop::Till<int>::ring");
  await indexed(server);
  renameInIndex(server, "::ring", "::ping");
  assert.equal(await leaf(), "shop::Till<int>::ping");

  makeLarge(program);
  assert.equal(await leaf(), "shop::Till<int>::ring");
});

test("damaged DWARF gets no index, and so keeps its warning", async (t) => {
  const [damaged, sound] = [await compile("g++ -gz=zlib"), await compile("g++ -gdwarf-4")];
  const [, offset] = /\.debug_info +PROGBITS +\w+ (\w+)/.exec(await outputOf("readelf", ["-SW", damaged.path]));
  const at = parseInt(offset, 16) + 40;
  writeFileSync(damaged.path, readFileSync(damaged.path).fill(0xff, at, at + 8));
  const server = await startServer(t);
  const warningsOf = async (program) => (await decoded(server, recordingAt(program, [program.symbols.sampled]))).warnings.map(({ code }) => code);
  for (const program of [damaged, sound]) makeLarge(program);
  assert.deepEqual(await warningsOf(damaged), ["missing-inlines"]);
  assert.deepEqual(await warningsOf(sound), []);
  await indexed(server);
  await until("the failure to be logged", () => server.log.includes("could not index the DWARF"));
  assert.deepEqual(await warningsOf(damaged), ["missing-inlines"]);
});

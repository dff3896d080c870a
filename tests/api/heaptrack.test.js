// Files of the real heaptrack, against its own heaptrack_print.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { build, needing } from "../support/elf.js";
import { outputOf, ROOT, run, temporaryFolder } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { warningCodes } from "../support/symbols.js";

const NEEDS = needing("g++", "heaptrack", "zstd");
const FUNCTIONS = ["fill_cache", "load", "churn"];
let program;

/** The path of heaptrack's file. */
async function record(options = [], args = []) {
  program ??= build("g++ -O1 -g", [join(ROOT, "tests/api/fixtures/allocating.cc")]);
  const folder = temporaryFolder();
  await run("heaptrack", [...options, "-o", join(folder, "run"), await program, ...args], { env: { PATH: process.env.PATH } });
  return join(folder, readdirSync(folder)[0]);
}

/** The weight of all folded stacks, and then of those that have each function. */
function weightsIn(folded) {
  const lines = folded.trim().split("\n");
  const sum = (some) => some.reduce((total, line) => total + Number(line.split(" ").at(-1)), 0);
  return [sum(lines), ...FUNCTIONS.map((name) => sum(lines.filter((line) => line.includes(`;${name}`))))];
}

const exported = (server, { id }, event) => server.api("export", { profile: id, format: "folded", event });

test("every cost equals heaptrack_print's, from zstd or gzip", NEEDS, async (t) => {
  const [server, path] = await Promise.all([startServer(t), record()]);
  const profiles = [await server.upload(readFileSync(path)), await server.upload(gzipSync(await outputOf("zstd", ["-dcf", path])))];
  const costs = { alloc_objects: "allocations", inuse_space: "leaked", peak_space: "peak" };
  for (const [event, cost] of Object.entries(costs)) {
    const out = join(temporaryFolder(), "folded");
    await outputOf("heaptrack_print", ["--disable-builtin-suppressions", "--flamegraph-cost-type", cost, "-F", out, path]);
    for (const profile of profiles)
      assert.deepEqual(weightsIn(await exported(server, profile, event)), weightsIn(readFileSync(out, "utf8")), event);
  }
  const [profile] = profiles;
  assert.deepEqual([profile.format, profile.default_event, profile.warnings], ["heaptrack", "peak_space", []]);
  assert.deepEqual(weightsIn(await exported(server, profile, "alloc_space")).slice(1), [128 << 10, 8 << 20, 500000]);
  const peak = await exported(server, profile, "peak_space");
  assert.match(peak, /;main;fill_cache;add_entry 65536\n/);
  assert.match(peak, /;main;load 8388608\n/);
});

test("a killed program's memory is not passed off as leaks", NEEDS, async (t) => {
  const server = await startServer(t);
  const text = await outputOf("zstd", ["-dcf", await record([], ["kill"])]);
  if (/^R \w+\n\n?# strings/m.test(text)) return t.skip("the program's last write happened to end as at an exit");
  const profile = await server.upload(text);
  assert.deepEqual(warningCodes(profile), ["truncated"]);
  assert.match(profile.warnings[0].message, /killed.*need not be leaks/);
});

test("a cut file says that its memory in use need not be leaks", NEEDS, async (t) => {
  const server = await startServer(t);
  const packed = gzipSync(await outputOf("zstd", ["-dcf", await record()]), { level: 0 });
  const profile = await server.upload(packed.subarray(0, packed.length / 2));
  assert.deepEqual(warningCodes(profile), ["truncated"]);
  assert.match(profile.warnings[0].message, /cut short.*need not be leaks/);
});

test("a raw file is refused with the command that interprets it", NEEDS, async (t) => {
  const server = await startServer(t);
  const body = readFileSync(await record(["--raw"]));
  assertRefused(await server.request("PUT", "/", { body }), 422, /raw heaptrack file.*heaptrack_interpret/);
});

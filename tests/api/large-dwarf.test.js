import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { test } from "node:test";

import { build, describe, fixture, recordingAt, sourceFile } from "../support/elf.js";
import { outputOf, PLAIN_STACKYARD, run } from "../support/process.js";

const UNIT_SIZE = 32 << 10;
const PADDING = 192 << 20;

/** Units of DWARF 4 that hold nothing, but whose headers must each be read. */
function emptyUnits() {
  const unit = Buffer.alloc(UNIT_SIZE);
  unit.writeUInt32LE(UNIT_SIZE - 4);
  unit.writeUInt16LE(4, 4);
  unit.writeUInt8(8, 10); // the size of an address
  return Buffer.alloc(PADDING, unit);
}

test("DWARF that has been read does not stay in memory", async () => {
  const path = await build("g++ -O2 -g -Wl,--build-id", [fixture("inlined.cc")]);
  const program = await describe(path);
  await outputOf("objcopy", ["--dump-section", `.debug_info=${path}.info`, path]);
  appendFileSync(`${path}.info`, emptyUnits());
  await outputOf("objcopy", ["--update-section", `.debug_info=${path}.info`, path]);

  const recording = sourceFile("perf.data", recordingAt(program, [program.symbols.sampled]));
  const { stdout, stderr } = await run("/usr/bin/time", ["-f", "%M", PLAIN_STACKYARD, "convert", recording]);
  assert.match(String(stdout), /;shop::Till<int>::ring \d+\n$/);
  const peak = 1024 * Number(stderr.trim().split("\n").at(-1));
  assert.ok(peak < 0.75 * PADDING, `the peak was ${peak} bytes`);
});

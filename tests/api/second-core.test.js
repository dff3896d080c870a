// What helper threads do for a decode shows in no result.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { build, describe, sourceFile } from "../support/elf.js";
import { PerfWriter } from "../support/perf-writer.js";
import { outputOf, STACKYARD } from "../support/process.js";
import { parseFolded, startServer } from "../support/server.js";

const FUNCTIONS = 1500; // so that the DWARF is worth inflating early
const SAMPLES = 90_000; // several chunks, and more than one mapped block
const LOAD = 0x555500000000;

const names = Array.from({ length: FUNCTIONS }, (_, i) => `f${i}`);
const source = names.map(
  (name) => `static inline __attribute__((always_inline)) void in_${name}(void) { asm volatile(".globl at_${name}\\nat_${name}: nop"); }
             void ${name}(void) { in_${name}(); }`,
);
const program = await describe(await build("cc -O0 -g -gz -Wl,--build-id", [sourceFile("app.c", `${source.join("\n")}\nint main() {}`)]));
const addressOf = (name) => LOAD + program.code.offset + program.symbols[`at_${name}`] - program.code.address;

const { offset, size } = program.code;
const writer = new PerfWriter().comm(100, "app");
writer.mmap({ pid: 100, path: program.path, buildId: program.buildId, address: LOAD + offset, offset, size });
const expected = {};
for (let i = 0; i < SAMPLES; i++) {
  const [caller, leaf] = [names[i % 7], names[(i * 31) % FUNCTIONS]];
  writer.sample({ pid: 100, user: [addressOf(leaf), addressOf(caller) + 1], cpu: i % 3 });
  if (i % 5000 === 0) writer.round();
  const stack = `app;${caller};in_${caller};${leaf};in_${leaf}`;
  expected[stack] = (expected[stack] ?? 0) + 1;
}
const recording = sourceFile("perf.data", writer.file());

test("convert writes the same with one core as with all", async () => {
  const [, firstCpu] = /^Cpus_allowed_list:\s*(\d+)/m.exec(readFileSync("/proc/self/status", "utf8"));
  const outputs = [];
  for (const options of [["--samples"], ["--to", "perf-script"]]) {
    const command = ["convert", recording, ...options];
    outputs.push(await outputOf(STACKYARD, command));
    assert.ok(outputs.at(-1) === (await outputOf("taskset", ["-c", firstCpu, STACKYARD, ...command])), options.join(" "));
  }
  assert.deepEqual(parseFolded(outputs[0]), expected);
});

test("an upload keeps every sample, in its tallies and in its chunks", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(readFileSync(recording));
  assert.deepEqual(await server.stacks({ profile: id }), expected);
  const { rows } = await server.api("top", { profile: id, by: "cpu" });
  assert.deepEqual(rows.map(({ samples }) => samples), Array(3).fill(SAMPLES / 3));
});

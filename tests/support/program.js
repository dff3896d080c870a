// Compiles a program with chosen function names, and writes recordings of it without running it.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { PerfWriter } from "./perf-writer.js";
import { outputOf, temporaryFolder } from "./process.js";

const LOAD_ADDRESS = 0x555500000000;

/** `names` are C identifiers other than `main`, which is always there. */
export async function compileProgram(names, path = join(temporaryFolder(), "app")) {
  const source = join(temporaryFolder(), "app.c");
  const functions = [...names, "main"].map((name, i) => `int ${name}(void) { return ${i}; }\n`);
  writeFileSync(source, functions.join(""));
  await outputOf("cc", ["-g", "-O0", "-fPIE", "-pie", "-Wl,--build-id", "-o", path, source]);
  const headers = await outputOf("readelf", ["-W", "--notes", "--segments", path], {
    env: { PATH: process.env.PATH },
  });
  const [, buildId] = /Build ID: (\w+)/.exec(headers);
  const [, offset, address] = /LOAD +(\S+) (\S+) .* R E /.exec(headers).map(Number);
  const symbols = [...(await outputOf("nm", [path])).matchAll(/^(\w+) T (\S+)$/gm)];
  const offsets = Object.fromEntries(
    symbols.map(([, value, name]) => [name, parseInt(value, 16) - address + offset]),
  );
  return { path, buildId, offsets, codeOffset: offset & ~0xfff, inode: statSync(path).ino };
}

/** A recording of `program` from `{"main;leaf": count}`. `mapping` overrides fields of its mmap. */
export function recordingOfProgram(program, stacks, mapping = {}) {
  const { path, buildId, offsets, codeOffset: offset } = program;
  const writer = new PerfWriter().comm(100, "app");
  const address = LOAD_ADDRESS + offset;
  writer.mmap({ pid: 100, path, buildId, address, offset, size: 0x1000, ...mapping });
  for (const [stack, count] of Object.entries(stacks)) {
    const user = stack.split(";").map((name) => LOAD_ADDRESS + offsets[name] + 4);
    user.reverse();
    for (let i = 0; i < count; i++) writer.sample({ pid: 100, user });
  }
  return writer.file();
}

// patchelf moves the code of a program with fixed addresses in its file, and keeps the build-id.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { build, describe, sourceFile } from "../support/elf.js";
import { PerfWriter } from "../support/perf-writer.js";
import { startBareServer } from "../support/symbols.js";

const source = sourceFile("app.c", 'int main(void) {}\nvoid large(void) { __asm__(".fill 9000"); }');
const app = await describe(await build("cc -no-pie -Wl,--build-id,-z,separate-code,-z,max-page-size=4096", [source]));

test("a copy with its code at another offset gives the right names", async (t) => {
  const { address, offset } = app.code;
  const writer = new PerfWriter().comm(7, "app");
  writer.mmap({ pid: 7, path: app.path, buildId: app.buildId, address, offset: offset + 0x1000, size: 0x3000 });
  const server = await startBareServer(t);
  await server.upload(readFileSync(app.path));
  await server.upload(writer.sample({ pid: 7, user: [app.symbols.main + 1] }).file());
  assert.deepEqual(await server.stacks(), { "app;main": 1 });
});

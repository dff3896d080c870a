// Stripped Go programs, however they are linked, against the symbols that they had.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { build, decoded, describe, needing, recordingAt, sourceFile } from "../support/elf.js";
import { outputOf, ROOT, temporaryFolder } from "../support/process.js";
import { objcopied, startBareServer } from "../support/symbols.js";

/** What a server that has only the stripped file calls these addresses. */
async function namesWhenStripped(t, file, addresses) {
  const server = await startBareServer(t);
  await server.upload(await objcopied(file.path, "--strip-all"));
  return (await decoded(server, recordingAt(file, addresses))).stacks;
}

const TABLE = readFileSync(join(ROOT, "tests/fuzz/seeds/go_module.s"), "utf8");

async function namesInTable(t, source, flags) {
  const file = await describe(await build(`clang --target=x86_64-linux-gnu -nostdlib -Wl,--build-id,-e,0 ${flags}`, [sourceFile("table.s", source)]));
  const { in_c, text } = file.symbols;
  return namesWhenStripped(t, file, [in_c + 4, text, text + 31, text + 32]);
}

for (const flags of ["-fuse-ld=lld -static", "-fuse-ld=lld -shared", "-fuse-ld=lld -shared -Wl,--pack-dyn-relocs=relr"])
  for (const section of [".go.module", ".noptrdata"])
    test(`a table with no text start is found through ${section}, with ${flags}`, needing("clang", "ld.lld"), async (t) => {
      const names = await namesInTable(t, TABLE.replace(".go.module", section), flags);
      assert.deepEqual(names, ["[app]", "main.main", "main.main", "runtime.goexit"]);
    });

test("a module record that contradicts its table names nothing", needing("clang", "ld.lld"), async (t) => {
  const names = await namesInTable(t, TABLE.replace("text + 64, text", "text + 64, in_c"), "-fuse-ld=lld -shared");
  assert.deepEqual(names, Array(4).fill("[app]"));
});

const WITH_CGO = `package main
// __attribute__((noinline)) static int in_c(void) { return 1; }
import "C"
//go:noinline
func work() int { return int(C.in_c()) }
func main() { work() }
`;
const env = { ...process.env, CGO_ENABLED: "1", CC: "gcc" };

for (const [mode, linker] of [["exe", "bfd"], ["pie", "bfd"], ["pie", "lld"], ["c-shared", "lld"]])
  test(`a stripped ${mode} with cgo, linked by ${linker}, keeps its Go names`, needing("gcc", "ld.lld"), async (t) => {
    if (!(await outputOf("go", ["version"]).catch(() => false))) return t.skip("needs go");
    const path = join(temporaryFolder(), "app");
    const flags = `-ldflags=-w -extldflags=-fuse-ld=${linker} -B 0x0123456789abcdef`;
    await outputOf("go", ["build", `-buildmode=${mode}`, flags, "-o", path, sourceFile("main.go", WITH_CGO)], { env });
    const file = await describe(path);
    const functions = ["main.main", "main.work", "runtime.main", "runtime.mallocgc", "runtime.gopark"];
    const names = await namesWhenStripped(t, file, [...functions, "in_c"].map((name) => file.symbols[name] + 1));
    assert.deepEqual(names, [...functions, "[app]"]);
  });

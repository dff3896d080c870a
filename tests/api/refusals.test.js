// Real tools' files that hold no whole stacks are refused by name.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { needing } from "../support/elf.js";
import { outputOf, temporaryFolder } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { tarOf } from "../support/symbols.js";
import { assertNothingStored } from "../support/uploads.js";

/** Runs a shell command that writes the file `out`, and returns that. */
async function madeBy(command, files = {}) {
  const cwd = temporaryFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  await outputOf("sh", ["-ec", command], { cwd, env: { PATH: process.env.PATH, HOME: process.env.HOME } });
  return readFileSync(join(cwd, "out"));
}

async function assertNamed(server, file, pattern) {
  for (const body of [file, gzipSync(file), await tarOf({ file })])
    assertRefused(await server.request("PUT", "/", { body }), 422, pattern);
  await assertNothingStored(server);
}

const FILES = { "a.c": "int f(void) { return 0; } int main(void) { return f(); }", "a.py": "sum(range(9))" };
const valgrind = (tool) => `valgrind -q --tool=${tool} --${tool}-out-file=out true`;
const GMON = "gcc -pg a.c && ./a.out";

for (const [name, programs, command, pattern] of [
  ["callgrind's file", ["valgrind"], valgrind("callgrind"), /a callgrind profile.*perf record -g/],
  ["cachegrind's file", ["valgrind"], valgrind("cachegrind"), /a cachegrind profile.*perf record -g/],
  ["massif's file", ["valgrind"], valgrind("massif"), /a massif profile.*heaptrack/],
  ["a pstats file", ["python3"], "python3 -m cProfile -o out a.py", /a pstats file.*py-spy/],
  ["a pstats report", ["python3"], "python3 -m cProfile a.py >out", /a pstats report.*py-spy/],
  ["gmon.out", ["gcc"], `${GMON} && mv gmon.out out`, /gmon\.out.*perf record -g/],
  ["gprof's report", ["gcc", "gprof"], `${GMON} && gprof >out`, /a report of gprof/],
  ["V8's log", [], `"${process.execPath}" --prof -e 1 && mv isolate*.log out`, /--prof.*--cpu-prof/],
])
  test(`${name} is refused by name, however it is packed`, needing(...programs), async (t) => {
    await assertNamed(await startServer(t), await madeBy(command, FILES), pattern);
  });

test("a Go execution trace is refused by name", async (t) => {
  if (!(await outputOf("go", ["version"]).catch(() => false))) return t.skip("needs go");
  const source = 'package main\nimport ("os"; "runtime/trace")\nfunc main() { trace.Start(os.Stdout); trace.Stop() }\n';
  await assertNamed(await startServer(t), await madeBy("go run a.go >out", { "a.go": source }), /Go execution trace.*pprof/);
});

test("an exported flame graph is refused by name", async (t) => {
  const drawer = await startServer(t);
  await drawer.upload("main;work 3\n");
  const { bytes } = await drawer.get("export", { format: "svg" });
  await assertNamed(await startServer(t), bytes, /flame graph.*drawn from/);
});

// Real runtimes under real perf. One that is not installed is skipped.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { record, roomyBuffer, whyNoRecording } from "../support/live.js";
import { outputOf, ROOT, run, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";

const CHAINS = ["-e", "cpu-clock:u", "-g"];
// Few enough to fit the buffer, since a runtime maps its code while it is being sampled.
const DUMPS = ["-e", "cpu-clock:u", "--call-graph", "dwarf,32768", "-F", "199", ...(await roomyBuffer())];
const MONOTONIC = ["-k", "mono"];

const fixture = (name) => join(ROOT, "tests/api/fixtures/runtimes", name);
/** `make test` names the folder of the Python and Ruby that it got from conda-forge. */
const [PYTHON, RUBY] = ["python3", "ruby"].map((name) => join(process.env.RUNTIMES ?? "", name));
const noRecording = await whyNoRecording();

/** Test options that skip unless the command `probe` succeeds. */
async function needs(what, ...probe) {
  const { status } = await run(probe[0], probe.slice(1)).catch(() => ({}));
  return { skip: noRecording || (status !== 0 && `needs ${what}`) };
}

/** Records in a folder of its own, and removes the files that the runtime leaves in /tmp. */
async function recordRuntime(t, options, command, how) {
  const folder = temporaryFolder();
  const script = 'cd "$0" && exec "$@"';
  const path = await record(options, ["sh", "-c", script, folder, ...command], how);
  const pids = new Set((await outputOf("perf", ["script", "-i", path, "-G", "-F", "pid"])).match(/\d+/g));
  t.after(() => {
    for (const pid of pids)
      for (const name of [`perf-${pid}.map`, `jit-${pid}.dump`]) rmSync(join("/tmp", name), { force: true });
  });
  return path;
}

async function upload(t, path, args = []) {
  const server = await startServer(t, { args });
  const { id } = await server.upload(readFileSync(path));
  return { server, id, stacks: await server.stacks() };
}

function share(stacks, pattern) {
  const sum = (entries) => entries.reduce((total, [, count]) => total + count, 0);
  const all = Object.entries(stacks);
  return sum(all.filter(([stack]) => pattern.test(stack))) / sum(all);
}

function assertShare(stacks, pattern, least = 0.2) {
  assert.ok(share(stacks, pattern) > least, `${pattern} in\n${Object.keys(stacks).join("\n").slice(-4000)}`);
}

const IN_SCRIPT = /node::Start;.*;[^;]*innerSum [^;]*hot\.js:\d+[^;]*$/;

for (const [name, [options, flags, how]] of Object.entries({
  "a perf map": [CHAINS, ["--perf-basic-prof"]],
  "a jitdump": [[...CHAINS, ...MONOTONIC], ["--perf-prof"]],
  "a jitdump, in pipe mode": [[...CHAINS, ...MONOTONIC], ["--perf-prof"], { pipe: true }],
  "a jitdump, under DWARF stacks": [[...DUMPS, ...MONOTONIC], ["--perf-prof"]],
}))
  test(`Node.js is named by ${name}`, { skip: noRecording }, async (t) => {
    const path = await recordRuntime(t, options, [process.execPath, ...flags, fixture("hot.js")], how);
    assertShare((await upload(t, path)).stacks, options.includes("-g") ? /innerSum [^;]*$/ : IN_SCRIPT);
  });

test("a server that may not read this host names the file that it lacks", { skip: noRecording }, async (t) => {
  const path = await recordRuntime(t, CHAINS, [process.execPath, "--perf-basic-prof", fixture("hot.js")]);
  const { server, id, stacks } = await upload(t, path, ["--host-symbols", "no"]);
  assertShare(stacks, /;\[perf-\d+\.map\]$/);
  const { modules } = await server.api(`profiles/${id}`);
  assert.ok(modules.some((module) => /^\/tmp\/perf-\d+\.map$/.test(module.path) && !module.symbols));
});

const java = await needs("a JDK of version 16 or later", "java", "-XX:+UnlockDiagnosticVMOptions", "-XX:-DumpPerfMapAtExit", "-m", "jdk.compiler/com.sun.tools.javac.Main", "-version");
for (const [name, options] of Object.entries({ "call chains": CHAINS, "DWARF stacks": DUMPS }))
  test(`the JVM's ${name} are named by its map`, java, async (t) => {
    const classes = temporaryFolder();
    await outputOf("javac", ["-d", classes, fixture("Hot.java")]);
    const flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer"];
    const path = await recordRuntime(t, options, ["java", ...flags, "-cp", classes, "Hot"]);
    assertShare((await upload(t, path)).stacks, /;int Hot\.innerSum\(int\)$/);
  });

const python = await needs("Python 3.13 or later", PYTHON, "-c", "import sys; assert sys.version_info >= (3, 13)");
for (const option of ["perf", "perf_jit"])
  test(`python -X ${option} names a parent and its child`, python, async (t) => {
    const path = await recordRuntime(t, [...DUMPS, ...MONOTONIC], [PYTHON, "-X", option, fixture("hot.py")]);
    const { stacks } = await upload(t, path);
    assertShare(stacks, /py::main:.*py::in_parent:.*py::inner_sum:/);
    assertShare(stacks, /py::main:.*py::in_child:.*py::inner_sum:/);
  });

const x86 = { skip: noRecording || (process.arch !== "x64" && "its code is for x86-64") };
test("stacks pass through Python's trampolines that keep no frame pointer", x86, async (t) => {
  const program = join(temporaryFolder(), "app");
  await outputOf("gcc", ["-O1", "-fomit-frame-pointer", "-o", program, fixture("trampolines.c")]);
  const { stacks } = await upload(t, await recordRuntime(t, DUMPS, [program]));
  assertShare(stacks, /^app;_start;.*;main;py::outer;_PyEval_EvalFrameDefault;py::inner;_PyEval_EvalFrameDefault$/, 0.8);
});

test("Ruby's YJIT is named by its map", await needs("Ruby 3.3 with YJIT", RUBY, "-e", "exit RubyVM::YJIT.respond_to?(:enable)"), async (t) => {
  const path = await recordRuntime(t, DUMPS, [RUBY, "--yjit-perf", fixture("hot.rb")]);
  assertShare((await upload(t, path)).stacks, /;main;.*inner_sum@.*hot\.rb/);
});

const go = await needs("Go", "go", "version");
for (const [name, flags] of Object.entries({ "with DWARF": "", "without DWARF": "-w", "without symbols": "-s -w" }))
  test(`the stacks of a Go program ${name} reach their root`, go, async (t) => {
    const program = join(temporaryFolder(), "hot");
    const env = { ...process.env, CGO_ENABLED: "0" };
    await outputOf("go", ["build", `-ldflags=${flags}`, "-o", program, fixture("hot.go")], { env });
    const { stacks } = await upload(t, await record([...DUMPS, "-F", "997"], [program]));
    assertShare(stacks, /^hot;runtime\.goexit[^;]*;runtime\.main;main\.main;main\.outerLoop;main\.innerSum$/);
    assert.ok(share(stacks, /\[truncated\]|\[unknown\]/) < 0.02, Object.keys(stacks).join("\n"));
    assertShare((await upload(t, await record(CHAINS, [program]))).stacks, /^hot;runtime\.goexit.*main\.innerSum$/);
  });

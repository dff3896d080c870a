// `stackyard record` and `diff` with real runtimes under real perf.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { client, linkedIds } from "../support/client.js";
import { assertSome, whyNoRecording } from "../support/live.js";
import { ROOT, run, start, temporaryFolder, until } from "../support/process.js";
import { startBareServer } from "../support/symbols.js";

const skip = await whyNoRecording();
const fixture = (name) => join(ROOT, "tests/api/fixtures/runtimes", name);
const PYTHON = join(process.env.RUNTIMES ?? "", "python3");
const PATH = `${dirname(process.execPath)}:${process.env.PATH}`;

async function needs(what, ...probe) {
  const { status } = await run(probe[0], probe.slice(1)).catch(() => ({}));
  return { skip: skip || (status !== 0 && `needs ${what}`) };
}

const python = await needs("Python 3.13 or later", PYTHON, "-c", "import sys; assert sys.version_info >= (3, 13)");
const mayUnshare = (await run("unshare", ["-m", "mount", "-t", "tmpfs", "none", "/tmp"]).catch(() => ({}))).status === 0;
const npm = await needs("npm", "npm", "--version");
const classes = temporaryFolder();
const java = await needs("a JDK of version 16 or later", "javac", "--release", "16", "-d", classes, fixture("Hot.java"), fixture("Endless.java"));

// One for all the tests, so that each runtime's large program is sent once. It cannot read this machine.
const server = await startBareServer(null);
after(() => server.stop());

/** Records in a folder of its own. */
async function record(t, words, { env, cwd = temporaryFolder() } = {}) {
  const { status, stdout, stderr } = await client(server.url, ["record", "-F", "299", ...words], { env: { PATH, ...env }, cwd });
  assert.equal(status, 0, stderr);
  const profile = await server.api(`profiles/${linkedIds(stdout)}`);
  const maps = [...new Set(profile.threads.map(({ pid }) => `/tmp/perf-${pid}.map`))].filter(existsSync);
  t.after(() => maps.forEach((path) => rmSync(path, { force: true })));
  return { profile, stderr, maps, stacks: await server.stacks({ profile: profile.id }), files: readdirSync(cwd) };
}

function script(text, folder = temporaryFolder()) {
  writeFileSync(join(folder, "start"), text, { mode: 0o755 });
  return join(folder, "start");
}

/** Starts a program that prints "ready", and gives its pid. */
async function running(t, program, ...words) {
  const { child, output, done } = start(program, words, { env: { PATH }, cwd: temporaryFolder() });
  t.after(async () => {
    child.kill("SIGKILL");
    await done;
    rmSync(`/tmp/perf-${child.pid}.map`, { force: true });
  });
  await until("the program to start", () => output.stdout.includes("ready"));
  return { pid: String(child.pid), output };
}

const IN_JAVASCRIPT = /node::Start;.*innerSum [^;]*hot\.js/;
const ENDLESS_JAVASCRIPT = 'function spin() { for (let i = 0; i < 1e6; i++); } console.log("ready"); for (;;) spin();';

test("Node.js is named, keeps the user's options, and leaves no file", { skip }, async (t) => {
  const words = ["--", "node", "-r", fixture("hot.js"), "-p", "`title ${process.title}`"];
  const { profile, stacks, stderr, files, maps } = await record(t, words, { env: { NODE_OPTIONS: "--title=secret" } });
  assertSome(stacks, /innerSum [^;]*hot\.js/);
  assert.match(stderr, /^title secret$/m);
  assert.doesNotMatch(profile.command, /secret/);
  assert.deepEqual([profile.name, files, maps], ["node.perf.data", [], []]);
});

test("Node.js is named behind npm", npm, async (t) => {
  const cwd = temporaryFolder();
  copyFileSync(fixture("hot.js"), join(cwd, "hot.js"));
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ scripts: { hot: "node hot.js" } }));
  const { stacks, files } = await record(t, ["--", "npm", "--offline", "--no-update-notifier", "run", "hot"], { cwd });
  assertSome(stacks, IN_JAVASCRIPT);
  assert.deepEqual(files, ["hot.js", "package.json"]);
});

test("a recording that is kept keeps its perf map", { skip }, async (t) => {
  const { maps } = await record(t, ["-o", "kept.data", "--", "node", fixture("hot.js")]);
  assert.equal(maps.length, 1);
});

test("only the logs that a perf map causes are removed", { skip }, async (t) => {
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, "api"));
  const start = "v8-version,13\\nnew,CodeRange,0x1,0\\n";
  const line = `printf '${start}' >api/isolate-0x1-7-v8.log; printf '${start}tick,0x1\\n' >api/isolate-0x1-8-v8.log; node ${fixture("hot.js")}`;
  await record(t, ["--", "sh", "-c", line], { cwd });
  assert.deepEqual(readdirSync(join(cwd, "api")), ["isolate-0x1-8-v8.log"]);
});

test("a JVM is named with its callers, and prints nothing more", java, async (t) => {
  const { profile, stacks, stderr, files, maps } = await record(t, ["--", "nice", "java", "-cp", classes, "Hot"]);
  assertSome(stacks, /JavaMain;.*;int Hot\.innerSum\(int\)$/);
  assert.doesNotMatch(stderr, /Picked up/);
  assert.match(profile.command, / -g /);
  assert.deepEqual([profile.name, files, maps], ["java.perf.data", [], []]);
});

test("a JVM is named behind a script, even one that it outlives", java, async (t) => {
  const cwd = temporaryFolder();
  const text = `#!/bin/sh\nJAVA=java\n"$JAVA" -cp ${classes} Endless >out 2>&1 &\necho $! >pid\nuntil grep -q ready out; do sleep 0.1; done; sleep 0.5\n`;
  t.after(() => run("sh", ["-c", 'kill -KILL "$(cat pid)"'], { cwd }));
  const { stacks } = await record(t, ["--", script(text)], { cwd });
  assertSome(stacks, /JavaMain;.*;int Endless\.innerSum\(int\)$/);
});

test("Python is named behind a shebang line", python, async (t) => {
  const text = `#!/usr/bin/env -S ${PYTHON} -B\nimport runpy\nrunpy.run_path("${fixture("hot.py")}")\n`;
  const { stacks, files, maps } = await record(t, ["--", script(text)]);
  assertSome(stacks, /py::main:.*py::in_parent:.*py::inner_sum:/);
  assertSome(stacks, /py::main:.*py::in_child:.*py::inner_sum:/);
  assert.deepEqual([files, maps], [[], []]);
});

test("a Python program that recurses deeply still works", python, async (t) => {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "deep.py"), "import sys\nsys.setrecursionlimit(10**6)\nf = lambda n: n and f(n - 1)\nfor _ in range(50): f(50000)\n");
  const { stderr } = await record(t, ["--", PYTHON, "deep.py"], { cwd });
  assert.match(stderr, /raises its recursion limit.*py-spy record/);
});

test("a running JVM is named through jcmd, and the profile after it", java, async (t) => {
  const { pid, output } = await running(t, "java", "-XX:+PreserveFramePointer", "-cp", classes, "Endless");
  const { profile, stacks, stderr } = await record(t, ["-p", pid, "--", "sleep", "0.5"]);
  assertSome(stacks, /JavaMain;.*;int Endless\.innerSum\(int\)$/);
  assert.equal(profile.name, "java.perf.data");
  assert.doesNotMatch(stderr, /Restart/);
  assert.equal(output.stdout, `ready ${pid}\n`);
});

test("a running JVM without frame pointers is told of JFR", java, async (t) => {
  const { pid } = await running(t, "java", "-cp", classes, "Endless");
  const { stacks, stderr } = await record(t, [`--pid=${pid}`, "--", "sleep", "0.5"]);
  assertSome(stacks, /Endless\.(innerSum|main)/);
  assert.match(stderr, new RegExp(`Restart it with -XX:\\+PreserveFramePointer.*jcmd ${pid} JFR.start`));
});

test("a JVM that takes no commands gets no signal", java, async (t) => {
  const { pid, output } = await running(t, "java", "-XX:+DisableAttachMechanism", "-XX:-UsePerfData", "-cp", classes, "Endless");
  assert.match((await record(t, [`-p${pid}`, "--", "sleep", "0.3"])).stderr, /does not take commands from jcmd/);
  assert.equal(output.stdout, `ready ${pid}\n`);
});

test("a running Node.js without a perf map is told how to restart", { skip }, async (t) => {
  const { pid } = await running(t, "node", "-e", ENDLESS_JAVASCRIPT);
  const { profile, stderr } = await record(t, ["-p", pid, "--", "sleep", "0.3"]);
  assert.match(stderr, /Restart it with NODE_OPTIONS='--perf-basic-prof/);
  assert.equal(profile.name, "node.perf.data");
});

test("a process with a /tmp of its own is named", { skip: skip || (!mayUnshare && "may not mount") }, async (t) => {
  const line = 'mount -t tmpfs none /tmp && cd /tmp && exec node --perf-basic-prof -e "$0"';
  const { pid } = await running(t, "unshare", "-m", "sh", "-c", line, ENDLESS_JAVASCRIPT);
  const { stacks, stderr, maps } = await record(t, ["-p", pid, "--", "sleep", "0.5"]);
  assertSome(stacks, /\[eval\]/);
  assert.doesNotMatch(stderr, /Restart/);
  assert.deepEqual(maps, []);
});

test("a running Python without a perf map is told of py-spy", python, async (t) => {
  const { pid } = await running(t, PYTHON, "-uc", "print('ready')\nwhile True: pass");
  const { stderr } = await record(t, ["-p", pid, "--", "sleep", "0.3"]);
  assert.match(stderr, new RegExp(`PYTHONPERFSUPPORT=1.*py-spy record .* -p ${pid}`));
});

// Which files `stackyard push` sends beside a recording.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";

import { client, linkedIds, refuse, startRelay } from "../support/client.js";
import { assertSome, compileBusy, record, roomyBuffer, whyNoKernelNames, whyNoRecording } from "../support/live.js";
import { PerfWriter } from "../support/perf-writer.js";
import { outputOf, temporaryFolder } from "../support/process.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { startServer } from "../support/server.js";
import { tarOf } from "../support/symbols.js";
import { saved } from "../support/uploads.js";

const skip = await whyNoRecording();
const noKernel = skip || (await whyNoKernelNames());
const busy = skip || (await compileBusy("busy", ["-g", "-fomit-frame-pointer"]));
const DWARF = ["-e", "cpu-clock:u", "--user-callchains", "--call-graph", "dwarf"];
const NOTES = "/sys/kernel/notes";
const NAMED = { "app;main;parse": 3 };
const recordingOfApp = (program) => saved(recordingOfProgram(program, { "main;parse": 3 }));

/** A server that cannot see this host's files, behind a relay. */
async function startRemote(t, { args = ["--host-symbols", "no"], intercept } = {}) {
  const server = await startServer(t, { args });
  const relay = await startRelay(t, server, intercept);
  const push = async (words, options) => {
    relay.seen.length = 0;
    const result = await client(relay.url, ["push", ...words], options);
    const [profile] = linkedIds(result.stdout);
    assert.equal((await server.api(`profiles/${profile}`)).state, "ready");
    return { ...result, profile, stacks: await server.stacks({ profile, inline: 0 }), sent: relay.puts().slice(1).filter(({ url }) => !url.pathname.endsWith("/hold")) };
  };
  return { server, push };
}

const isArchive = (url) => url.pathname === "/api/v1/profiles" && !url.search;
const attachedPaths = (sent) => sent.map(({ url }) => url.searchParams.get("path")).filter(Boolean);

test("a program is sent once", async (t) => {
  const { push } = await startRemote(t);
  const recording = recordingOfApp(await compileProgram(["parse"]));
  for (const requests of [1, 0]) {
    const { status, stderr, stacks, sent } = await push([recording]);
    assert.deepEqual([status, stderr, stacks, sent.length], [0, "", NAMED, requests]);
  }
});

test("nothing is sent to a server that finds the files itself", async (t) => {
  const { push } = await startRemote(t, { args: [] });
  const { stacks, sent } = await push([recordingOfApp(await compileProgram(["parse"]))]);
  assert.deepEqual([stacks, sent], [NAMED, []]);
});

test("a program that was rebuilt is not sent, and the warning remains", async (t) => {
  const { push } = await startRemote(t);
  const program = await compileProgram(["parse"]);
  const recording = recordingOfApp(program);
  await compileProgram(["impostor"], program.path);
  const { status, stderr, stacks, sent } = await push([recording]);
  assert.deepEqual([status, stacks, sent], [0, { "app;[app];[app]": 3 }, []]);
  assert.match(stderr, /\[missing-symbols\]/);
});

test("a program that has moved is found in perf's cache or a --symbol-path", async (t) => {
  const program = await compileProgram(["parse"]);
  const recording = recordingOfApp(program);
  const [HOME, folder] = [temporaryFolder(), temporaryFolder()];
  const cached = join(HOME, ".debug/.build-id", program.buildId.slice(0, 2), program.buildId.slice(2), "elf");
  mkdirSync(dirname(cached), { recursive: true });
  copyFileSync(program.path, cached);
  renameSync(program.path, join(folder, "app"));
  assert.deepEqual((await (await startRemote(t)).push([recording], { env: { HOME } })).stacks, NAMED);
  assert.deepEqual((await (await startRemote(t)).push([recording, "--symbol-path", folder])).stacks, NAMED);
});

test("a server with the stripped program gets the full one, or its debug file", async (t) => {
  for (const separate of [false, true]) {
    const { server, push } = await startRemote(t);
    const program = await compileProgram(["parse"]);
    const stripped = separate ? program.path : join(temporaryFolder(), "app");
    await outputOf("objcopy", ["--only-keep-debug", program.path, `${program.path}.debug`]);
    await outputOf("objcopy", ["--strip-all", program.path, stripped]);
    await server.upload(readFileSync(stripped));
    assert.deepEqual((await push([recordingOfApp(program)])).stacks, NAMED);
  }
});

test("a program given by itself goes to the symbol store", async (t) => {
  const { server } = await startRemote(t);
  const program = await compileProgram(["parse"]);
  const { status, stdout, stderr } = await client(server.url, ["push", program.path]);
  assert.deepEqual([status, stdout], [0, ""]);
  assert.match(stderr, /symbol store/);
  await server.upload(readFileSync(recordingOfApp(program)));
  assert.deepEqual(await server.stacks(), NAMED);
});

test("if symbols are refused, the link is still printed and the status is 1", async (t) => {
  const intercept = ({ url }, response) => isArchive(url) && !refuse(response, 507, "no room");
  const { push } = await startRemote(t, { intercept });
  const { status, stderr, stacks } = await push([recordingOfApp(await compileProgram(["parse"]))]);
  assert.deepEqual([status, stacks], [1, { "app;[app];[app]": 3 }]);
  assert.match(stderr, /1 symbol file was not sent: no room[^]*\[missing-symbols\]/);
});

test("after a 503 the archive of symbols is packed again from its start", async (t) => {
  let refusals = 1;
  const intercept = ({ url }, response) => isArchive(url) && refusals-- && !refuse(response, 503, "busy");
  const { push } = await startRemote(t, { intercept });
  const { status, stacks, sent } = await push([recordingOfApp(await compileProgram(["parse"]))]);
  assert.deepEqual([status, stacks, sent.length], [0, NAMED, 2]);
});

test("--sources sends sampled files under its folder, and follows no link out of it", async (t) => {
  const { push } = await startRemote(t);
  const program = await compileProgram(["parse"]);
  const recording = recordingOfApp(program);
  const [source] = /\/\S+\/app\.c/.exec(await outputOf("readelf", ["--debug-dump=info", program.path]));
  const folder = dirname(source);
  writeFileSync(join(folder, "unsampled.c"), "int secret;\n");
  const inside = await push([recording, "--sources", folder]);
  assert.deepEqual([inside.status, attachedPaths(inside.sent)], [0, [source]]);
  assert.deepEqual(gunzipSync(inside.sent.at(-1).body), readFileSync(source));

  const lookalike = folder.slice(0, -1);
  mkdirSync(lookalike);
  assert.deepEqual((await push([recording, "--sources", lookalike])).sent, []);
  rmSync(source);
  symlinkSync(saved("private\n"), source);
  const linked = await push([recording, "--sources", folder]);
  assert.deepEqual(linked.sent, []);
  assert.match(linked.stderr, /no sampled source file lies under/);
});

test("files that the recording does not identify are named by build-id, not sent again", { skip }, async (t) => {
  const { push } = await startRemote(t);
  const recording = await record([...DWARF, "--no-buildid", "--no-buildid-mmap"], [busy, "templates"]);
  assertSome((await push([recording])).stacks, /^busy;_start;.*main;.*fill;spin$/);
  const { status, stacks, sent } = await push([recording]);
  assert.equal(status, 0);
  assertSome(stacks, /^busy;_start;.*main;.*fill;spin$/);
  assert.ok(attachedPaths(sent).includes(busy));
  assert.deepEqual(sent.filter(({ body }) => body.length), []);
});

test("a program without any build-id is attached, and so is its linked debug file", { skip }, async (t) => {
  const { push } = await startRemote(t);
  const program = await compileBusy("anonymous", ["-g", "-Wl,--build-id=none"]);
  await outputOf("objcopy", ["--only-keep-debug", program, `${program}.debug`]);
  await outputOf("objcopy", ["--strip-all", `--add-gnu-debuglink=${program}.debug`, program]);
  const { status, stacks } = await push([await record(DWARF, [program, "templates"])]);
  assert.equal(status, 0);
  assertSome(stacks, /^anonymous;_start;.*main;.*fill;spin$/);
});

test("of two programs that ran from one path, only the one still there is named", { skip }, async (t) => {
  const { push } = await startRemote(t);
  const [first, second] = [join(temporaryFolder(), "twin"), join(temporaryFolder(), "twin")];
  for (const copy of [first, second]) copyFileSync(busy, copy);
  const script = '"$0" library; mv "$1" "$0"; "$0" templates';
  const options = [...DWARF, "--no-buildid", "--no-buildid-mmap", ...(await roomyBuffer())];
  const { status, stacks } = await push([await record(options, ["sh", "-c", script, first, second])]);
  assert.equal(status, 0);
  assertSome(stacks, /^twin;_start;.*main;.*fill;spin$/);
  assertSome(stacks, /^twin;.*\[twin\]/);
  assert.doesNotMatch(Object.keys(stacks).join("\n"), /call_library/);
});

test("a --threads folder goes as one tar", { skip }, async (t) => {
  const { push } = await startRemote(t);
  const { status, stacks } = await push([await record([...DWARF, "--threads"], [busy, "templates"])]);
  assert.equal(status, 0);
  assertSome(stacks, /^busy;_start;.*main;.*fill;spin$/);
});

test("the vdso is sent", { skip }, async (t) => {
  const { push } = await startRemote(t);
  const { stacks } = await push([await record([...DWARF, "--buildid-mmap"], [busy, "vdso"])]);
  assertSome(stacks, /^busy;_start;.*;read_clock;.*;(\[vdso\]|__(vdso|kernel)_clock_gettime)$/);
});

test("kallsyms is sent", { skip: noKernel }, async (t) => {
  const { push } = await startRemote(t);
  const { stacks } = await push([await record(["-e", "cpu-clock", "-g"], [busy, "kernel"])]);
  assertSome(stacks, /sys_getrandom/);
});

/** A recording of this kernel in its function `schedule`, and perhaps in a module; null if that is hidden. */
function kernelRecording({ withModule = false } = {}) {
  const kallsyms = readFileSync("/proc/kallsyms", "utf8");
  const [text, schedule] = ["_text", "schedule"].map((name) => BigInt(`0x${new RegExp(`^(\\w+) T ${name}$`, "m").exec(kallsyms)?.[1] ?? 0}`));
  const note = /\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0(.{20})/s.exec(existsSync(NOTES) ? readFileSync(NOTES, "latin1") : ""); // eslint-disable-line no-control-regex
  if (!text || !schedule || !note) return null;
  const buildId = Buffer.from(note[1], "latin1").toString("hex");
  const writer = new PerfWriter().comm(7, "app").mmap({ pid: -1, path: "[kernel.kallsyms]_text", address: text, size: 1 << 26, offset: text, buildId });
  writer.sample({ pid: 7, kernel: [schedule + 1n] });
  const address = text + (1n << 27n);
  if (withModule) writer.mmap({ pid: -1, path: "[made_up]", address, size: 4096 }).sample({ pid: 7, kernel: [address + 1n] });
  return { buildId, path: saved(writer.file()) };
}
const hiddenKernel = !kernelRecording() && "this kernel's addresses or build-id are hidden";

test("a kernel's kallsyms is sent once", { skip: hiddenKernel }, async (t) => {
  const { push } = await startRemote(t);
  for (const requests of [1, 0]) {
    const { status, stacks, sent } = await push([kernelRecording().path]);
    assert.deepEqual([status, stacks, sent.length], [0, { "app;schedule": 1 }, requests]);
  }
});

test("beside another boot's kallsyms, this one is attached only for modules", { skip: hiddenKernel }, async (t) => {
  const { server, push } = await startRemote(t);
  const { buildId, path } = kernelRecording();
  await server.upload(await tarOf({ [`[kernel.kallsyms]/${buildId}/kallsyms`]: Buffer.from("ffffffff92000000 T _text\n") }));
  assert.deepEqual((await push([path])).sent, []);
  const { stacks, sent } = await push([kernelRecording({ withModule: true }).path]);
  assert.deepEqual([stacks["app;schedule"], attachedPaths(sent)], [1, ["/proc/kallsyms"]]);
});

test("however many files are sent, the profile is refreshed once", async (t) => {
  const { server, push } = await startRemote(t);
  const program = await compileProgram(["parse"]);
  const [source] = /\/\S+\/app\.c/.exec(await outputOf("readelf", ["--debug-dump=info", program.path]));
  writeFileSync(source, randomBytes(8 << 20)); // slow enough to send that a refresh could end meanwhile
  const { stacks, sent } = await push([recordingOfApp(program), "--sources", dirname(source)]);
  await server.stop();
  assert.deepEqual([stacks, sent.length, server.log.match(/refreshed \/p\//g).length], [NAMED, 2, 1]);
});

test("a JIT map is sent", { skip }, async (t) => {
  const { push } = await startRemote(t);
  const script = "function hot(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; } for (let i = 0; i < 300; i++) hot(1e6);";
  const logs = [`--logfile=${join(temporaryFolder(), "log")}`, "--no-logfile-per-isolate"];
  const command = [process.execPath, "--perf-basic-prof", ...logs, "-e", script];
  const { stacks, sent } = await push([await record(["-e", "cpu-clock:u"], command)]);
  const maps = attachedPaths(sent).filter((path) => /^\/tmp\/perf-\d+\.map$/.test(path));
  maps.forEach((path) => rmSync(path));
  assert.equal(maps.length, 1);
  assertSome(stacks, /\bhot\b/);
});

// Real perf's recordings, on a server that has none of their files.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { compileBusy, perfScript, record, USER_CLOCK, whyNoKernelNames, whyNoRecording } from "../support/live.js";
import { outputOf, temporaryFolder, until } from "../support/process.js";
import { attached, runFix, settled, startBareServer } from "../support/symbols.js";
import { curl, holdUpload } from "../support/uploads.js";

const skip = await whyNoRecording();
const noKernel = skip || (await whyNoKernelNames());
const program = skip || (await compileBusy("lean", ["-fomit-frame-pointer"]));
const DWARF = [...USER_CLOCK, "--call-graph", "dwarf,4096", "--buildid-mmap"];
const WHOLE = /^lean;_start;.*main(;shapes::Grid<int>::fill){3};spin$/m;
const stackLines = async (server) => Object.keys(await server.stacks({ inline: 0 })).join("\n");

test("the fixes of cut-stacks unwind a DWARF recording late, one module at a time", { skip }, async (t) => {
  const server = await startBareServer(t);
  let profile = await server.upload(readFileSync(await record(DWARF, [program, "templates"])));
  const { events } = profile;
  const fixes = [];
  // A few samples may fall in the vdso, whose fix is `push`.
  const isCurable = ({ code, fix }) => code === "cut-stacks" && fix.startsWith("curl");
  for (let cut; (cut = profile.warnings.find(isCurable)); ) {
    assert.ok(!fixes.includes(cut.fix), `${cut.fix} did not help`);
    fixes.push(cut.fix);
    await runFix(cut.fix);
    profile = await settled(server, profile.id);
  }
  assert.match(fixes.join("\n"), /lean.*\n.*libc/);
  assert.deepEqual(profile.events, events);
  assert.match(await stackLines(server), WHOLE);
});

test("a file that arrives while its recording is still uploading is not missed", { skip }, async (t) => {
  const server = await startBareServer(t);
  const path = await record([...DWARF, "-m", "32"], [program, "templates", "templates"], { pipe: true });
  const { length } = await perfScript(path);
  const upload = await holdUpload(server, "held", readFileSync(path));
  await until("the decoder to have missed the file", async () => (await server.api("uploads")).uploads[0].samples === length);
  assert.deepEqual((await server.upload(readFileSync(program))).refreshing, []);
  upload.body.end();
  const profile = await settled(server, (await upload.reply).json.id);
  assert.equal(profile.modules.find((module) => module.path === program).symbols, "store");
  assert.match(await stackLines(server), /main(;shapes::Grid<int>::fill){3};spin$/m);
  await until("the refresh to be logged", () => server.log.includes(`refreshed /p/${profile.id}`));
});

test("`perf archive` supplies the program, kallsyms and the vdso", { skip: noKernel }, async (t) => {
  const cwd = temporaryFolder();
  const options = { cwd, env: { PATH: process.env.PATH, HOME: temporaryFolder() } };
  await outputOf("perf", ["record", "-e", "cpu-clock", "-F", "997", "-g", program, "kernel", "vdso", "templates"], options);
  await outputOf("perf", ["archive"], options).catch(() => {});
  if (!existsSync(`${cwd}/perf.data.tar.bz2`)) return t.skip("this perf was packaged without `perf archive`");
  const server = await startBareServer(t);
  const { id } = (await curl(["-T", `${cwd}/perf.data`, `${server.url}/`])).json;
  const { json } = await curl(["-T", `${cwd}/perf.data.tar.bz2`, `${server.url}/`]);
  assert.deepEqual(json.refreshing, [id]);
  const stored = json.symbols.map(({ kind, name }) => `${kind} ${name}`);
  for (const file of ["executable lean", "executable [vdso]", "kallsyms [kernel.kallsyms]"])
    assert.ok(stored.includes(file), `${file} is not in ${stored}`);
  const { files } = await settled(server, id);
  assert.ok(files.some(({ path, origin }) => path === "[vdso]" && origin === "store"));
  assert.match(await stackLines(server), /;spin$/m);
  assert.match(await stackLines(server), /sys_getrandom/);
});

for (const path of ["/proc/kallsyms", "[kernel.kallsyms]"])
  test(`kallsyms attached as ${path} names the kernel`, { skip: noKernel }, async (t) => {
    const server = await startBareServer(t);
    const { id, warnings } = await server.upload(readFileSync(await record(["-e", "cpu-clock:k", "-g", "--kernel-callchains"], [program, "kernel"])));
    if (path === "/proc/kallsyms") await runFix(warnings[0].fix.replace(/^sudo /, ""));
    else await attached(server, id, path, readFileSync("/proc/kallsyms"));
    const profile = await settled(server, id);
    assert.equal(profile.modules[0].symbols, "attachment-unverified");
    assert.match(await stackLines(server), /sys_getrandom/);
  });

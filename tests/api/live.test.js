// Recordings made now by real perf, checked against `perf script`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertSome, compileBusy, perfScript, record, roomyBuffer, USER_CLOCK, whyNoKernelNames, whyNoRecording } from "../support/live.js";
import { parseFolded, startServer } from "../support/server.js";
import { summed } from "../support/slices.js";

const skip = await whyNoRecording();
const noKernel = skip || (await whyNoKernelNames());
const withPointers = skip || (await compileBusy("busy", ["-fno-omit-frame-pointer"]));
const withoutPointers = skip || (await compileBusy("lean", ["-fomit-frame-pointer"]));
const DWARF = [...USER_CLOCK, "--call-graph", "dwarf"];
const OWN_FUNCTION = /^(main|spin|shapes::.*|on_signal|interrupted|in_child|read_clock|enter_kernel|touch_pages)$/;

// Library functions have aliases, between which perf chooses differently from release to release.
const ownFrames = ([comm, ...names]) => [comm, ...names.filter((name) => OWN_FUNCTION.test(name))].join(";");

/** Uploads a recording and checks each event's counts, weights and stacks against perf's. */
async function uploadAndCompare(t, path, { compareStacks = true } = {}) {
  const server = await startServer(t);
  const profile = await server.upload(readFileSync(path));
  const script = await perfScript(path);
  assert.equal(profile.events.reduce((sum, { samples }) => sum + samples, 0), script.length);
  for (const event of profile.events) {
    const samples = script.filter((sample) => sample.event === event.recorded_name);
    assert.equal(event.samples, samples.length);
    assert.equal(event.weight, samples.reduce((sum, { period }) => sum + period, 0));
    if (!compareStacks) continue;
    const folded = parseFolded(await server.api("export", { event: event.name, inline: 0 }));
    assert.deepEqual(
      summed(Object.entries(folded).map(([stack, weight]) => [ownFrames(stack.split(";")), weight])),
      summed(samples.map(({ comm, frames, period }) => [ownFrames([comm, ...frames.map(({ name }) => name)]), period])),
    );
  }
  return { server, profile, script, stacks: await server.stacks({ event: profile.events[0].name }) };
}

for (const [how, options, pipe] of [
  ["a file", [], false],
  ["a pipe", [], true],
  ["a compressed file", ["-z"], false],
  ["a file without build-ids", ["--no-buildid"], false],
]) {
  test(`frame pointers and C++ names in ${how}`, { skip }, async (t) => {
    const path = await record([...USER_CLOCK, "-g", ...options], [withPointers, "templates"], { pipe });
    const { stacks } = await uploadAndCompare(t, path);
    assertSome(stacks, /^busy;.*main(;shapes::Grid<int>::fill){3};spin$/);
  });

  test(`DWARF stacks in ${how}`, { skip }, async (t) => {
    const path = await record([...DWARF, ...options], [withoutPointers, "templates"], { pipe });
    const { stacks } = await uploadAndCompare(t, path);
    assertSome(stacks, /^lean;_start;.*main(;shapes::Grid<int>::fill){3};spin$/);
  });
}

test("a pipe from an overwritten buffer is read, which perf cannot do", { skip }, async (t) => {
  const path = await record([...USER_CLOCK, "-g", "--overwrite"], [withPointers, "templates"], { pipe: true });
  const server = await startServer(t);
  await server.upload(readFileSync(path));
  assertSome(await server.stacks({ event: "cpu-clock" }), /^busy;.*main;.*fill;spin$/);
});

test("DWARF stacks pass through a signal handler", { skip }, async (t) => {
  const { stacks } = await uploadAndCompare(t, await record(DWARF, [withoutPointers, "signal"]));
  assertSome(stacks, /^lean;_start;.*;main;interrupted;.*;on_signal;spin$/);
});

test("DWARF stacks start in a PLT", { skip }, async (t) => {
  const everyFault = ["-e", "page-faults/period=1/u", "--user-callchains", "--call-graph", "dwarf", ...(await roomyBuffer())];
  const path = await record(everyFault, [withoutPointers, "plt"]);
  // perf names a PLT entry after the function before it in some releases.
  const { stacks } = await uploadAndCompare(t, path, { compareStacks: false });
  assertSome(stacks, /^lean;_start;.*;main;fault_in_plt;(strlen@plt|\[lean\])$/);
});

test("a forked child keeps its parent's mappings and takes its own name", { skip }, async (t) => {
  const path = await record([...USER_CLOCK, "-g"], [withPointers, "fork", "templates"]);
  const { stacks } = await uploadAndCompare(t, path);
  assertSome(stacks, /^child;.*main;in_child;spin$/);
  assertSome(stacks, /^busy;.*fill;spin$/);
});

test("several events keep their own samples", { skip }, async (t) => {
  const path = await record([...USER_CLOCK, "-e", "page-faults:u", "-g"], [withPointers, "pages", "templates"]);
  const { profile } = await uploadAndCompare(t, path);
  assert.deepEqual(profile.events.map(({ name, samples }) => [name, samples > 0]), [["cpu-clock", true], ["page-faults", true]]);
});

test("the vdso is unwound through", { skip }, async (t) => {
  const path = await record(DWARF, [withoutPointers, "vdso"]);
  const { server, script, stacks } = await uploadAndCompare(t, path, { compareStacks: false });
  const inVdso = script.filter(({ frames }) => frames.at(-1)?.module === "[vdso]").length;
  const { rows } = await server.api("top", { by: "module" });
  assert.equal(rows.find(({ name }) => name === "[vdso]").samples, inVdso);
  // A vdso exports only its entry points, so a sample further in has the module's name.
  assertSome(stacks, /^lean;_start;.*;read_clock;.*;(\[vdso\]|__(vdso|kernel)_clock_gettime)$/);
});

test("kernel frames are named, leafward of user frames", { skip: noKernel }, async (t) => {
  const path = await record(["-e", "cpu-clock", "-g"], [withPointers, "kernel"]);
  const { server, script, stacks } = await uploadAndCompare(t, path);
  const { rows } = await server.api("top", { by: "module" });
  const inKernel = script.filter(({ frames }) => frames.at(-1).module === "[kernel.kallsyms]");
  assert.equal(rows.find(({ name }) => name === "[kernel.kallsyms]").samples, inKernel.length);
  assertSome(stacks, /^busy;.*main;.*sys_getrandom/);
});

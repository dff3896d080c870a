// Records a fixture program with real perf, and reads what `perf script` makes of it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { outputOf, ROOT, run, temporaryFolder } from "./process.js";
import { probeArguments } from "./skips.js";

/**
 * Except for root, all of a user's recordings share one allowance of locked memory, so the files
 * that record take turns. The lock is an abstract socket, which is released when the process ends.
 */
async function takeTurn() {
  const lock = () => once(createServer().listen(`\0stackyard-tests-perf-${process.getuid()}`).unref(), "listening");
  const retry = (error) => (error.code === "EADDRINUSE" ? sleep(100, false) : Promise.reject(error));
  while (!(await lock().catch(retry)));
}
if (process.getuid() !== 0) await takeTurn();

// Stack dumps hold the environment, and perf's settings and cache live in HOME.
const env = { PATH: process.env.PATH, HOME: temporaryFolder() };
const folder = temporaryFolder();

/** Some kernels refuse call chains to ordinary users unless only user frames are asked for. */
export const USER_CLOCK = ["-e", "cpu-clock:u", "--user-callchains"];

/** Why perf may not record stacks with these options here, or false if it may. */
export async function whyNoRecording(options = USER_CLOCK) {
  const args = probeArguments(options, folder);
  const { status, stderr } = await run("perf", args, { env }).catch(({ message }) => ({ stderr: message }));
  return status !== 0 && `perf may not record ${options.join(" ")}: ${stderr.trim().split("\n", 2).join(" ")}`;
}

/** Why kernel names cannot be tested here, or false. */
export async function whyNoKernelNames() {
  const hidden = /^0+ T _text$/m.test(readFileSync("/proc/kallsyms", "utf8"));
  return hidden ? "kernel addresses are hidden" : whyNoRecording(["-e", "cpu-clock:k"]);
}

/**
 * Options for a recording that must lose no record while perf waits for a CPU or the disk. Its usual
 * buffer holds only 60 stack dumps, and how much more may be locked depends on the user.
 */
export async function roomyBuffer() {
  for (const size of ["8M", "2M"])
    if (!(await whyNoRecording([...USER_CLOCK, "-m", size]))) return ["-m", size];
  return [];
}

export async function compileBusy(name, flags) {
  const path = join(folder, name);
  const source = join(ROOT, "tests/api/fixtures/busy.cc");
  const always = ["-O1", "-fno-optimize-sibling-calls", "-fno-builtin", "-Wl,--build-id"];
  await outputOf("g++", [...always, ...flags, "-o", path, source]);
  return path;
}

/** Returns the path of a new recording of `command`. */
export async function record(options, command, { pipe = false } = {}) {
  const path = join(temporaryFolder(), "perf.data");
  const words = ["record", "-F", "997", ...options, "-o", pipe ? "-" : path, "--", ...command];
  if (pipe) await outputOf("sh", ["-c", 'perf "$@" >"$0"', path, ...words], { env });
  else await outputOf("perf", words, { env });
  return path;
}

/** Asserts that one of these folded stacks matches. */
export function assertSome(stacks, pattern) {
  assert.ok(Object.keys(stacks).some((stack) => pattern.test(stack)), `no ${pattern} in\n${Object.keys(stacks).join("\n")}`);
}

/** Every sample as `{comm, period, event, frames: [{name, module}]}`, root first. */
export async function perfScript(path) {
  const fields = ["-F", "comm,period,event,ip,sym,dso", "--no-inline"];
  const text = await outputOf("perf", ["script", "-i", path, ...fields], { env });
  return text.trim().split("\n\n").map((sample) => {
    const [head, ...lines] = sample.trim().split("\n");
    const [, comm, period, event] = /^(.*?) +(\d+) +(\S+):/.exec(head);
    const frames = lines.reverse().map((line) => {
      const [, name, module] = /^\s*\w+ (.*) \((.*)\)$/.exec(line);
      return { name, module: basename(module) };
    });
    return { comm, period: Number(period), event, frames };
  });
}

// Running programs, temporary folders and waiting, for every kind of test.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const STACKYARD = resolve(ROOT, process.env.STACKYARD ?? "build/stackyard");
/** Sanitizers cannot start under a memory limit, so tests of limits use this build. */
export const PLAIN_STACKYARD = resolve(ROOT, process.env.PLAIN_STACKYARD ?? "build/stackyard");

const scratch = mkdtempSync(join(tmpdir(), "stackyard-test-"));
const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

/** A new folder, removed when the test file ends. */
export function temporaryFolder() {
  return mkdtempSync(join(scratch, "f"));
}

/** A folder in memory, if that has 4 GiB free. */
export function roomyMemoryFolder() {
  const { bavail, bsize } = statfsSync("/dev/shm");
  return bavail * bsize >= 2 ** 32 ? "/dev/shm" : undefined;
}

/** Starts a program. `output` grows as it writes; `done` adds its `status` and `signal`. */
export function start(program, args, { moreEnv, ...options } = {}) {
  const env = { ...process.env, G_SLICE: "always-malloc", no_proxy: "*", ...moreEnv };
  const child = spawn(program, args, { env, ...options });
  running.add(child);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"])
    child[stream]?.setEncoding("utf8").on("data", (text) => (output[stream] += text));
  child.stdin?.on("error", () => {}); // a program may exit without reading its input
  const done = new Promise((finish, fail) => {
    child.on("error", fail);
    child.on("close", (status, signal) => {
      running.delete(child);
      finish({ ...output, status, signal });
    });
  });
  return { child, output, done };
}

/** Runs a program to its end, feeding it `input`: `{status, signal, stdout, stderr}`. */
export function run(program, args, { input, ...options } = {}) {
  const { child, done } = start(program, args, options);
  child.stdin?.end(input);
  return done;
}

/** Runs a program that must succeed, and returns its standard output. */
export async function outputOf(program, args, options) {
  const { status, stdout, stderr } = await run(program, args, options);
  assert.equal(status, 0, `${program} ${args.join(" ")}\n${stderr}`);
  return stdout;
}

/** The ids of a process's children, or of those with this `name`. */
export function childrenOf(pid, name) {
  const isChild = (status) => status.includes(`\nPPid:\t${pid}\n`) && (!name || status.startsWith(`Name:\t${name}\n`));
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry) && isChild(statusOf(entry)))
    .map(Number);
}

function statusOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/status`, "utf8");
  } catch {
    return ""; // it ended meanwhile
  }
}

/** Polls until `probe` gives something truthy. The deadline only ends a test that would hang. */
export async function until(what, probe) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(15)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`gave up waiting for ${what}`);
}

// `stackyard record --off-cpu` with real perf, on programs that sleep, deadlock and compete.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { client, clientEnvironment, linkedIds, NO_SERVER } from "../support/client.js";
import { fixture } from "../support/elf.js";
import { whyNoKernelNames, whyNoRecording } from "../support/live.js";
import { outputOf, STACKYARD, start, temporaryFolder, until } from "../support/process.js";
import { startBareServer } from "../support/symbols.js";

const skip = (await whyNoRecording()) || (await whyNoKernelNames());
const bare = { env: clientEnvironment(NO_SERVER) };

async function profileOf(server, { status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  const profile = await server.api(`profiles/${linkedIds(stdout)}`);
  const { rows } = await server.api("top", { profile: profile.id, event: "off-cpu", by: "name", limit: 0 });
  const seconds = Object.fromEntries(rows.map(({ name, total }) => [name, total / 1e9]));
  return { ...profile, seconds, codes: profile.warnings.map(({ code }) => code) };
}

/** Records process `pid` until a second after `meanwhile` has been done. */
async function recordProcess(server, pid, meanwhile, options = []) {
  const env = clientEnvironment(server.url, { TMPDIR: temporaryFolder() });
  const timer = ["sh", "-c", "echo has-begun; read -r _; exec sleep 1"];
  const { child, output, done } = start(STACKYARD, ["record", "--off-cpu", ...options, "-p", `${pid}`, "--", ...timer], { env });
  await until("perf to record", () => output.stderr.includes("has-begun"));
  await meanwhile();
  child.stdin.end("\n");
  const profile = await profileOf(server, await done);
  assert.deepEqual(readdirSync(env.TMPDIR), []);
  return profile;
}

test("a sleep's profile lasts as long as the sleep", { skip }, async (t) => {
  const server = await startBareServer(t);
  const { duration, codes } = await profileOf(server, await client(server.url, ["record", "--off-cpu", "--", "sleep", "0.3"]));
  assert.ok(duration >= 0.3, `${duration}`);
  assert.ok(!codes.includes("incomplete-waits"), `${codes}`);
});

test("a deadlock's waits last until perf stops, also if it began before perf did", { skip }, async (t) => {
  const server = await startBareServer(t);
  const program = join(temporaryFolder(), "deadlock");
  await outputOf("gcc", ["-O0", "-pthread", "-Wl,--build-id", "-o", program, fixture("deadlock.c")]);
  const { child } = start(program, [], bare);
  t.after(() => child.kill());
  const states = () => readdirSync(`/proc/${child.pid}/task`).map((tid) => readFileSync(`/proc/${child.pid}/task/${tid}/stat`, "utf8").split(" ")[2]).join("");

  const kept = join(temporaryFolder(), "perf.data");
  const during = await recordProcess(server, child.pid, () => {
    child.stdin.write("x");
    return until("the deadlock", () => states() === "SS");
  }, ["-o", kept]);
  // The last record is a second before the end.
  for (const name of ["forwards", "backwards"]) assert.ok(during.seconds[name] > 0.1, JSON.stringify(during.seconds));
  assert.ok(!during.codes.includes("incomplete-waits"), `${during.codes}`);
  assert.match(await outputOf("perf", ["script", "-i", kept, "-F", "comm"], bare), /deadlock/);

  const after = await recordProcess(server, child.pid, () => {});
  assert.ok(after.duration > 0.1, `${after.duration}`);
  assert.deepEqual(Object.keys(after.seconds), ["[no stack]"]);
  assert.ok(Math.abs(after.seconds["[no stack]"] - 2 * after.duration) < 1e-6);
  assert.deepEqual(after.codes, ["no-call-stacks"]);
});

test("each piece of --switch-output holds its part of a wait", { skip }, async (t) => {
  const server = await startBareServer(t);
  const target = start("cat", [], bare);
  t.after(() => target.child.stdin.end());
  target.child.stdin.write("x");
  await until("cat to be waiting", () => target.output.stdout && / S /.test(readFileSync(`/proc/${target.child.pid}/stat`, "utf8")));
  // perf ignores a switch that is due before it is ready, so this asks until there is a piece.
  const timer = ["sh", "-c", 'for _ in $(seq 60); do sleep 0.5; kill -USR2 $PPID; sleep 0.5; find "$TMPDIR" -name "*.data.2*" | grep -q . && break; done; sleep 0.5'];
  const { stdout, stderr } = await client(server.url, ["record", "--off-cpu", "--switch-output=signal", "-p", `${target.child.pid}`, "--", ...timer]);
  const ids = linkedIds(stdout);
  assert.ok(ids.length > 1, stdout + stderr);
  for (const profile of ids) assert.deepEqual(Object.keys(await server.stacks({ profile, event: "off-cpu" })), ["cat;[no stack]"]);
});

test("a process that exits ends its recording early, and that is no failure", { skip }, async (t) => {
  const server = await startBareServer(t);
  const target = start("sh", ["-c", "read -r _; sleep 0.1"], bare);
  const timer = ["sh", "-c", "echo has-begun; exec sleep 600"];
  const { output, done } = start(STACKYARD, ["record", "--off-cpu", "-p", `${target.child.pid}`, "--", ...timer], { env: clientEnvironment(server.url) });
  await until("perf to record", () => output.stderr.includes("has-begun"));
  target.child.stdin.end();
  const { status, stderr } = await done;
  assert.doesNotMatch(stderr, /ended by a signal/);
  assert.equal(status, 0, stderr);
});

test("programs that compete for one CPU are preempted", { skip }, async (t) => {
  const server = await startBareServer(t);
  const [, cpu] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
  const spin = "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done";
  const command = ["taskset", "-c", cpu, "sh", "-c", `(${spin}) & ${spin}; wait`];
  const { seconds } = await profileOf(server, await client(server.url, ["record", "--off-cpu", "-g", "--", ...command]));
  assert.ok(seconds["[preempted]"] > 0, JSON.stringify(seconds));
});

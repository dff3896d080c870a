// What Node.js, py-spy and rbspy really write, against sums that the test takes from the same JSON.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { outputOf, run, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";

/** `make test` names the folders of what it got from conda-forge. */
const [PYTHON, RUBY] = ["python3", "ruby"].map((name) => join(process.env.RUNTIMES ?? "", name));
const [PY_SPY, RBSPY] = ["py-spy", "rbspy"].map((name) => join(process.env.PROFILERS ?? "", name));

let server;
before(async () => (server = await startServer(null)));
after(() => server.stop());

async function needs(...programs) {
  for (const program of programs)
    if ((await run(program, ["--version"]).catch(() => ({}))).status !== 0) return { skip: `needs ${program}` };
  return {};
}

/** Runs the command on a script, and uploads the file `out` that it leaves. */
async function profileOf([program, ...args], name, script) {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, name), script);
  await outputOf(program, [...args, name], { cwd, env: { PATH: process.env.PATH, HOME: cwd } });
  const bytes = readFileSync(join(cwd, "out"));
  return { file: JSON.parse(bytes), profile: await server.upload(bytes) };
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const rowsOf = async ({ id }, more) => (await server.api("top", { profile: id, limit: 1000, ...more })).rows;
const sumOver = (rows, pattern, column) => sum(rows.filter(({ name }) => pattern.test(name)).map((row) => row[column]));
const timelineSum = async ({ id }) => sum((await server.api("timeline", { profile: id })).weights);

test("Node.js's CPU profile keeps its samples, lines and times", async () => {
  const script = `function spin() {
    let total = 0;
    for (let i = 0; i < 1e8; i++) total = (total * 31 + i) | 0;
    return total;
  }
  setTimeout(() => spin(), 20);`;
  const { file, profile } = await profileOf([process.execPath, "--cpu-prof", "--cpu-prof-name=out"], "app.js", script);
  const nodes = file.nodes.filter(({ callFrame }) => callFrame.functionName === "spin");
  const count = file.samples.filter((id) => nodes.some((node) => node.id === id)).length;
  assert.ok(count > 0);
  assert.equal(sumOver(await rowsOf(profile), /^JS:spin \/.*\/app\.js:1:14$/, "samples"), count);
  assert.ok(sumOver(await rowsOf(profile, { by: "line" }), /app\.js:3$/, "samples") > count / 2);

  let time = file.startTime;
  const times = file.timeDeltas.map((delta) => (time += delta));
  const [{ name, unit, samples, weight }] = profile.events;
  assert.deepEqual([name, unit, samples], ["wall", "nanoseconds", file.samples.length]);
  assert.equal(weight, 1000 * (Math.max(file.endTime, ...times) - Math.min(...times)));
  assert.equal(await timelineSum(profile), weight);
});

test("Node.js's heap profile keeps its sizes", async () => {
  const script = "function fill() { return Array.from({ length: 2e5 }, (_, i) => ({ i })); } globalThis.kept = fill();";
  const { file, profile } = await profileOf([process.execPath, "--heap-prof", "--heap-prof-name=out"], "app.js", script);
  const size = (node) => node.selfSize + sum(node.children.map(size));
  const inFill = (node) => (node.callFrame.functionName === "fill" ? size(node) : sum(node.children.map(inFill)));
  assert.deepEqual(profile.events.map((e) => [e.name, e.unit, e.weight]), [["inuse_space", "bytes", size(file.head)]]);
  assert.ok(inFill(file.head) > 0);
  assert.equal(sumOver(await rowsOf(profile), /^(JS:)?fill( |$)/, "total"), inFill(file.head));
});

/** The nanoseconds of the samples whose stacks have a frame of this name. */
function timeUnder({ profiles, shared }, name) {
  const has = (stack) => stack.some((index) => shared.frames[index].name === name);
  const time = sum(profiles.flatMap((p) => p.weights.filter((_, i) => has(p.samples[i]))).map((s) => Math.round(s * 1e9)));
  assert.ok(time > 0);
  return time;
}

test("py-spy's speedscope file keeps its threads and weights", await needs(PY_SPY, PYTHON), async () => {
  const script = `import threading, time
def spin():
    while time.thread_time() < 0.3: pass
threading.Thread(target=spin, name="worker").start()
`;
  // py-spy fails now and then at reaping its child, after it has written the file.
  const command = ["sh", "-c", '"$@"; test -s out', "sh", PY_SPY, "record", "-f", "speedscope", "-o", "out", "--", PYTHON];
  const { file, profile } = await profileOf(command, "app.py", script);
  assert.equal(profile.events[0].samples, sum(file.profiles.map(({ samples }) => samples.length)));
  assert.equal(sumOver(await rowsOf(profile, { comm: "worker" }), /^spin \(.*app\.py\)$/, "total"), timeUnder(file, "spin"));
});

test("rbspy's speedscope file keeps its weights and times", await needs(RBSPY, RUBY), async () => {
  const command = [RBSPY, "record", "--silent", "--format", "speedscope", "--file", "out", "--raw-file", "raw", "--", RUBY];
  const { file, profile } = await profileOf(command, "app.rb", "def nap = sleep(0.5)\nnap\n");
  assert.equal(sumOver(await rowsOf(profile), /^Object#nap \(.*app\.rb\)$/, "total"), timeUnder(file, "Object#nap"));
  assert.equal(await timelineSum(profile), profile.events[0].weight);
});

test("a long profile waits in the worker's scratch files", async () => {
  const samples = Array.from({ length: 150_000 }, (_, i) => [i % 2]);
  const profiles = [{ unit: "none", samples, weights: samples.map(([frame]) => frame + 1) }];
  const { id } = await server.upload(JSON.stringify({ profiles, shared: { frames: [{ name: "a" }, { name: "b" }] } }));
  assert.deepEqual(await server.stacks({ profile: id }), { a: 75_000, b: 150_000 });
});

test("a speedscope export keeps its event, unit, samples, threads and names through two uploads", async () => {
  const script = {
    shared: { frames: [{ name: "get", file: "/srv/shop/views.py", line: 3 }] },
    profiles: [{ name: "pool", unit: "seconds", samples: [[0], [0]], weights: [0.5, 0.25] }],
  };
  const recording = recordingOf({ cycles: { "main;a": 5, main: 2 } }, { period: 7 });
  for (const input of [JSON.stringify(script), recording, "main;a 3\n"]) {
    const describe = async ({ id, events: [{ name, unit, samples, weight }] }) =>
      [name, unit, samples, weight, await server.stacks({ profile: id }), await server.stacks({ profile: id, value: "weight" })];
    let profile = await server.upload(input);
    const expected = await describe(profile);
    for (let round = 0; round < 2; round++) {
      profile = await server.upload((await server.get("export", { profile: profile.id, format: "speedscope" })).bytes);
      assert.deepEqual(await describe(profile), expected);
    }
  }
});

// Heap profiles from the real jemalloc, against its own jeprof.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { client, linkedIds } from "../support/client.js";
import { outputOf, ROOT, STACKYARD, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";
import { attached, startBareServer, tarOf, warningCodes } from "../support/symbols.js";

const skip = spawnSync("jeprof", ["--version"]).status !== 0 && "needs jeprof, from libjemalloc-dev";
const SOURCE = join(ROOT, "tests/api/fixtures/jemalloc_user.cc");

async function compile(...options) {
  const program = join(temporaryFolder(), "app");
  await outputOf("g++", ["-g", "-O1", "-pthread", "-o", program, SOURCE, ...options]);
  return program;
}

async function record(settings = "", ...options) {
  const [program, cwd] = [await compile(...options), temporaryFolder()];
  const preload = options.length ? {} : { LD_PRELOAD: "libjemalloc.so.2" };
  await outputOf(program, [], { cwd, env: { ...preload, MALLOC_CONF: `prof:true,prof_final:true,lg_prof_sample:17${settings}` } });
  const dump = join(cwd, readdirSync(cwd)[0]);
  return { program, dump, tar: await tarOf({ "app.heap": readFileSync(dump), app: readFileSync(program) }) };
}

async function top(server, column, parameters) {
  const { rows } = await server.api("top", parameters);
  return Object.fromEntries(rows.map((row) => [row.name, row[column]]));
}

test("every event has jeprof's totals", { skip }, async (t) => {
  const [{ program, dump, tar }, server] = [await record(",prof_accum:true"), await startBareServer(t)];
  const profile = await server.upload(tar);
  assert.deepEqual([profile.format, profile.default_event, profile.events.length], ["jemalloc", "inuse_space", 4]);
  for (const { name: event, weight } of profile.events) {
    const report = await outputOf("jeprof", ["--text", "--show_bytes", "--nodefraction=0", `--${event}`, program, dump]);
    const total = Number(/^Total: (\d+)/m.exec(report)[1]); // jeprof rounds down
    assert.ok(weight === total || weight === total + 1, `${event}: ${weight}, not ${total}`);
    const totals = await top(server, "total", { event });
    for (const name of ["keep_large", "keep_small", ...(event.startsWith("alloc") ? ["churn"] : [])]) {
      const expected = Number(new RegExp(`(\\d+) +\\S+% ${name}$`, "m").exec(report)[1]);
      assert.ok(Math.abs(totals[name] - expected) <= 2, `${event} of ${name}: ${totals[name]}, not ${expected}`);
    }
  }
  const ofWorker = Object.keys(await server.stacks()).filter((stack) => stack.startsWith("worker one;"));
  for (const leaf of ["keep_large", "keep_small"]) assert.ok(ofWorker.some((stack) => stack.endsWith(`;work;${leaf}`)), leaf);
});

test("the frames of a static jemalloc are left out too", { skip }, async (t) => {
  const [{ tar }, server] = [await record("", "-l:libjemalloc_pic.a"), await startBareServer(t)];
  const { events } = await server.upload(tar);
  assert.deepEqual(events.map(({ name }) => name).sort(), ["inuse_objects", "inuse_space"]);
  const own = await top(server, "self");
  assert.ok(own.keep_large + own.keep_small > 0.99 * events.find(({ name }) => name === "inuse_space").weight, JSON.stringify(own));
});

test("a dump alone is named by the build that is attached, unless that is another", { skip }, async (t) => {
  const [{ program, dump }, server] = [await record(), await startServer(t)];
  const { id, warnings } = await server.upload(readFileSync(dump));
  assert.match(warnings[0].message, /samples are in app \(no build-id\)/);
  const other = await attached(server, id, program, readFileSync(await compile("-DPADDING")));
  assert.deepEqual(warningCodes(other), ["wrong-file", "missing-symbols"]);
  assert.deepEqual(Object.keys(await top(server, "total")).filter((name) => !name.startsWith("[")), []);
  assert.deepEqual((await attached(server, id, program, readFileSync(program))).warnings, []);
  assert.ok((await top(server, "self")).keep_large > 100 << 20);
});

test("push and convert use this host's files, unless they changed after the dump", { skip }, async (t) => {
  const [{ program, dump }, server] = [await record(), await startBareServer(t)];
  const [profile] = linkedIds((await client(server.url, ["push", dump])).stdout);
  assert.ok(Object.keys(await server.stacks({ profile })).some((stack) => stack.endsWith(";main;keep_large")));
  assert.match(await outputOf(STACKYARD, ["convert", dump]), /;main;keep_large \d+$/m);

  const earlier = Date.now() / 1000 - 60;
  utimesSync(dump, earlier, earlier);
  writeFileSync(program, readFileSync(program));
  assert.doesNotMatch(await outputOf(STACKYARD, ["convert", dump]), /keep_large/);
});

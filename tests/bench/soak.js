// Many clients at once, for long: nothing may fail, be lost or leak. Usage: [SCALE=1] node soak.js
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { recordingOf } from "../support/perf-writer.js";
import { ROOT, until } from "../support/process.js";
import { startTeamServer } from "../support/server.js";
import { median, scale } from "./measure.js";

const CLIENTS = 32;
const OPERATIONS = Math.round(10_000 * scale);
const SAMPLE = readFileSync(join(ROOT, "examples/sample.tar.gz"));

const server = await startTeamServer(null);
server.token = await server.tokenFor("write");
/** What has been acknowledged and not deleted: `{id, weight, digest}`. */
const kept = [];
const deleted = [];
const outcomes = {};
const queryTimes = [];
const digestOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

function stacksOf(count) {
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`main;part${i % 7};step${below(5000)}`, 1 + below(9)]));
}
const folded = () => Buffer.from(Object.entries(stacksOf(200)).map((line) => `${line.join(" ")}\n`).join(""));

async function upload(body, chunked = false) {
  const opened = server.open("PUT", `/?service=s${below(100)}`);
  if (chunked) opened.body.write(body.subarray(0, 100));
  opened.body.end(body.subarray(chunked ? 100 : 0));
  const reply = await opened.reply;
  if (reply.status === 201) kept.push({ id: reply.json.id, weight: reply.json.events[0].weight, digest: digestOf(body) });
  return reply;
}

async function query(route, parameters) {
  const began = performance.now();
  const reply = await server.get(route, parameters);
  queryTimes.push(performance.now() - began);
  return reply;
}

/** Only the doomed are deleted, so that a 404 would be a fault. */
const anyProfile = () => kept[below(kept.length)].id;
const doomed = [];

async function uploadToDelete() {
  const reply = await server.request("PUT", "/", { body: folded() });
  if (reply.status === 201) doomed.push(reply.json.id);
  return reply;
}

async function deleteOne() {
  if (!doomed.length) return uploadToDelete();
  deleted.push(doomed.shift());
  return server.request("DELETE", `/api/v1/profiles/${deleted.at(-1)}`);
}

async function breakOff() {
  const { body } = server.open("PUT", "/", { "Content-Length": 1e6 });
  await new Promise((done) => body.write(folded(), done));
  body.destroy();
  return { status: "broken off" };
}

/** Each with the status that it should get. */
const MIX = [
  [201, () => upload(folded())],
  [201, () => upload(gzipSync(folded()), true)],
  [201, () => upload(recordingOf(stacksOf(100)))],
  [201, () => upload(recordingOf(stacksOf(100), { pipe: true }), true)],
  [201, () => upload(SAMPLE)],
  [201, uploadToDelete],
  [422, () => upload(Buffer.from("not a profile\n"))],
  ["broken off", breakOff],
  [[201, 204], deleteOne],
  [200, () => server.request("PATCH", `/api/v1/profiles/${anyProfile()}`, { body: '{"note": "seen"}' })],
  [200, () => query("profiles", { limit: 50 })],
  [200, () => query("top", { profile: anyProfile() })],
  [200, () => query("top", { match: `service=s${below(100)}` })],
  [200, () => query("flame", { profile: anyProfile(), search: "step" })],
  [200, () => query("timeline", { profile: anyProfile() })],
  [200, () => query("export", { profile: anyProfile(), format: "pprof" })],
  [200, () => query("trend", { match: `service=s${below(100)}`, name: "main" })],
  [200, () => query(`profiles/${anyProfile()}/original`)],
];

async function runClients(count, operate) {
  let left = count;
  const work = async () => {
    while (left > 0) await operate(--left);
  };
  await Promise.all(Array.from({ length: CLIENTS }, work));
}

async function operate() {
  const [expected, operation] = MIX[below(MIX.length)];
  const { status, text } = await operation();
  outcomes[status] = (outcomes[status] ?? 0) + 1;
  assert.ok([expected, 503].flat().includes(status), `${operation} got ${status}: ${text}`);
}

async function measureResources(done) {
  await until("uploads to end", async () => !(await server.api("uploads")).uploads.length);
  const [, kilobytes] = /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"));
  const count = (what) => readdirSync(`/proc/${server.pid}/${what}`).length;
  const reading = { heap: kilobytes / 1024, descriptors: count("fd") };
  console.log(`| ${done} | ${reading.heap.toFixed(1)} | ${reading.descriptors} | ${count("task")} |`);
  return reading;
}

try {
  await upload(folded());
  const began = performance.now();
  console.log("| Operations | Heap (MiB) | Descriptors | Threads |\n|--:|--:|--:|--:|");
  const readings = [];
  for (let tenth = 1; tenth <= 10; tenth++) {
    await runClients(OPERATIONS / 10, operate);
    readings.push(await measureResources((tenth * OPERATIONS) / 10));
  }
  const seconds = (performance.now() - began) / 1000;
  await runClients(kept.length, async (i) => {
    const { id, weight, digest } = kept[i];
    assert.equal((await server.api("top", { profile: id, limit: 1 })).weight, weight, id);
    assert.equal(digestOf((await server.get(`profiles/${id}/original`)).bytes), digest, id);
  });
  const [, stored] = /^stackyard_profiles (\d+)/m.exec((await server.request("GET", "/metrics")).text);
  assert.equal(Number(stored), kept.length + doomed.length, "nothing else was stored");
  const slow = queryTimes.sort((a, b) => a - b)[Math.floor(0.99 * queryTimes.length)];
  console.log(`\n${CLIENTS} clients, ${seconds.toFixed(0)} s. Outcomes: ${JSON.stringify(outcomes)}.`);
  console.log(`${kept.length} profiles came back whole, with their originals; ${deleted.length} were deleted.`);
  console.log(`Queries took ${median(queryTimes).toFixed(0)} ms at the median, and 99% under ${slow.toFixed(0)} ms.`);
  // Caches fill at first, and SQLite keeps a descriptor for each reader that it has had at once.
  const [halfway, last] = [readings[4], readings[9]];
  assert.ok(last.heap < 1.2 * halfway.heap, "the heap is still growing");
  assert.ok(last.descriptors < halfway.descriptors + CLIENTS, "descriptors are leaking");
} finally {
  await server.stop();
}

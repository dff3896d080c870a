import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { pprofOf } from "../support/pprof-writer.js";
import { PLAIN_STACKYARD, until } from "../support/process.js";
import { ask, DAY, push, T0 } from "../support/series.js";
import { assertRefused, bearer, startServer, startTeamServer, withQuery } from "../support/server.js";
import { forkServerOf, holdUpload, workersOf } from "../support/uploads.js";

const WORK = { "main;work": 3 };
const pathOf = (parameters) => withQuery("/api/v1/series", { service: "app", _time: T0, _duration: "10s", ...parameters });
const tryPush = (server, body, parameters, headers) => server.request("PUT", pathOf(parameters), { body, headers });

/** A sound push is taken, and it is all that the range holds. */
async function assertUnharmed(server) {
  await push(server, {}, T0, WORK);
  assert.equal((await ask(server, "top", T0, T0 + 60)).weight, 3);
}

/** Folded text that keeps a worker busy for a good while, and is small when compressed. */
const longText = (megabytes) => Buffer.concat(Array(megabytes).fill(gzipSync("a;b;c 1\n".repeat(1 << 17))));

/** Begins a push, and stops its worker. */
async function stallPush(server, parameters, headers) {
  const known = workersOf(server);
  const reply = tryPush(server, longText(250), parameters, headers);
  const worker = await until("a worker", () => workersOf(server).find((pid) => !known.includes(pid)));
  process.kill(worker, "SIGSTOP");
  return { reply, worker };
}

test("a body past --max-push is refused before it is sent, or as soon as it is too long", async (t) => {
  const server = await startServer(t, { args: ["--max-push", "1K"] });
  const announced = server.open("PUT", pathOf(), { "Content-Length": 1025, Expect: "100-continue" });
  announced.body.flushHeaders();
  assertRefused(await announced.reply, 413, /larger than 1\.0.KiB \(--max-push\)/);
  announced.body.destroy();
  const chunked = server.open("PUT", pathOf());
  chunked.body.write("a;b 123\n".repeat(129));
  chunked.body.end();
  assertRefused(await chunked.reply, 413, /--max-push/);
  await assertUnharmed(server);
  await server.upload("a;b 123\n".repeat(129));
});

test("a body expands to four times --max-push and no more", async (t) => {
  const server = await startServer(t, { args: ["--max-push", "1K"] });
  assertRefused(await tryPush(server, gzipSync("a;b 123\n".repeat(513))), 413, /expands to more than 4\.0.KiB \(4 times --max-push\)/);
  await assertUnharmed(server);
  assert.equal((await tryPush(server, gzipSync("a;b 123\n".repeat(512)))).status, 201);
});

test("a body counts once, whether it waited in memory or on the disk", async (t) => {
  const server = await startServer(t);
  const body = pprofOf(WORK);
  assert.equal((await tryPush(server, body)).json.repeated, false);
  // Without the header, a short push stays in the socket until its last chunk has come.
  const chunked = server.open("PUT", pathOf(), { Expect: "100-continue" });
  chunked.body.write(body);
  const incoming = join(server.data, "incoming");
  const isSpool = (name) => statSync(join(incoming, name), { throwIfNoEntry: false })?.size === body.length;
  await until("a spool", () => readdirSync(incoming).some(isSpool));
  chunked.body.end();
  assert.equal((await chunked.reply).json.repeated, true);
});

test("a decode past --push-memory fails alone", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD, args: ["--push-memory", "24M"] });
  const text = Array.from({ length: 300_000 }, (_, i) => `main;f${i} 1\n`).join("");
  assertRefused(await tryPush(server, text), 413, /more than 24\.0.MiB of memory \(--push-memory\)/);
  await assertUnharmed(server);
});

test("a decode past --push-time fails alone", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD, args: ["--push-time", "3s"] });
  const { reply } = await stallPush(server);
  assertRefused(await reply, 413, /more than 3 s \(--push-time\)/);
  await assertUnharmed(server);
});

test("the time in which the server stands still does not count towards --push-time", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD, args: ["--push-time", "6s"] });
  const { reply, worker } = await stallPush(server);
  process.kill(server.pid, "SIGSTOP");
  await sleep(6100);
  process.kill(server.pid, "SIGCONT");
  await server.request("GET", "/healthz");
  const outcome = await Promise.race([reply, sleep(200, { status: "still decoding" })]);
  assert.equal(outcome.status, "still decoding", outcome.text);
  process.kill(worker, "SIGKILL");
  assertRefused(await reply, 422, /crashed/);
});

test("neither an upload nor another sender's slow pushes hold a push up", async (t) => {
  const server = await startTeamServer(t, { args: ["--workers", "1", "--push-time", "10min"] });
  const slow = bearer(await server.tokenFor("push"));
  const upload = await holdUpload(server, "stuck");
  const [uploading] = workersOf(server);
  process.kill(uploading, "SIGSTOP");
  upload.body.end();
  const stalled = [await stallPush(server, { pod: "a" }, slow), await stallPush(server, { pod: "b" }, slow)];
  const queued = [1, 2, 3].map((pod) => tryPush(server, pprofOf(WORK), { pod, _time: T0 + 60 }, slow));
  await assertUnharmed(server);
  for (const { worker } of stalled) process.kill(worker, "SIGKILL");
  process.kill(uploading, "SIGCONT");
  for (const { reply } of stalled) assertRefused(await reply, 422, /crashed/);
  for (const reply of [...queued, upload.reply]) assert.equal((await reply).status, 201);
});

test("more pushes at once than there may be uploads all wait their turn", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD });
  await push(server, {}, T0, WORK);
  const forkServer = forkServerOf(server);
  process.kill(forkServer, "SIGSTOP");
  const agents = Array.from({ length: 400 }, (_, pod) => server.open("PUT", pathOf({ pod })));
  await Promise.all(agents.map(({ body }) => new Promise((resolve) => body.end(pprofOf(WORK), resolve))));
  process.kill(forkServer, "SIGCONT");
  for (const { reply } of agents) assert.equal((await reply).status, 201);
  assert.equal((await ask(server, "top", T0, T0 + 60)).weight, 3 * 401);
});

test("a sender past --max-push-rate is told to wait, and no other is", async (t) => {
  const server = await startTeamServer(t, { args: ["--max-push-rate", "1"] });
  const eager = bearer(await server.tokenFor("push"));
  const send = () => tryPush(server, pprofOf(WORK), { _time: T0 + 60 }, eager);
  const replies = await Promise.all(Array.from({ length: 60 }, send));
  const refused = replies.filter(({ status }) => status !== 201);
  assert.ok(refused.length > 0 && refused.length <= 50, `${refused.length} were refused`);
  for (const reply of refused) {
    assertRefused(reply, 429, /--max-push-rate/);
    assert.equal(reply.headers["retry-after"], "5");
  }
  await assertUnharmed(server);
  await until("the sender to be admitted again", async () => (await send()).status === 201);
});

test("new series past --max-service-series or --max-series are refused, and known ones go on", async (t) => {
  const server = await startServer(t, { args: ["--max-service-series", "2", "--max-series", "3"] });
  for (const pod of ["a", "b"]) await push(server, { pod }, T0, WORK);
  assertRefused(await tryPush(server, pprofOf(WORK), { pod: "c" }), 429, /"app" has had 2 series.*--max-service-series/);
  await push(server, { service: "other" }, T0, WORK);
  assertRefused(await tryPush(server, pprofOf(WORK), { service: "third" }), 429, /3 series.*--max-series/);
  await push(server, { pod: "a" }, T0 + 10, WORK);
  assert.equal((await ask(server, "top", T0, T0 + 60)).weight, 12);
});

test("a push of more than 10,000 slices is refused", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD });
  const samples = Array(10_001).fill({ rawProfile: pprofOf(WORK).toString("base64") });
  const body = JSON.stringify({ series: [{ labels: [{ name: "service_name", value: "app" }], samples }] });
  const reply = await server.request("POST", "/push.v1.PusherService/Push", { body, headers: { "Content-Type": "application/json" } });
  assert.match(reply.json.message, /more than 10000 profiles/);
  assert.deepEqual((await server.api("series")).series, []);
});

test("a slice that starts more than a day from now is refused", async (t) => {
  const server = await startServer(t);
  const now = Math.floor(Date.now() / 1000);
  assertRefused(await tryPush(server, pprofOf(WORK), { _time: now + 2 * DAY }), 400, /in the future; check the sender's clock/);
  await push(server, {}, now + DAY / 2, WORK);
});

test("a slice whose tags could not all be kept is refused", async (t) => {
  const server = await startServer(t);
  const tagged = (count) => pprofOf([["main", 1, Object.fromEntries(Array.from({ length: count }, (_, i) => [`key${i}`, "value"]))]]);
  assertRefused(await tryPush(server, tagged(65)), 413, /more than 64 tags/);
  await assertUnharmed(server);
  assert.equal((await tryPush(server, tagged(64))).status, 201);
});

test("a weight that would overflow a range's sum is refused", async (t) => {
  const server = await startServer(t);
  assertRefused(await tryPush(server, `main;work ${2n ** 63n - 1n}\n`), 413, /over 2\^56/);
  assertRefused(await tryPush(server, `main;work ${2n ** 52n}\n`, { _event: "inuse_space" }), 413, /over 2\^51/);
  await assertUnharmed(server);
});

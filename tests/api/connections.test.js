import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/process.js";
import { startServer } from "../support/server.js";
import { assertNothingStored, holdUpload, LONG_PIPE, untilIdle } from "../support/uploads.js";

async function assertKeptAsTruncated(server) {
  const { profiles } = await server.api("profiles");
  assert.equal(profiles.length, 1);
  assert.equal(profiles[0].events[0].samples, 2000);
  assert.deepEqual(profiles[0].warnings.map((warning) => warning.code), ["truncated"]);
  assert.deepEqual((await server.get(`profiles/${profiles[0].id}/original`)).bytes, LONG_PIPE);
}

test("a sized body that breaks off is discarded", async (t) => {
  const server = await startServer(t);
  const { body } = await holdUpload(server, "sized", LONG_PIPE, { "Content-Length": LONG_PIPE.length + 1 });
  body.destroy();
  await assertNothingStored(server);
});

test("a chunked body that breaks off is kept as far as it came", async (t) => {
  const server = await startServer(t);
  (await holdUpload(server, "pipe")).body.destroy();
  await untilIdle(server);
  await assertKeptAsTruncated(server);
});

test("a pipe that breaks inside a count loses that record", async (t) => {
  const server = await startServer(t);
  (await holdUpload(server, "pipe", Buffer.from(`${"main;a 5\n".repeat(40_000)}main;b 12`))).body.destroy();
  await untilIdle(server);
  const [profile] = (await server.api("profiles")).profiles;
  assert.equal(profile.events[0].samples, 200_000);
  assert.equal(profile.warnings.length, 1);
  assert.match(profile.warnings[0].message, /the connection broke/);
});

test("a complete body is stored though its sender has left", async (t) => {
  const server = await startServer(t);
  const { body } = await holdUpload(server, "left", LONG_PIPE.subarray(0, -1), { "Content-Length": LONG_PIPE.length });
  body.end(LONG_PIPE.subarray(-1), () => body.destroy());
  await untilIdle(server);
  const [profile] = (await server.api("profiles")).profiles;
  assert.deepEqual([profile.events[0].samples, profile.warnings], [2000, []]);
});

test("shutdown lets an upload finish", async (t) => {
  const server = await startServer(t);
  const { body, reply } = await holdUpload(server, "pipe");
  const stopped = server.stop("SIGINT");
  await until("the server to begin stopping", () => server.log.includes("stopping"));
  body.end();
  const { status, json } = await reply;
  assert.deepEqual([status, json.warnings], [201, []]);
  await stopped;
});

test("shutdown keeps a pipe that is still in flight", async (t) => {
  const server = await startServer(t);
  await holdUpload(server, "pipe");
  await server.stop();
  await assertKeptAsTruncated(await startServer(t, { data: server.data }));
});

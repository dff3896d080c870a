// Clients that stall or crowd the server.
import assert from "node:assert/strict";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { assertRefused, startServer } from "../support/server.js";
import { LONG_PIPE, untilIdle } from "../support/uploads.js";

/** Pauses the server until the kernel has all of `bytes`, so that a slow test cannot pass for a silent client. */
async function sendAtOnce(server, open, bytes) {
  process.kill(server.pid, "SIGSTOP");
  const opened = open();
  await new Promise((resolve) => (opened.body ?? opened).write(bytes, resolve));
  process.kill(server.pid, "SIGCONT");
  return opened;
}

test("half a request and a stalled body are ended by name, while a quiet pipe goes on", async (t) => {
  const server = await startServer(t, { args: ["--client-silence", "2s"] });
  const pipe = await sendAtOnce(server, () => server.open("PUT", "/pipe"), LONG_PIPE);
  const sized = await sendAtOnce(server, () => server.open("PUT", "/", { "Content-Length": LONG_PIPE.length + 1 }), LONG_PIPE);
  assertRefused(await sized.reply, 408, /2 s \(--client-silence\)/);
  const half = await sendAtOnce(server, () => connect(new URL(server.url).port, "127.0.0.1"), "GET /healthz HTTP/1.1\r\nHost: loc");
  assert.match(await text(half), /^HTTP\/1.1 408 .*--client-silence/s);
  pipe.body.end();
  assert.deepEqual((await pipe.reply).json.warnings, []);
  await server.stop();
  const patient = await startServer(t, { data: server.data });
  assert.equal((await patient.api("profiles")).profiles.length, 1);
});

test("a pipe that stays quiet past its limit is told so, and kept as far as it came", async (t) => {
  const server = await startServer(t, { args: ["--pipe-silence", "2s"] });
  const { reply } = await sendAtOnce(server, () => server.open("PUT", "/"), LONG_PIPE);
  assertRefused(await reply, 408, /--pipe-silence/);
  await untilIdle(server);
  assert.deepEqual((await server.api("profiles")).profiles[0].warnings.map(({ code }) => code), ["truncated"]);
});

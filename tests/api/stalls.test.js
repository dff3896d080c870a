// Clients that stall or crowd the server.
import assert from "node:assert/strict";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { assertRefused, startServer } from "../support/server.js";
import { holdUpload, LONG_PIPE, untilIdle } from "../support/uploads.js";

const connectTo = (server) => connect(new URL(server.url).port, "127.0.0.1");

test("half a request and a stalled body are ended by name, while a quiet pipe goes on", async (t) => {
  const server = await startServer(t, { args: ["--client-silence", "2s"] });
  const pipe = await holdUpload(server, "pipe");
  const sized = server.open("PUT", "/", { "Content-Length": LONG_PIPE.length + 1 });
  sized.body.write(LONG_PIPE);
  const half = connectTo(server);
  half.write("GET /healthz HTTP/1.1\r\nHost: loc");
  assert.match(await text(half), /^HTTP\/1.1 408 .*--client-silence/s);
  assertRefused(await sized.reply, 408, /2 s \(--client-silence\)/);
  pipe.body.end();
  assert.deepEqual((await pipe.reply).json.warnings, []);
  await untilIdle(server);
  assert.equal((await server.api("profiles")).profiles.length, 1);
});

test("a pipe that stays quiet past its limit is told so, and kept as far as it came", async (t) => {
  const server = await startServer(t, { args: ["--pipe-silence", "2s"] });
  const { body, reply } = server.open("PUT", "/");
  body.write(LONG_PIPE);
  assertRefused(await reply, 408, /--pipe-silence/);
  await untilIdle(server);
  assert.deepEqual((await server.api("profiles")).profiles[0].warnings.map(({ code }) => code), ["truncated"]);
});

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { outputOf } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { assertNothingStored, curl, LONG_PIPE, saved } from "../support/uploads.js";

test("--max-upload admits exactly its size, sized or chunked", async (t) => {
  const server = await startServer(t, { args: ["--max-upload", String(LONG_PIPE.length)] });
  const over = Buffer.concat([LONG_PIPE, Buffer.alloc(1)]);
  for (const source of [saved(over), "-"])
    assertRefused(await curl(["-T", source, `${server.url}/`], over), 413, /--max-upload/);
  await assertNothingStored(server);
  for (const source of [saved(LONG_PIPE), "-"])
    assert.equal((await curl(["-T", source, `${server.url}/`], LONG_PIPE)).status, 201);
});

test("a length over the limit is refused before any of the body is sent", async (t) => {
  const server = await startServer(t, { args: ["--max-upload", "1M"] });
  const { body, reply } = server.open("PUT", "/", { "Content-Length": 2 ** 40 });
  body.flushHeaders();
  assertRefused(await reply, 413, /--max-upload/);
  body.destroy();
});

test("--max-expanded bounds what compressed records unpack to", async (t) => {
  const firstRecord = LONG_PIPE.indexOf(Buffer.from("app\0")) - 16;
  const plain = saved(LONG_PIPE.subarray(firstRecord));
  await outputOf("zstd", ["-q", plain]);
  const packed = await readFile(`${plain}.zst`);
  const header = Buffer.from(Uint16Array.of(81, 0, 0, 8 + packed.length).buffer); // COMPRESSED
  const body = Buffer.concat([LONG_PIPE.subarray(0, firstRecord), header, packed]);
  const roomy = await startServer(t);
  assert.equal((await roomy.upload(body)).events[0].samples, 2000);
  const tight = await startServer(t, { args: ["--max-expanded", "64K"] });
  assertRefused(await tight.request("PUT", "/", { body }), 413, /--max-expanded/);
});

test("a stack or a name past its limit is cut, with a warning that names the limit", async (t) => {
  const server = await startServer(t);
  const warningsOf = async (stack) => (await server.upload(`${stack} 1\nmain 99\n`)).warnings.map(({ code, message }) => `${code}: ${message}`);
  const deep = (depth) => Array.from({ length: depth }, (_, i) => `f${i}`).join(";");
  assert.match(String(await warningsOf(deep(6000))), /^deep-stacks: 1% .* 4096 frames/);
  assert.match(String(await warningsOf(`main;${"x".repeat(9000)}`)), /^long-names: 1 function .* 4096 bytes/);
  assert.deepEqual(await warningsOf(`${deep(4000)};${"x".repeat(4000)}`), []);
});

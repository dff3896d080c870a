import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";
import { assertNothingStored, curl, LONG_PIPE, saved, STACKS, startCurl } from "../support/uploads.js";

const noise = (size) => createHash("shake128", { outputLength: size }).update("seed").digest();
const file = recordingOf(STACKS);

for (const [what, body, code, cause] of [
  ["empty input", Buffer.alloc(0), "no-samples", /empty/],
  ["random bytes", noise(100_000), "unknown-format", /not a profile/],
  ["a file without samples", new PerfWriter().comm(1, "app").file(), "no-samples", /no samples/],
  ["a pipe without samples", new PerfWriter().comm(1, "app").pipe(), "no-samples", /no samples/],
  ["half a header", file.subarray(0, 50), "malformed", /header/],
  ["noise after the magic", Buffer.concat([file.subarray(0, 8), noise(5000)]), "malformed", /damaged/],
])
  test(`${what}: a 422 names the cause, nothing is stored, the server carries on`, async (t) => {
    const server = await startServer(t);
    for (const source of [saved(body), "-"]) {
      const reply = await curl(["-T", source, `${server.url}/`], body);
      assertRefused(reply, 422, cause);
      assert.equal(reply.json.error.code, code);
    }
    await assertNothingStored(server);
    await server.upload(file);
  });

test("a recording cut inside a record keeps the samples before it, with a warning", async (t) => {
  const server = await startServer(t);
  const profile = await server.upload(LONG_PIPE.subarray(0, -10));
  assert.equal(profile.events[0].samples, 1999);
  assert.deepEqual(profile.warnings.map((warning) => warning.code), ["truncated"]);
});

test("a web form is refused with the way to send the bare file", async (t) => {
  const server = await startServer(t);
  for (const body of [file, LONG_PIPE])
    assertRefused(await curl(["-F", `file=@${saved(body)}`, `${server.url}/api/v1/profiles`]), 422, /curl -T/);
  await assertNothingStored(server);
});

for (const [what, path, status, cause] of [
  ["the decoder's refusal", "/", 422, /not a profile/],
  ["a refused parameter", "/?_colour=red", 400, /_colour/],
])
  for (const expect of ["Expect: 100-continue", "Expect:"])
    test(`${what} reaches a curl that never stops sending, with "${expect}"`, async (t) => {
      const server = await startServer(t);
      const { body, reply } = startCurl(["-H", expect, "-T", "-", server.url + path]);
      const block = noise(1 << 16);
      const feeding = setInterval(() => body.write(block), 5);
      assertRefused(await reply.finally(() => clearInterval(feeding)), status, cause);
      await assertNothingStored(server);
    });

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/process.js";
import { assertRefused, bearer, startServer, startTeamServer } from "../support/server.js";
import { assertNothingStored, LONG_PIPE, workersOf } from "../support/uploads.js";

const cancel = (server, key, headers) => server.request("DELETE", `/api/v1/uploads/${key}`, { headers });

/** An upload whose decoder has read samples, and whose body is still open. */
async function begin(server, key, headers) {
  const upload = server.open("PUT", `/${key}?_key=${key}`, headers);
  upload.body.write(LONG_PIPE);
  await until("samples", async () => (await server.api("uploads")).uploads.some(({ name, samples }) => name === key && samples));
  return upload;
}

test("a cancelled pipe is not kept as far as it came, whether it then ends or breaks off", async (t) => {
  const server = await startServer(t);
  const [ended, broken] = [await begin(server, "ended"), await begin(server, "broken")];
  for (const key of ["ended", "broken"]) assert.equal((await cancel(server, key)).status, 204);
  ended.body.end();
  broken.body.destroy();
  assert.equal((await ended.reply).json.error.code, "cancelled");
  await assertNothingStored(server);
});

test("an upload that has wholly arrived can be cancelled while it is decoded", async (t) => {
  const server = await startServer(t);
  const { body, reply } = await begin(server, "whole", { "Content-Length": LONG_PIPE.length + 1 });
  process.kill(workersOf(server)[0], "SIGSTOP");
  body.end("\0");
  await until("the last byte", async () => (await server.api("uploads")).uploads[0].bytes > LONG_PIPE.length);
  assert.equal((await cancel(server, "whole")).status, 204);
  assertRefused(await reply, 409, /cancelled/);
  await assertNothingStored(server);
});

test("only its own sender can cancel an upload, and only until it is stored", async (t) => {
  const server = await startTeamServer(t);
  const [mine, theirs] = [bearer(await server.tokenFor("upload", "one")), bearer(await server.tokenFor("upload", "two"))];
  const { body, reply } = await begin(server, "key", mine);
  assertRefused(await cancel(server, "key", theirs), 404, /no upload of yours/);
  assertRefused(await cancel(server, "other", mine), 404, /no upload of yours/);
  body.end();
  assert.equal((await reply).status, 201);
  assert.equal((await cancel(server, "key", mine)).status, 404);
  assert.equal((await server.api("profiles")).profiles.length, 1);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";
import { assertNothingStored, STACKS } from "../support/uploads.js";

const body = recordingOf(STACKS);

test("only a loopback name is accepted as Host, and links use it", async (t) => {
  const server = await startServer(t);
  for (const Host of ["example.test", "localhost.example.test", "127.0.0.1.example.test", "a@localhost"])
    assertRefused(await server.request("GET", "/api/v1/profiles", { headers: { Host } }), 403, /personal/);
  for (const Host of ["localhost:7373", "127.0.0.1", "[::1]:81"]) {
    const { json } = await server.request("PUT", "/", { body, headers: { Host } });
    assert.equal(json.url, `http://${Host}/p/${json.id}`);
  }
});

test("a request that came through a proxy is refused", async (t) => {
  const server = await startServer(t);
  for (const name of ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via"])
    assertRefused(await server.request("GET", "/", { headers: { [name]: "x" } }), 403, /proxy/);
});

test("only the server's own origin may upload", async (t) => {
  const server = await startServer(t);
  const uploadFrom = (Origin) => server.request("POST", "/api/v1/profiles", { body, headers: { Origin } });
  for (const origin of ["http://example.test", "null", "http://127.0.0.1:1", server.url.replace("http", "https")])
    assertRefused(await uploadFrom(origin), 403, /another site/);
  await assertNothingStored(server);
  assert.equal((await uploadFrom(server.url)).status, 201);
});

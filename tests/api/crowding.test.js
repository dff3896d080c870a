// One client that takes all it can leaves room for the others.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { STACKYARD, temporaryFolder, until } from "../support/process.js";
import { assertRefused, bearer, startTeamServer } from "../support/server.js";
import { crowd } from "../support/sockets.js";
import { untilIdle } from "../support/uploads.js";

const STACKS = "main;work 3\n";

function uploadByPipe(server, headers) {
  const { body, reply } = server.open("PUT", "/", headers);
  body.write(STACKS);
  body.end();
  return reply;
}

const head = (request, token, more) => `${request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n${more}\r\n\r\n`;
const untilUploads = (server, count) => until(`${count} uploads`, async () => (await server.api("uploads")).uploads.length === count);

test("one token's idle pipes stop at 256, and hold up neither its files nor others' pipes", async (t) => {
  const server = await startTeamServer(t);
  const token = await server.tokenFor("upload");
  const pipes = await crowd(t, server, 256, head("PUT /", token, "Transfer-Encoding: chunked"));
  await untilUploads(server, 256);
  const refusal = await uploadByPipe(server, bearer(token));
  assertRefused(refusal, 503, /256 uploads from pipes/);
  assert.match(refusal.headers["retry-after"], /^\d+$/);
  assert.equal((await server.request("PUT", "/", { body: STACKS, headers: bearer(token) })).status, 201);
  assert.equal((await uploadByPipe(server)).status, 201);
  for (const socket of pipes) socket.destroy();
  await untilIdle(server);
  assert.equal((await uploadByPipe(server, bearer(token))).status, 201);
});

test("one token's slow files stop at 256, and hold up no other's", async (t) => {
  const server = await startTeamServer(t);
  const token = await server.tokenFor("upload");
  const files = await crowd(t, server, 256, head("PUT /", token, "Content-Length: 10"));
  await untilUploads(server, 256);
  assertRefused(await server.request("PUT", "/", { body: STACKS, headers: bearer(token) }), 503, /256 uploads of files/);
  await server.upload(STACKS);
  for (const socket of files) socket.destroy();
});

test("one token's requests stop at 1,000, while others' and /healthz are answered", async (t) => {
  const server = await startTeamServer(t);
  const token = await server.tokenFor("write");
  const list = () => server.request("GET", "/api/v1/profiles", { headers: bearer(token) });
  const stalled = await crowd(t, server, 1000, head("PATCH /api/v1/profiles/x", token, "Content-Length: 10"));
  stalled.push(...(await crowd(t, server, 20, head("PATCH /api/v1/profiles/x", token, "Content-Length: 10"))));
  const refusal = await until("the limit", async () => {
    const reply = await list();
    return reply.status !== 200 && reply;
  });
  assertRefused(refusal, 503, /1000 requests/);
  assert.equal((await server.request("GET", "/healthz", { headers: bearer(null) })).status, 200);
  await server.upload(STACKS);
  for (const socket of stalled) socket.destroy();
  await until("room", async () => (await list()).status === 200);
});

test("connections without a token make room for new ones, and never end an upload", async (t) => {
  const program = join(temporaryFolder(), "with-2600-descriptors");
  writeFileSync(program, `#!/bin/sh\nulimit -n 2600 && exec "${STACKYARD}" "$@"\n`, { mode: 0o755 });
  const server = await startTeamServer(t, { program, args: ["--client-silence", "10m"] });
  const pipe = server.open("PUT", "/");
  pipe.body.write(STACKS);
  await untilUploads(server, 1);
  const silent = await crowd(t, server, 700, "");
  await crowd(t, server, 1300, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
  await crowd(t, server, 700, "GET /api/v1/profiles HTTP/1.1\r\nHost: loc");
  await until("the oldest to be closed", () => silent.every((socket) => socket.destroyed));
  await server.upload(STACKS);
  pipe.body.end(STACKS);
  assert.equal((await pipe.reply).json.events[0].weight, 6);
});

test("half-sent heads stop at 1,000, and end no idle connection", async (t) => {
  const server = await startTeamServer(t, { args: ["--client-silence", "10m"] });
  const [idle] = await crowd(t, server, 1, "");
  const halves = await crowd(t, server, 1050, "GET /api/v1/profiles HTTP/1.1\r\nHost: loc");
  await until("the excess to be closed", () => halves.filter((socket) => socket.destroyed).length >= 50);
  assert.deepEqual([halves.at(-1).destroyed, idle.destroyed], [false, false]);
});

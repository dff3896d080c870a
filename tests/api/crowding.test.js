// One client that takes all it can leaves room for the others.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";

import { until } from "../support/process.js";
import { assertRefused, bearer, startTeamServer } from "../support/server.js";
import { untilIdle } from "../support/uploads.js";

const STACKS = "main;work 3\n";

/** Opens `count` connections, and sends `text` on each. */
async function crowd(t, server, count, text) {
  const sockets = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  while (sockets.length < count) {
    const socket = connect(new URL(server.url).port, "127.0.0.1").on("error", () => {}).resume();
    sockets.push(socket);
    await once(socket, "connect");
    socket.write(text);
    // A reply shows that the server has accepted all those before, so that its backlog cannot overflow.
    if (sockets.length % 50 === 0) assert.equal((await server.request("GET", "/healthz")).status, 200);
  }
  return sockets;
}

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
  const server = await startTeamServer(t);
  const pipe = server.open("PUT", "/");
  pipe.body.write(STACKS);
  await untilUploads(server, 1);
  const silent = await crowd(t, server, 700, "");
  await crowd(t, server, 700, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
  await crowd(t, server, 700, "GET /api/v1/profiles HTTP/1.1\r\nHost: loc");
  await until("the oldest to be closed", () => silent.every((socket) => socket.destroyed));
  await server.upload(STACKS);
  pipe.body.end(STACKS);
  assert.equal((await pipe.reply).json.events[0].weight, 6);
});

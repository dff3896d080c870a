// Several requests on one connection, however their bytes are divided.
import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/process.js";
import { startServer } from "../support/server.js";
import { crowd, statusLists } from "../support/sockets.js";

const head = (request, ...headers) => [`${request} HTTP/1.1`, "Host: localhost", ...headers, "", ""].join("\r\n");
const HEALTH = head("GET /healthz");
const SIZED_PUSH = `${head("PUT /api/v1/series", "Content-Length: 7")}main 1\n`;
const CHUNKED_PUSH = `${head("PUT /api/v1/series", "Transfer-Encoding: chunked")}7\r\nmain 1\n\r\n0\r\n\r\n`;

test("a pipelined request is answered wherever it is cut", async (t) => {
  const server = await startServer(t);
  for (const [first, status] of [[HEALTH, 200], [`${SIZED_PUSH}\r\n`, 201], [CHUNKED_PUSH, 201]]) {
    const sockets = await crowd(t, server, HEALTH.length, "");
    sockets.forEach((socket, cut) => socket.write(first + HEALTH.slice(0, cut)));
    assert.deepEqual(await statusLists(sockets, 1), [`${status}`]);
    sockets.forEach((socket, cut) => socket.write(HEALTH.slice(cut)));
    assert.deepEqual(await statusLists(sockets, 2), [`${status},200`]);
  }
});

test("a push is stored wherever it is cut", async (t) => {
  const server = await startServer(t);
  for (const push of [SIZED_PUSH, CHUNKED_PUSH, SIZED_PUSH.replaceAll("\r", ""), CHUNKED_PUSH.replace("\n0\r\n", "\n00\r\nA: b\r\n")]) {
    const sockets = await crowd(t, server, push.length, "");
    sockets.forEach((socket, cut) => socket.write(push.slice(0, cut)));
    await server.request("GET", "/healthz");
    sockets.forEach((socket, cut) => socket.write(push.slice(cut)));
    assert.deepEqual(await statusLists(sockets, 1), ["201"]);
  }
});

test("a connection that began with a small request takes a long head and an upload", async (t) => {
  const server = await startServer(t);
  const stacks = "main;work 1\n".repeat(100_000);
  const requests = [
    SIZED_PUSH,
    head("GET /healthz", `X-Padding: ${"x".repeat(400 << 10)}`),
    head(`GET /api/v1/profiles?${"&".repeat(1500)}`),
    head("PUT /", `Content-Length: ${stacks.length}`) + stacks,
    HEALTH,
  ];
  const sockets = await crowd(t, server, 1, "");
  for (const [index, request] of requests.entries()) {
    sockets[0].write(request);
    await statusLists(sockets, index + 1);
  }
  assert.deepEqual(await statusLists(sockets, requests.length), ["201,200,200,201,200"]);
});

test("an end of input that comes with the last bytes is noticed", async (t) => {
  const server = await startServer(t, { args: ["--client-silence", "10m"] });
  const texts = [SIZED_PUSH, SIZED_PUSH.slice(0, -1), HEALTH.slice(0, -1), `${head("PUT /", "Content-Length: 9")}main`];
  const sockets = await crowd(t, server, texts.length, "");
  process.kill(server.pid, "SIGSTOP");
  await Promise.all(sockets.map((socket, index) => new Promise((resolve) => socket.end(texts[index], resolve))));
  process.kill(server.pid, "SIGCONT");
  await until("the server to close them", () => sockets.every((socket) => socket.destroyed));
  assert.deepEqual(await statusLists(sockets, 1), ["201", ""]);
});

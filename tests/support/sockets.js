// Connections on which a test writes HTTP itself.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";

import { until } from "./process.js";

/** The socket's `received` grows as replies come. */
async function open(server, options) {
  const socket = connect({ port: new URL(server.url).port, host: "127.0.0.1", noDelay: true, ...options });
  socket.received = "";
  socket.on("error", () => {}).on("data", (bytes) => (socket.received += bytes.toString("latin1")));
  await once(socket, "connect");
  return socket;
}

/** Opens `count` connections, and sends `text` on each. They last until test `t` ends. */
export async function crowd(t, server, count, text, options = {}) {
  const sockets = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  while (sockets.length < count) {
    sockets.push(await open(server, options));
    sockets.at(-1).write(text);
    // A reply shows that the server has accepted all those before, so that its backlog cannot overflow.
    if (sockets.length % 50 === 0) assert.equal((await server.request("GET", "/healthz")).status, 200);
  }
  return sockets;
}

const statusesOf = (socket) => [...socket.received.matchAll(/^HTTP\/1\.1 (\d+) /gm)].map(([, status]) => Number(status));

/** Waits for `count` replies on each socket, or its end. Returns the distinct lists of statuses, such as "201,200". */
export async function statusLists(sockets, count) {
  for (const socket of sockets) await until("a reply", () => socket.readableEnded || socket.destroyed || statusesOf(socket).length >= count);
  return [...new Set(sockets.map((socket) => statusesOf(socket).join()))];
}

// A fleet's connections cost no threads and little memory, and its bursts wait their turn.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { PLAIN_STACKYARD, until } from "../support/process.js";
import { stacksIn, T0 } from "../support/series.js";
import { startServer, startTeamServer } from "../support/server.js";
import { crowd, statusLists } from "../support/sockets.js";

const AGENTS = 2500;
const STACKS = "main;work 1\n";
const HEALTH = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";
const args = ["--client-silence", "10m"];
const descriptors = Number(/^Max open files +\S+ +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))[1]);
const skip = descriptors < 2.2 * AGENTS && `a process may open only ${descriptors} files`;

const pushHead = (pod, framing) => `PUT /api/v1/series?service=app&pod=${pod}&_time=${T0} HTTP/1.1\r\nHost: localhost\r\n${framing}\r\n\r\n`;
const statusOf = (server, field) => Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]);
const total = async (server) => Object.values(await stacksIn(server, T0, T0 + 10));

test("thousands of pushes at once are all stored by few threads, and their connections stay open", { skip }, async (t) => {
  const server = await startServer(t, { args });
  const agents = await crowd(t, server, AGENTS, "");
  process.kill(server.pid, "SIGSTOP");
  agents.forEach((agent, pod) => agent.write(pushHead(pod, `Content-Length: ${STACKS.length}`) + STACKS));
  process.kill(server.pid, "SIGCONT");
  assert.equal((await server.request("GET", "/healthz")).status, 200);
  assert.deepEqual(await statusLists(agents, 1), ["201"], server.log);
  const threads = statusOf(server, "Threads");
  assert.ok(threads < 250, `${threads} threads`);
  assert.deepEqual(await total(server), [AGENTS]);
  assert.doesNotMatch(server.log, /PUT/);

  for (const agent of agents) agent.write(HEALTH);
  assert.deepEqual(await statusLists(agents, 2), ["201,200"]);
});

test("an idle connection keeps no buffer", { skip }, async (t) => {
  const server = await startServer(t, { args, program: PLAIN_STACKYARD });
  const before = statusOf(server, "RssAnon");
  assert.deepEqual(await statusLists(await crowd(t, server, AGENTS, HEALTH), 1), ["200"]);
  const kilobytes = (statusOf(server, "RssAnon") - before) / AGENTS;
  assert.ok(kilobytes < 8, `${kilobytes} kB for each`);
});

test("slow senders of pushes hold no thread, and no place that another push needs", { skip }, async (t) => {
  const server = await startServer(t, { args });
  const allButLast = (body) => [pushHead(body.length, `Content-Length: ${body.length}`) + body.slice(0, -1), body.slice(-1)];
  const ways = [
    [1100, ...allButLast(STACKS.repeat(5000))],
    [1100, `${pushHead("chunked", "Transfer-Encoding: chunked")}c\r\n${STACKS}\r\n`, "0\r\n\r\n"],
    [300, pushHead("long", "Content-Length: 300000") + STACKS, STACKS.repeat(24_999)],
  ];
  const crowds = [];
  for (const [count, first] of ways) crowds.push(await crowd(t, server, count, first));
  const threads = statusOf(server, "Threads");
  assert.ok(threads < 250, `${threads} threads`);
  const finished = crowds.map((sockets) => sockets[0]);
  finished.forEach((socket, way) => socket.write(ways[way][2]));
  assert.deepEqual(await statusLists(finished, 1), ["201"]);
  assert.deepEqual(await total(server), [30_001]);
  for (const socket of crowds.flat()) socket.destroy();
});

test("refused pushes are logged, and hold no place while their senders keep the connection", async (t) => {
  const server = await startTeamServer(t, { args });
  const refused = await crowd(t, server, 300, pushHead("a", `Content-Length: ${STACKS.length}`) + STACKS, { allowHalfOpen: true });
  assert.deepEqual(await statusLists(refused, 1), ["401"]);
  await until("the log", () => server.log.match(/PUT \/api\/v1\/series 401/g)?.length === 300);
  await until("them to be closed", async () => /^stackyard_connections 1$/m.test((await server.request("GET", "/metrics")).text));
});

test("a push that stalls is told so", async (t) => {
  const server = await startServer(t, { args: ["--client-silence", "2s"] });
  const stalled = await crowd(t, server, 1, `${pushHead("a", "Content-Length: 100")}main`);
  assert.deepEqual(await statusLists(stalled, 1), ["408"]);
});

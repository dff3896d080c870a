import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { test } from "node:test";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { PLAIN_STACKYARD, until } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { assertNothingStored, forkServerOf, holdUpload, LONG_PIPE, STACKS, workersOf } from "../support/uploads.js";

test("every thread of a worker runs under seccomp, without the server's environment", async (t) => {
  const server = await startServer(t);
  const { body, reply } = await holdUpload(server, "pipe");
  const [worker] = workersOf(server);
  // A container may have put filters on the server already.
  const filters = (pid) => Number(/^Seccomp_filters:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  for (const thread of readdirSync(`/proc/${worker}/task`)) assert.equal(filters(thread), filters(server.pid) + 1);
  assert.equal(readFileSync(`/proc/${worker}/environ`, "utf8"), "LD_BIND_NOW=1\0");
  body.end();
  await reply;
});

test("a worker that dies fails its own upload and no other", async (t) => {
  const server = await startServer(t);
  const doomed = await holdUpload(server, "doomed");
  const [worker] = workersOf(server);
  const bystander = await holdUpload(server, "bystander");
  process.kill(worker, "SIGKILL");
  doomed.body.end();
  bystander.body.end();
  assertRefused(await doomed.reply, 422, /crashed/);
  assert.equal((await bystander.reply).status, 201);
  assert.deepEqual((await server.api("profiles")).profiles.map(({ name }) => name), ["bystander"]);
});

test("a worker holds no descriptor of the fork server's, and the fork server none of an upload's", async (t) => {
  const server = await startServer(t);
  const { body, reply } = await holdUpload(server, "pipe");
  const filesOf = (pid) => readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  const forkServer = forkServerOf(server);
  await until("the fork server to let go of the channel", () => readdirSync(`/proc/${forkServer}/fd`).length === 3);
  assert.ok(!filesOf(workersOf(server)[0]).includes(filesOf(forkServer)[0]));
  body.end();
  await reply;
});

test("a fork server that dies fails no upload, and is replaced", async (t) => {
  const server = await startServer(t);
  const { body, reply } = await holdUpload(server, "bystander");
  const first = forkServerOf(server);
  process.kill(first, "SIGKILL");
  await Promise.all(Array.from({ length: 4 }, () => server.upload(recordingOf(STACKS))));
  body.end();
  assert.equal((await reply).status, 201);
  assert.equal(existsSync(`/proc/${first}`), false);
});

test("workers come from one fork server until one of them crashes", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf(STACKS));
  const first = forkServerOf(server);
  const doomed = await holdUpload(server, "doomed");
  assert.equal(forkServerOf(server), first);
  process.kill(workersOf(server)[0], "SIGUSR1");
  doomed.body.end();
  assertRefused(await doomed.reply, 422, /crashed/);
  await server.upload(recordingOf(STACKS));
  assert.notEqual(forkServerOf(server) ?? first, first);
});

test("a decode past --worker-memory fails alone", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD, args: ["--worker-memory", "32M"] });
  const writer = new PerfWriter().comm(1, "app");
  writer.mmap({ pid: 1, path: "/absent/app", address: 0, size: 2 ** 32 });
  for (let sample = 0; sample < 10_000; sample++)
    writer.sample({ pid: 1, user: Array.from({ length: 100 }, (_, i) => 1 + sample * 100 + i) }).round();
  assertRefused(await server.request("PUT", "/", { body: writer.pipe() }), 413, /--worker-memory/);
  await assertNothingStored(server);
  await server.upload(recordingOf(STACKS));
});

test("a decode past --worker-time fails alone, and waiting for input does not count", async (t) => {
  const server = await startServer(t, { program: PLAIN_STACKYARD, args: ["--worker-time", "5s"] });
  const stuck = await holdUpload(server, "stuck");
  const [worker] = workersOf(server);
  const idle = await holdUpload(server, "idle");
  process.kill(worker, "SIGSTOP");
  stuck.body.end();
  assertRefused(await stuck.reply, 413, /--worker-time/);
  idle.body.end();
  assert.equal((await idle.reply).status, 201);
  assert.deepEqual(workersOf(server), []);
});

test("idle pipes hold no slot", async (t) => {
  const server = await startServer(t, { args: ["--workers", "1"] });
  const pipes = [await holdUpload(server, "first"), await holdUpload(server, "second")];
  await server.upload(LONG_PIPE);
  for (const { body, reply } of pipes) {
    body.end();
    assert.equal((await reply).status, 201);
  }
});

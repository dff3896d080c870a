// `push --label _original=drop`: the profile is never refreshed, so its names must come first.
import assert from "node:assert/strict";
import { test } from "node:test";

import { client, linkedIds, refuse, startRelay } from "../support/client.js";
import { temporaryFolder } from "../support/process.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { startServer } from "../support/server.js";
import { saved } from "../support/uploads.js";

const PUSH = ["push", "--label", "_original=drop"];
const recording = saved(recordingOfProgram(await compileProgram(["parse"]), { "main;parse": 3 }));
const startRemote = (t) => startServer(t, { args: ["--host-symbols", "no"] });

test("the program reaches the server before the recording does", async (t) => {
  const server = await startRemote(t);
  const { status, stdout, stderr } = await client(server.url, [...PUSH, recording]);
  assert.deepEqual([status, stderr], [0, ""]);
  const [profile] = linkedIds(stdout);
  assert.equal((await server.api(`profiles/${profile}`)).has_original, false);
  assert.deepEqual(await server.stacks({ profile, inline: 0 }), { "app;main;parse": 3 });
});

test("if the program is refused, the recording is not sent", async (t) => {
  const server = await startRemote(t);
  const relay = await startRelay(t, server, ({ method, url }, response) => {
    const isArchive = method === "PUT" && !url.search;
    if (isArchive) refuse(response, 413, "too large");
    return isArchive;
  });
  const { status, stdout, stderr } = await client(relay.url, [...PUSH, recording]);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /too large[^]*could never gain/);
  assert.deepEqual((await server.api("profiles")).profiles, []);
});

test("--sources is refused, as nothing can be attached", async (t) => {
  const server = await startRemote(t);
  const { status, stderr } = await client(server.url, [...PUSH, "--sources", temporaryFolder(), recording]);
  assert.equal(status, 2);
  assert.match(stderr, /--sources: .*_original=drop/);
});

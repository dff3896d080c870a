// `push --label _original=drop`: the profile is never refreshed, so its names must come first.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { client, linkedIds, refuse, startRelay } from "../support/client.js";
import { assertSome, compileBusy, record, whyNoRecording } from "../support/live.js";
import { outputOf, temporaryFolder } from "../support/process.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { startServer } from "../support/server.js";
import { startBareServer } from "../support/symbols.js";
import { saved } from "../support/uploads.js";

const PUSH = ["push", "--label", "_original=drop"];
const recording = saved(recordingOfProgram(await compileProgram(["parse"]), { "main;parse": 3 }));
const skip = await whyNoRecording();
const busy = skip || (await compileBusy("busy", ["-g"]));
const unidentified = skip || (await record(["-e", "cpu-clock:u", "--no-buildid", "--no-buildid-mmap"], [busy, "templates"]));

test("the program reaches the server before the recording does", async (t) => {
  const server = await startBareServer(t);
  const { status, stdout, stderr } = await client(server.url, [...PUSH, recording]);
  assert.deepEqual([status, stderr], [0, ""]);
  const [profile] = linkedIds(stdout);
  assert.equal((await server.api(`profiles/${profile}`)).has_original, false);
  assert.deepEqual(await server.stacks({ profile, inline: 0 }), { "app;main;parse": 3 });
});

test("if the program is refused, the recording is not sent", async (t) => {
  const server = await startBareServer(t);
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

test("a program that the recording does not identify is named in a warning, whose fix works", { skip }, async (t) => {
  const server = await startBareServer(t);
  const alone = await client(server.url, [...PUSH, unidentified]);
  assert.equal(alone.status, 0);
  const [, paths] = /are not sent: (.*) \[files-left-out\]/.exec(alone.stderr);
  assert.ok(paths.split(", ").includes(busy), alone.stderr);

  const tar = join(temporaryFolder(), "run.tar");
  await outputOf("tar", ["-cPf", tar, unidentified, busy]);
  const together = await client(server.url, [...PUSH, tar]);
  assert.ok(!together.stderr.includes(busy), together.stderr);
  const [profile] = linkedIds(together.stdout);
  assertSome(await server.stacks({ profile, inline: 0 }), /spin$/);
});

test("a program that the server finds for itself is in no warning", { skip }, async (t) => {
  const server = await startServer(t);
  const { stdout, stderr } = await client(server.url, [...PUSH, unidentified]);
  assert.ok(!stderr.includes(busy), stderr);
  const [profile] = linkedIds(stdout);
  assertSome(await server.stacks({ profile, inline: 0 }), /spin$/);
});

test("--sources is refused, as nothing can be attached", async (t) => {
  const server = await startBareServer(t);
  const { status, stderr } = await client(server.url, [...PUSH, "--sources", temporaryFolder(), recording]);
  assert.equal(status, 2);
  assert.match(stderr, /--sources: .*_original=drop/);
});

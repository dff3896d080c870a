// A profile whose own file contradicts the symbol store's is named by its own.
import assert from "node:assert/strict";
import { test } from "node:test";

import { client, linkedIds, startRelay } from "../support/client.js";
import { outputOf } from "../support/process.js";
import { attached, buildApp, NAMED, settledStacks, startBareServer, tarOf, warningCodes } from "../support/symbols.js";
import { saved } from "../support/uploads.js";

const app = await buildApp();
const forged = Buffer.from(app.full.toString("latin1").replaceAll("work\0", "fake\0"), "latin1");
const stored = async (server) => (await server.api(`symbols/${app.buildId}`)).files.map(({ sha256 }) => sha256);

for (const form of ["full", "symbolsOnly", "debug"]) {
  test(`a recording is kept, and named by its own ${form} file, though the store contradicts that`, async (t) => {
    const server = await startBareServer(t);
    await server.upload(forged);
    const before = await stored(server);
    const profile = await server.upload(await tarOf({ "perf.data": app.recording, app: app[form] }));
    assert.deepEqual(warningCodes(profile), ["conflicting-symbols"]);
    assert.deepEqual(await server.stacks(), NAMED);
    assert.deepEqual(await stored(server), before);

    const refreshed = await attached(server, profile.id, "/src/notes.txt", "any attachment starts a refresh");
    assert.deepEqual(warningCodes(refreshed), ["conflicting-symbols"]);
    assert.deepEqual(await server.stacks(), NAMED);
  });

  test(`an attached ${form} file is not mixed with stored ones that contradict it`, async (t) => {
    const server = await startBareServer(t);
    await server.upload(forged);
    const { id } = await server.upload(app.recording);
    await attached(server, id, app.path, app[form]);
    assert.deepEqual(await settledStacks(server, id), NAMED);
  });
}

test("the listing has the copies that are known to agree with a stored file", async (t) => {
  const server = await startBareServer(t);
  for (const file of [app.full, app.stripped, forged]) await server.request("PUT", "/", { body: file });
  const [sha256] = (await outputOf("sha256sum", [saved(app.stripped)])).split(" ");
  const { files } = await server.api(`symbols/${app.buildId}`);
  assert.deepEqual(files.map(({ kind, variants }) => [kind, variants]), [["debuginfo", []], ["executable", [sha256]]]);
});

test("of two members that contradict each other, the one at the recorded path names the recording", async (t) => {
  const server = await startBareServer(t);
  const profile = await server.upload(await tarOf({ first: forged, [app.path.slice(1)]: app.symbolsOnly, "perf.data": app.recording }));
  assert.deepEqual([warningCodes(profile), await server.stacks(), await stored(server)], [["conflicting-symbols"], NAMED, []]);
});

test("push attaches a program that the store refuses, and says so", async (t) => {
  const server = await startBareServer(t);
  await server.upload(forged);
  const { status, stdout, stderr } = await client(server.url, ["push", saved(app.recording)]);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /is fake in one, and work in the other[^]*conflicting-symbols|conflicting-symbols[^]*is fake in one/);
  assert.deepEqual(await server.stacks({ profile: linkedIds(stdout)[0] }), NAMED);
});

test("push sends a lesser copy of a stored program only once", async (t) => {
  const server = await startBareServer(t);
  const relay = await startRelay(t, server);
  const deployed = await buildApp();
  await server.upload(deployed.full);
  await outputOf("strip", ["-g", deployed.path]);
  for (const archives of [1, 0]) {
    relay.seen.length = 0;
    const { status, stderr } = await client(relay.url, ["push", saved(deployed.recording)]);
    const sent = relay.puts().filter(({ url }) => url.pathname === "/api/v1/profiles" && !url.search);
    assert.deepEqual([status, stderr, sent.length], [0, "", archives]);
  }
});

// Pyroscope's own SDK for Node.js, told only the server's address and a token.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT, start, temporaryFolder, until } from "../support/process.js";
import { ask, HOUR } from "../support/series.js";
import { startServer, startTeamServer } from "../support/server.js";

function whyNoSdk() {
  if (parseInt(process.versions.node) < 20) return "Pyroscope's SDK runs on Node.js 20 or later";
  try {
    createRequire(import.meta.url).resolve("@pyroscope/nodejs");
    return false;
  } catch {
    return "needs @pyroscope/nodejs, which `npm ci` installs";
  }
}
const skip = whyNoSdk();
const now = Math.floor(Date.now() / 1000);

/** Runs the service until `isDone`, which is given the SDK's log so far. Returns the whole log. */
async function runService(server, settings, isDone) {
  const env = { NODE_PATH: process.env.NODE_PATH, DEBUG: "pyroscope", PYROSCOPE_SERVER_ADDRESS: server.url };
  const program = join(ROOT, "tests/api/fixtures/pyroscope-service.cjs");
  const service = start(process.execPath, [program, JSON.stringify(settings)], { env, cwd: temporaryFolder() });
  await until("the SDK to push", async () => {
    assert.equal(service.child.exitCode, null, service.output.stderr);
    return isDone(service.output.stderr);
  }).finally(() => service.child.stdin.end());
  const { status, stderr } = await service.done;
  assert.equal(status, 0, stderr);
  return stderr;
}

/** The weight under functions of this name, or 0 if nothing has been pushed. */
async function weightOf(server, name, parameters) {
  const reply = await server.get("top", { source: "series", from: now - HOUR, to: now + HOUR, focus: `:${name}:`, ...parameters });
  return reply.status === 200 ? reply.json.weight : 0;
}

test("the SDK's wall time, CPU time, heap and labels arrive", { skip }, async (t) => {
  const server = await startServer(t);
  const match = ["service=web", "region=eu"];
  let heapPushes = 0;
  const log = await runService(server, {}, async () => {
    const { weights = [] } = (await server.get("timeline", { source: "series", from: now, to: now + 200, buckets: 200, event: "inuse_space" })).json;
    heapPushes = weights.filter(Boolean).length;
    return heapPushes >= 3 && weightOf(server, "renderPage", { match, event: "cpu", tag: "route=/home" });
  });
  assert.doesNotMatch(log, /rejected|Error/);

  const { series } = await ask(server, "series", now - HOUR, now + HOUR);
  assert.deepEqual(series.flatMap(({ events }) => events.map(({ name }) => name)).sort(), ["cpu", "inuse_objects", "inuse_space", "wall"]);
  assert.ok(await weightOf(server, "renderPage", { match, event: "wall" }));
  const cache = (await weightOf(server, "fillCache", { match, event: "inuse_space" })) / 2 ** 20;
  assert.ok(cache > 20 && cache < 60, `32 MiB are averaged over ${heapPushes} seconds, and not summed: ${cache}`);
});

test("the SDK sends a token as Bearer or Basic, and is refused without one", { skip }, async (t) => {
  const server = await startTeamServer(t);
  const token = await server.tokenFor("push");
  const has = (appName) => weightOf(server, "renderPage", { match: `service=${appName}`, event: "wall" });
  const [refused, ...accepted] = await Promise.all([
    runService(server, { appName: "stranger" }, (log) => log.includes("rejected")),
    runService(server, { appName: "bearer", authToken: token }, () => has("bearer")),
    runService(server, { appName: "basic", basicAuthUser: "any", basicAuthPassword: token, tenantID: "team" }, () => has("basic")),
  ]);
  assert.match(refused, /HTTP 401/);
  assert.doesNotMatch(accepted.join(""), /rejected|Error/);
  assert.equal(await has("stranger"), 0);
});

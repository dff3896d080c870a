// What the server says is missing, checked by running the commands that it gives.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { temporaryFolder } from "../support/process.js";
import { recordingOfProgram } from "../support/program.js";
import { assertRefused } from "../support/server.js";
import { buildApp, NAMED, runFix, settled, settledStacks, startBareServer, tarOf } from "../support/symbols.js";

const missing = async (server, parameters) => (await server.api("symbols/missing", parameters)).missing;

for (const name of ["plain", `it's "a" $(b) \`c\` & d#e?f=g+%20`, "v[1-3] {x,y}\\[é"])
  for (const kind of ["recording", "anonymous"])
    test(`the fix for ${kind === "recording" ? "a" : "no"} build-id works for ${name}`, async (t) => {
      const folder = join(temporaryFolder(), name);
      mkdirSync(folder);
      const app = await buildApp("work", join(folder, name));
      const server = await startBareServer(t);
      const { id, warnings } = await server.upload(app[kind]);
      assert.equal((await missing(server))[0].fix, warnings[0].fix);
      assert.equal(/only if the file is unchanged/.test(warnings[0].message), kind === "anonymous");
      await runFix(warnings[0].fix);
      assert.deepEqual(await settledStacks(server, id), NAMED);
      assert.deepEqual(await missing(server), []);
    });

for (const kind of ["recording", "anonymous"])
  test(`a stripped program takes two fixes, with ${kind === "recording" ? "a" : "no"} build-id`, async (t) => {
    const app = await buildApp();
    writeFileSync(app.path, app.stripped);
    writeFileSync(`${app.path}.debug`, app.debug);
    const server = await startBareServer(t);
    const { id } = await server.upload(app[kind]);
    for (const needs of ["executable", "debuginfo"]) {
      const [row] = await missing(server);
      assert.equal(row.needs, needs);
      await runFix(row.fix);
      await settled(server, id);
    }
    assert.deepEqual(await server.stacks(), NAMED);
  });

test("the list sums over profiles, worst first", async (t) => {
  const [small, large] = [await buildApp("small"), await buildApp("large")];
  const server = await startBareServer(t);
  await server.upload(recordingOfProgram(large, { large: 5 }));
  await server.upload(recordingOfProgram(small, { small: 7 }));
  const newest = await server.upload(recordingOfProgram(large, { large: 4 }));
  const rows = await missing(server);
  assert.deepEqual(rows.map(({ build_id, path, samples, profiles }) => [build_id, path, samples, profiles]), [
    [large.buildId, large.path, 9, 2],
    [small.buildId, small.path, 7, 1],
  ]);
  assert.equal(rows[0].profile, newest.id);
  assert.deepEqual(await missing(server, { limit: 1 }), [rows[0]]);
  assertRefused(await server.get("symbols/missing", { limit: 0 }), 400, /^limit/);
});

test("a module with all its files is not listed for an address that they do not name", async (t) => {
  const app = await buildApp();
  const gap = { ...app, offsets: { gap: app.codeOffset + 0xf00 } };
  const server = await startBareServer(t);
  await server.upload(await tarOf({ "perf.data": recordingOfProgram(gap, { gap: 1 }), app: app.full }));
  assert.deepEqual(await server.stacks(), { "app;[app]": 1 });
  assert.deepEqual(await missing(server), []);
});

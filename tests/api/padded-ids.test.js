// Older perf pads a short build-id with zeros to 20 bytes.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { build, decoded, describe, recordingAt, sourceFile } from "../support/elf.js";
import { temporaryFolder } from "../support/process.js";
import { attached, settledStacks, startBareServer } from "../support/symbols.js";

const DIGITS = "1112131415161718191a1b1c1d1e1f20";
const IDS = [4, 8, 12, 16].map((size) => DIGITS.slice(0, 2 * size));

const source = sourceFile("app.c", "int main(void) {}");
const ENDING_IN_ZERO = ["1112131415161700", "1112131415161718191a1b1c1d1e1f00"];
const apps = await Promise.all([...IDS, ...ENDING_IN_ZERO].map(async (id) => describe(await build(`cc -Wl,--build-id=0x${id}`, [source]))));

for (const app of apps) {
  const id = app.buildId;
  const padded = id.padEnd(40, "0");
  const recording = recordingAt({ ...app, buildId: padded }, [app.symbols.main]);

  test(`${id} is missing, stored and served under its own length`, async (t) => {
    const server = await startBareServer(t);
    const profile = await server.upload(recording);
    assert.equal((await server.api("symbols/missing")).missing[0].build_id, id);
    await server.upload(readFileSync(app.path));
    assert.deepEqual(await settledStacks(server, profile.id), { "0;main": 1 });
    await attached(server, profile.id, { path: app.path, build_id: padded });
    for (const spelling of [id, padded])
      assert.equal((await server.request("GET", `/buildid/${spelling}/executable`)).status, 200, spelling);
  });

  test(`${id} is found in a cache under either spelling`, async (t) => {
    for (const spelling of [id, padded]) {
      const folder = temporaryFolder();
      const entry = join(folder, ".build-id", spelling.slice(0, 2), spelling.slice(2), "elf");
      mkdirSync(dirname(entry), { recursive: true });
      copyFileSync(app.path, entry);
      const server = await startBareServer(t, { args: ["--symbol-path", folder] });
      assert.deepEqual((await decoded(server, recording)).stacks, ["main"], spelling);
    }
  });
}

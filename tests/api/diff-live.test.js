// `stackyard diff` of two programs, with real perf.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { client, NO_SERVER } from "../support/client.js";
import { whyNoRecording } from "../support/live.js";
import { outputOf, ROOT, temporaryFolder } from "../support/process.js";
import { startBareServer } from "../support/symbols.js";

const skip = await whyNoRecording();

async function compile(name, turns) {
  const path = join(temporaryFolder(), name);
  await outputOf("gcc", ["-O1", "-g", "-Wl,--build-id", `-DENCODE_TURNS=${turns}`, "-o", path, join(ROOT, "tests/api/fixtures/stages.c")]);
  return path;
}

test("programs with different names compare function by function, here and on the server", { skip }, async (t) => {
  const server = await startBareServer(t);
  const env = { TMPDIR: temporaryFolder() };
  const commands = ["--base-command", await compile("app", 10_000), "--candidate-command", await compile("app.new", 200_000)];
  const { status, stdout, stderr } = await client(server.url, ["diff", ...commands, "--runs", "8", "--frequency", "999", "--fail-over", "50"], { env });
  assert.equal(status, 3, stderr + stdout);
  assert.match(stdout, /^\| `encode` \| [1-9].*\*\*slower/m);
  assert.doesNotMatch(stdout, /served/);
  assert.deepEqual(readdirSync(env.TMPDIR), []);

  const { rows } = await server.api("diff", { "base.match": "side=base", match: "side=candidate" });
  assert.deepEqual([rows[0].name, rows[0].verdict], ["encode", "increase"]);
  const parse = rows.filter(({ name }) => name === "parse");
  assert.deepEqual(parse.map(({ before, after }) => before > 0 && after > 0), [true]);
});

test("perf passes on a command's failure, and its own is told apart", { skip }, async () => {
  const diff = (...more) => client(NO_SERVER, ["diff", "--no-upload", "--candidate-command", "true", ...more]);
  const failed = await diff("--base-command", "echo broken; exit 3");
  assert.deepEqual([failed.status, failed.stdout], [1, ""]);
  assert.match(failed.stderr, /^broken$.*the base command exited with status 3/ms);
  const refused = await diff("--base-command", "true", "--event", "no-such-event");
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /no-such-event.*perf could not record/s);
});

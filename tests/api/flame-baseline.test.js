import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";
import { flameStacks } from "../support/slices.js";

test("one tree holds both sides, with what came and what went", async (t) => {
  const server = await startServer(t);
  for (let run = 0; run < 2; run++) await server.upload("main;f.isra.0 3\nmain;gone 5\n", { v: "1" });
  await server.upload("main;f 4\nmain;new 1\n", { v: "2" });
  const sides = { match: "v=2", "base.match": "v=1" };
  const flame = await server.api("flame", sides);
  assert.deepEqual(flameStacks(flame), { "main;f": 4, "main;new": 1 });
  assert.deepEqual(flameStacks(flame, "base_self"), { "main;f": 6, "main;gone": 10 });
  assert.deepEqual([flame.profiles, flame.base.profiles, flame.nodes.base_total[0]], [1, 2, 16]);
  const transformed = await server.api("flame", { ...sides, ignore: "gone", invert: 1 });
  assert.deepEqual(flameStacks(transformed, "base_self"), { "f;main": 6 });
  assertRefused(await server.get("flame", { ...sides, "base.match": "v=0" }), 422, /baseline/);
  assertRefused(await server.get("flame", { ...sides, match: "v=0" }), 422, /candidate/);
});

test("a filter holds for both sides unless the baseline has its own", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf({ f: 1 }, { comm: "old" }), { v: "1" });
  await server.upload(recordingOf({ f: 2 }, { comm: "new" }), { v: "2" });
  const query = { match: "v=2", "base.match": "v=1", comm: "new" };
  assert.equal((await server.api("flame", query)).base.weight, 0);
  assert.equal((await server.api("flame", { ...query, "base.comm": "old" })).base.weight, 1000);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { parseFolded, startServer } from "../support/server.js";

test("folded lines hold weights, or counts on request", async (t) => {
  const server = await startServer(t);
  await server.upload(recordingOf({ "main;a": 3, main: 1 }, { period: 7 }));
  const { text, headers } = await server.get("export", { format: "folded" });
  assert.deepEqual(text.split("\n").sort(), ["", "app;main 7", "app;main;a 21"]);
  assert.deepEqual(await server.stacks(), { "app;main": 1, "app;main;a": 3 });
  assert.equal(headers["x-content-type-options"], "nosniff");
  assert.match(headers["content-security-policy"], /sandbox/);
});

test("no name can break a folded line", async (t) => {
  const server = await startServer(t);
  const writer = new PerfWriter().comm(1, "a;b c");
  await server.upload(writer.sample({ pid: 1, kernel: [writer.named("x;y 5\nz")] }).file());
  assert.match(await server.api("export"), /^a:b c;x:y 5.z 1000\n$/u);
});

test("an export larger than the reply's buffers arrives whole", async (t) => {
  const server = await startServer(t);
  const names = Array.from({ length: 3000 }, (_, i) => `${"long".repeat(80)}${i}`);
  await server.upload(recordingOf(Object.fromEntries(names.map((name) => [name, 1]))));
  const expected = Object.fromEntries(names.map((name) => [`app;${name}`, 1000]));
  assert.deepEqual(parseFolded(await server.api("export")), expected);
});

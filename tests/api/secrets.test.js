import assert from "node:assert/strict";
import { test } from "node:test";

import { PerfWriter } from "../support/perf-writer.js";
import { startServer } from "../support/server.js";

test("a password in the recorded command is neither shown nor found", async (t) => {
  const server = await startServer(t);
  const command = ["perf", "record", "app", "--password=hunter2"];
  const recording = new PerfWriter({ command }).comm(100, "app").sample({ pid: 100, user: [0x1000] }).file();
  const text = `# ========\n# cmdline : ${command.join(" ")} \n# ========\n#\napp 7 1.500000: 10 cycles:\n\t401136 work+0x6 (/opt/app)\n\n`;
  for (const body of [recording, text]) assert.equal((await server.upload(body)).command, "perf record app --password=***");
  const found = async (q) => (await server.api("profiles", { q })).profiles.length;
  assert.deepEqual([await found("--password"), await found("hunter")], [2, 0]);
});

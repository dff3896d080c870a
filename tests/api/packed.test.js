// Unpacking happens inside the worker's sandbox, so each format is also tried through the server.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { outputOf } from "../support/process.js";
import { startServer } from "../support/server.js";
import { FOLDED, saved, STACKS } from "../support/uploads.js";

for (const packer of [
  "gzip -c perf.data",
  "zstd -c perf.data",
  "xz -c perf.data",
  "bzip2 -c perf.data",
  "zip -q - perf.data",
  "tar -cf - perf.data",
  "mv perf.data café.data && tar -czf - café.data",
])
  test(`\`${packer}\` gives the same profile, and is kept as sent`, async (t) => {
    const cwd = dirname(saved(recordingOf(STACKS)));
    await outputOf("sh", ["-c", `${packer} >packed`], { cwd });
    const packed = readFileSync(join(cwd, "packed"));
    const server = await startServer(t);
    const { id, warnings } = await server.upload(packed);
    assert.deepEqual([await server.stacks(), warnings], [FOLDED, []]);
    assert.deepEqual((await server.get(`profiles/${id}/original`)).bytes, packed);
  });

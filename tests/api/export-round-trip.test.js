// Exports come back in with the same weights, `convert` writes what the server does, and a reader
// may leave early.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { after, before, test } from "node:test";

import { startOnTerminal } from "../support/client.js";
import { HOSTILE_NAMES, hostileRecording, selfWeights } from "../support/exports.js";
import { recordingOf } from "../support/perf-writer.js";
import { outputOf, run, STACKYARD, until } from "../support/process.js";
import { startServer } from "../support/server.js";
import { saved } from "../support/uploads.js";

const TWO_EVENTS = recordingOf({ cycles: { "main;a": 5, main: 2 }, instructions: { "main;b": 3 } });
const SELECTIONS = {
  "hostile names": [[hostileRecording()]],
  "the lesser of two events": [[TWO_EVENTS], { event: "instructions" }],
  "merged profiles": [[TWO_EVENTS, recordingOf({ cycles: { "main;a": 1, other: 9 } }, { period: 7 })]],
  "imported sums": [[`main;${"long".repeat(1000)} 7\n;# alone 3\nmain;a 11\n`]],
};

let server;
before(async () => (server = await startServer(null)));
after(() => server.stop());

for (const format of ["folded", "pprof", "speedscope", "perf-script"])
  for (const [what, [inputs, more]] of Object.entries(SELECTIONS))
    test(`${format} uploads again with the same self weights: ${what}`, async () => {
      const uploads = await Promise.all(inputs.map((input) => server.upload(input)));
      const query = { profile: uploads.map(({ id }) => id), ...more };
      const again = await server.upload((await server.get("export", { format, ...query })).bytes);
      assert.equal(again.format, format);
      assert.deepEqual(again.warnings.filter(({ code }) => code === "skipped-lines"), []);
      const spelt = (name) => (format === "folded" ? name.replaceAll(";", ":") : name);
      const expected = Object.entries(await selfWeights(server, query)).map(([name, self]) => [spelt(name), self]);
      assert.deepEqual(await selfWeights(server, { profile: again.id }), Object.fromEntries(expected));
    });

test("convert writes the same bytes as the server", async () => {
  const path = saved(hostileRecording());
  const { id } = await server.upload(readFileSync(path), { _name: "perf.data" });
  for (const format of ["folded", "pprof", "speedscope", "perf-script", "svg", "text", "csv"]) {
    await outputOf(STACKYARD, ["convert", path, "--to", format, "-o", `${path}.out`]);
    const { bytes } = await server.get("export", { format, profile: id });
    assert.ok(bytes.length > HOSTILE_NAMES.join("").length, format);
    assert.deepEqual(readFileSync(`${path}.out`), bytes, format);
  }
});

test("convert reports a full disk, and keeps pprof off a terminal", async () => {
  const path = saved(`main;a 100000\n`);
  for (const format of ["folded", "pprof", "perf-script"]) {
    const { status, stderr } = await run(STACKYARD, ["convert", path, "--to", format, "-o", "/dev/full"]);
    assert.equal(status, 1);
    assert.match(stderr, /^[^\n]*cannot write \/dev\/full: No space left on device\n$/);
  }
  const { status, stdout } = await startOnTerminal("", ["convert", path, "--to", "pprof"]).done;
  assert.equal(status, 2);
  assert.match(stdout, /binary.*-o/);
});

test("an export of hundreds of gigabytes starts at once, and ends when its reader leaves", async (t) => {
  const own = await startServer(t);
  const exports = async () => Number(/^stackyard_exports_in_flight (\d+)/m.exec((await own.request("GET", "/metrics")).text)[1]);
  await own.upload(`${`${"long".repeat(500)};`.repeat(2000)}leaf 100000\n`);
  const [reply] = await once(get(`${own.url}/api/v1/export?format=perf-script`, { agent: false }), "response");
  assert.match(String((await once(reply, "data"))[0]), /^all .*\n\t0 leaf/);
  assert.equal(await exports(), 1);
  reply.destroy();
  await until("the export to end", async () => (await exports()) === 0);
  assert.doesNotMatch(own.log, /broke off/);
});

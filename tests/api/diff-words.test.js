// The Markdown and the dashboard give a comparison in the same figures and words.
import assert from "node:assert/strict";
import { test } from "node:test";

import { verdictLabel } from "../../web/compare/comparison.js";
import { formatDifference, formatRelative, formatValue } from "../../web/lib/measures.js";
import { pprofOf } from "../support/pprof-writer.js";
import { startServer } from "../support/server.js";

/** Either side of each change of unit or digits, and halves, which C and JavaScript round apart. */
const WEIGHTS = [0, 1, 5, 9, 25, 999, 1000, 1005, 1125, 9995, 9996, 99949, 99950, 999499, 999500, 1e6, 4194304, 1125e6, 5997e7, 9e10, 36e11, 4e15];
const EVENTS = [["cpu", "nanoseconds"], ["off-cpu", "microseconds"], ["alloc_space", "bytes"], ["cycles", "count"], ["locks", "waits"]];

function cellsByName(markdown) {
  const rows = markdown.split("\n").filter((line) => line.startsWith("| `"));
  return new Map(rows.map((line) => line.slice(2, -2).split(" | ")).map(([name, ...cells]) => [name.slice(1, -1), cells]));
}

for (const [event, unit] of EVENTS) {
  test(`figures of ${unit} agree`, async (t) => {
    const server = await startServer(t);
    for (const [build, weights] of [["old", WEIGHTS], ["new", [...WEIGHTS.slice(1), 0]]])
      await server.upload(pprofOf(Object.fromEntries(weights.map((weight, i) => [`f${i}`, weight])), { event, unit, seconds: 7 }), { build, jobs: 400 });
    for (const measure of ["absolute", "rate", "share", "per:jobs"]) {
      const asked = { "base.match": "build=old", match: "build=new", measure };
      const reply = await server.api("diff", asked);
      assert.equal(reply.rows.length, WEIGHTS.length);
      const onScreen = reply.rows.map((row) => [
        row.name,
        [formatValue(row.before, reply), formatValue(row.after, reply), formatDifference(row.after - row.before, reply), formatRelative(row)],
      ]);
      assert.deepEqual(cellsByName(await server.api("diff", { ...asked, format: "markdown" })), new Map(onScreen), measure);
    }
  });

  test(`verdicts on ${unit} agree`, async (t) => {
    const server = await startServer(t);
    for (const [build, up, down] of [["old", 2e6, 3e6], ["new", 4e6, 2.5e6]])
      for (const wobble of [0, 1e3, -1e3])
        await server.upload(pprofOf({ "a;up": up + wobble, "b;down": down - wobble, same: 9e6 + wobble, also: 8e6 }, { event, unit }), { build });
    const asked = { "base.match": "build=old", match: "build=new" };
    const reply = await server.api("diff", asked);
    const cells = cellsByName(await server.api("diff", { ...asked, format: "markdown" }));
    assert.deepEqual([cells.get("up").at(-1), cells.get("down").at(-1)], [`**${verdictLabel("increase", reply)}**`, verdictLabel("decrease", reply)]);
  });
}

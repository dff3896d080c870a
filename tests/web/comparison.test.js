import assert from "node:assert/strict";
import { test } from "node:test";

import { formatDifference, formatRelative, formatValue, headline, listedRows, totalLine } from "../../web/compare/comparison.js";
import { measureChanges, undrawnFunctions } from "../../web/compare/frame-changes.js";
import { proposeComparisons } from "../../web/compare/sides.js";
import { FlameTree } from "../../web/flame/tree.js";

const TIME = { event: "cpu-clock", unit: "nanoseconds", measure: "absolute" };
const FAULTS = { event: "page-faults", unit: "count", measure: "absolute" };
const row = (name, before, after, verdict, more) => ({ name, before, after, verdict, ...more });
const ENCODE = row("encode", 480e6, 521e6, "increase");
const PARSE = row("parse", 300e6, 301e6, "noise");

function diffOf(rows, more) {
  return { ...TIME, base_runs: 5, runs: 5, total: row(undefined, 780e6, 822e6, "noise"), rows, ...more };
}
const text = (phrases) => phrases.map((phrase) => phrase.text ?? phrase).join("");
const says = (rows, more) => text(headline(diffOf(rows, more)));

test("the sentence gives the largest change of each kind", () => {
  assert.equal(says([ENCODE, PARSE]), "1 function got slower: encode +8.5% (+41.0 ms a run), 5 runs against 5; 1 within noise.");
  assert.equal(
    says([ENCODE, row("new", 0, 2e6, "increase"), row("log", 9e6, 0, "decrease")], { base_runs: 3 }),
    "2 functions got slower, most of all encode +8.5% (+41.0 ms a run);\n1 function got faster: log gone (−9.00 ms a run), 5 runs against 3.",
  );
  assert.equal(says([PARSE]), "No function changed by more than noise: 5 runs against 5, 1 function compared.");
  assert.equal(text(totalLine(diffOf([]))), "The total went from 780 ms to 822 ms a run: +5.4%, which is within noise.");
});

test("only time gets slower", () => {
  assert.match(says([ENCODE], { event: "alloc_space", unit: "bytes" }), /took more bytes: encode \+8\.5% \(\+41\.0 MB a run\)/);
  assert.match(says([row("map", 40, 10, "decrease")], FAULTS), /had fewer page-faults: map −75\.0% \(−30 a run\)/);
  assert.match(says([ENCODE], { event: "off-cpu" }), /had longer waits/);
  assert.match(says([row("encode", 0.2, 0.25, "increase")], { measure: "share" }), /took a larger share: encode \+25\.0% \(\+5\.00 pt\),/);
  assert.match(says([ENCODE], { measure: "per:requests" }), /\(\+41\.0 ms per unit of requests\)/);
});

test("one run gets a difference, and no verdict", () => {
  const unknown = { ...ENCODE, verdict: "unknown" };
  assert.equal(
    says([unknown], { runs: 1, total: unknown }),
    "Too few runs for a verdict: 1 run against 5.\nThe largest difference is encode +8.5% (+41.0 ms a run); noise is unknown.",
  );
});

test("a small mean keeps its fraction", () => {
  assert.deepEqual([0.4, 1.25, 9.99, 1234.5].map((value) => formatValue(value, FAULTS)), ["0.4", "1.3", "10", "1,235"]);
  assert.deepEqual([-0.25, 0].map((value) => formatDifference(value, TIME)), ["−0.25 ns", "0 s"]);
  assert.deepEqual([0.5, 2.5].map((value) => formatValue(value, { unit: "microseconds" })), ["500 ns", "2.50 µs"]);
  assert.equal(formatRelative({ before: 0, after: 3 }), "new");
});

test("a search finds rows that are folded away", () => {
  const listed = (view) => listedRows(diffOf([ENCODE, PARSE]), { noise: false, search: "", ...view });
  assert.deepEqual([listed(), listed({ noise: true }), listed({ search: "PAR" })], [[ENCODE], [ENCODE, PARSE], [PARSE]]);
});

// Two baseline runs against four. `encode` grew under `write` and shrank under `read`, and `write`
// has callees that were pruned.
const NAMES = ["", "write", "read", "encode", "old"];
const NODES = { parent: [0, 0, 0, 1, 2, 0], frame: [0, 1, 2, 3, 3, 4] };
const BASELINE = { self: [0, 20, 0, 100, 40, 40], total: [220, 140, 40, 100, 40, 40] };
const CANDIDATE = { self: [0, 80, 0, 400, 40, 0], total: [560, 520, 40, 400, 40, 0] };

function changesOf({ swapped = false, judged = true } = {}) {
  const [base, drawn] = swapped ? [CANDIDATE, BASELINE] : [BASELINE, CANDIDATE];
  const frames = NAMES.map((name) => ({ name, kind: name ? "user" : "root" }));
  const tree = new FlameTree({ frames, nodes: { ...NODES, ...drawn, base_self: base.self, base_total: base.total } });
  const summed = (name, base_weight, weight, verdict) =>
    row(name, base_weight / 2, weight / 4, judged ? verdict : "unknown", { base_weight, weight });
  const rows = [summed("encode", 140, 440, "increase"), summed("old", 40, 0, "decrease"), summed("write", 20, 80, "noise")];
  const diff = diffOf(rows, { total: summed(undefined, 220, 560, "noise") });
  const changes = measureChanges(tree, diff, swapped);
  return { diff, ...changes, strengths: NODES.parent.map((_, node) => changes.strength(node)) };
}

test("frames are means of the runs, whichever side gives the widths", () => {
  for (const swapped of [false, true]) {
    const { before, after } = changesOf({ swapped });
    assert.deepEqual(before.total, [110, 70, 20, 50, 20, 20]);
    assert.deepEqual(after.total, [140, 130, 10, 100, 10, 0]);
  }
});

test("a frame has the colour of its function's verdict, as strong as its own change", () => {
  assert.deepEqual(changesOf().strengths, [0, 0, 0, 1, 0.001, -0.5]);
  assert.deepEqual(changesOf({ judged: false }).strengths, [0, 0.25, 0, 1, -0.25, -0.5]);
});

test("what only the other side ran is counted", () => {
  const { diff } = changesOf();
  assert.deepEqual(undrawnFunctions(diff, false), { rows: [diff.rows[1]], part: 20, all: 110 });
  assert.deepEqual(undrawnFunctions(diff, true).rows, []);
});

test("the newest two builds of each service are proposed", () => {
  const runs = (service, commit) => ["3", "2", "1"].map((run) => ({ labels: { service, commit, run, host: commit } }));
  const profiles = [...runs("api", "c"), ...runs("web", "c"), ...runs("api", "b").slice(1), ...runs("api", "b"), ...runs("api", "a")];
  const [api] = proposeComparisons(profiles);
  assert.deepEqual(api, { key: "commit", shared: ["service=api"], base: "b", candidate: "c", baseRuns: 5, runs: 3 });
  assert.deepEqual(proposeComparisons(profiles.slice(0, 1)), []);
});

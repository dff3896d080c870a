import assert from "node:assert/strict";
import { test } from "node:test";

process.env.TZ = "Europe/Berlin"; // before the modules make their date formats
const { dateTicks, formatDateTime, valueTicks } = await import("../../web/history/axes.js");
const { describeOrigin, marksOf } = await import("../../web/history/changes.js");
const { findMixture, shortValue, varyingKeys } = await import("../../web/history/labels.js");
const { addPick, between, comparedSides, extendPick, formatPicks, parsePicks, togglePick } =
  await import("../../web/history/picks.js");
const { measurablePoints, measureOf, mergeSearches, nearestDot, positionPoints, valueOf, withMeasure } =
  await import("../../web/history/points.js");

const labels = (ticks) => ticks.map(({ label }) => label).join(", ");
const seconds = (time) => Date.parse(time) / 1000;
const pointsAt = (...times) => times.map((time) => ({ time: new Date(time * 1000).toISOString() }));
const runs = (count, about) => Array.from({ length: count }, (_, i) => ({ profile: `p${i}`, weight: 100, ...about(i) }));

test("values have round ticks in one unit", () => {
  assert.equal(labels(valueTicks(1.3e9, "nanoseconds", 4)), "0, 0.5 s, 1.0 s, 1.5 s");
  assert.equal(labels(valueTicks(1.3e6, "microseconds", 4)), "0, 0.5 s, 1.0 s, 1.5 s");
  assert.equal(labels(valueTicks(0.003, "share", 3)), "0, 0.1%, 0.2%, 0.3%");
  assert.equal(labels(valueTicks(4e6, "bytes", 2)), "0, 2 MB, 4 MB");
  assert.equal(labels(valueTicks(2, "count", 8)), "0, 1, 2");
  assert.equal(labels(valueTicks(0.04, "count", 2, false)), "0, 0.02, 0.04");
  assert.equal(labels(valueTicks(0, "nanoseconds", 8)), "0, 1 ns");
});

test("times have round ticks on the reader's clock, also across summer time", () => {
  const between = (first, last) => labels(dateTicks(seconds(first), seconds(last), 4));
  assert.equal(between("2026-01-01T10:00:01", "2026-01-01T10:00:08"), "10:00:02, 10:00:04, 10:00:06, 10:00:08");
  assert.equal(between("2026-03-28T17:00", "2026-03-29T13:00"), "18:00, Mar 29, 06:00, 12:00");
  assert.equal(between("2026-03-27T09:00", "2026-03-31T09:00"), "Mar 28, Mar 29, Mar 30, Mar 31");
  assert.equal(between("2025-11-10T00:00", "2026-08-01T00:00"), "Jan 2026, Apr 2026, Jul 2026");
  assert.equal(between("1970-06-01T00:00", "2026-08-01T00:00"), "Jan 1990, Jan 2010");
  assert.equal(formatDateTime(seconds("2026-07-01T22:00:05Z")), "2026-07-02 00:00:05");
});

test("points of one second share it out", () => {
  assert.deepEqual(positionPoints(pointsAt(0, 0, 1, 2), false, 4).positions, [0, 0.25, 0.5, 1]);
  assert.deepEqual(positionPoints(pointsAt(7, 7), false, 4).positions, [0.25, 0.75]);
  assert.deepEqual(positionPoints(pointsAt(7), false, 4).positions, [0.5]);
  assert.deepEqual(positionPoints(pointsAt(0, 1, 2, 1e6), true, 4).positions, [0.125, 0.375, 0.625, 0.875]);
});

test("a measure survives its link, and divides each run by its own figure", () => {
  const point = { self: 1, total: 2, weight: 4, duration: 10, labels: { requests: "8" } };
  const links = [["", ""], ["self", ""], ["share", ""], ["self-share", ""], ["self", "share"], ["", "rate"], ["", "per:requests"]];
  const measures = links.map(([show, measure]) => measureOf({ show, measure }));
  assert.deepEqual(measures.map((measure) => valueOf(point, measure)), [2, 1, 0.5, 0.25, 0.25, 0.2, 0.25]);
  assert.deepEqual(measures.map((measure) => measureOf(withMeasure({}, measure))), measures);
  assert.equal(valueOf({ self: 0, total: 0, weight: 0 }, measures[2]), 0);
});

test("a run that lacks the measure's divisor has no dot", () => {
  const points = [["5", 1], ["0", null], ["many", 0], [undefined, 2]].map(([n, duration]) => ({ duration, labels: { n } }));
  assert.deepEqual(measurablePoints(points, "per:n"), [points[0]]);
  assert.deepEqual(measurablePoints(points, "rate"), [points[0], points[3]]);
});

test("the nearest dot within reach is pointed at", () => {
  const dots = [{ x: 0, y: 0 }, { x: 10, y: 0 }];
  assert.deepEqual([4, 6, 40].map((x) => nearestDot(dots, x, 0, 20)), [0, 1, -1]);
});

test("there are at most two picks, and no run is in both", () => {
  const [a, b] = [between(0, 3), between(6, 9)];
  assert.deepEqual(togglePick([a, b], 5), [b, between(5, 5)]);
  assert.deepEqual(togglePick([a, b], 2), [b]);
  assert.deepEqual(addPick([a], between(2, 8)), [between(0, 1), between(2, 8)]);
  assert.deepEqual(addPick([b], between(2, 8)), [between(9, 9), between(2, 8)]);
  assert.deepEqual(addPick([a], between(0, 4)), [between(0, 4)]);
  assert.deepEqual([4, 8, 12].map((index) => extendPick([a, b], index)[1]), [between(4, 9), between(6, 8), between(6, 12)]);
  assert.deepEqual(extendPick([], 2), [between(2, 2)]);
});

test("picks survive their link, but for one whose run is gone", () => {
  const points = runs(6, () => ({}));
  const picks = [between(3, 5), between(1, 1)];
  assert.deepEqual(formatPicks(points, picks), ["p3..p5", "p1"]);
  assert.deepEqual(parsePicks(points, ["p5..p3", "p0..gone", "p1"]), picks);
});

test("many picked runs are compared by their times, unless those select another run", () => {
  const picks = [between(100, 199), between(0, 99)];
  const apart = runs(200, (i) => pointsAt(i)[0]);
  assert.deepEqual(comparedSides(apart, picks, ["a=b"], apart), {
    baseIds: undefined, baseMatches: ["a=b"], baseFrom: "0", baseTo: "99", matches: ["a=b"], from: "100", to: "199",
  });
  const sharing = runs(200, (i) => pointsAt(i === 100 ? 99 : i)[0]);
  const { baseIds, ids, from } = comparedSides(sharing, picks, ["a=b"], sharing);
  assert.deepEqual([[...baseIds, ...ids], ids.length, from], [sharing.map(({ profile }) => profile), 100, undefined]);
});

test("of the labels that vary, the commit is first and the machine's are last", () => {
  const points = runs(2, (i) => ({ labels: { arch: "x", host: `h${i}`, attempt: `${i}`, version: `${i}`, git_commit: `${i}`, ...(i && { zone: "b" }) } }));
  assert.deepEqual(varyingKeys(points), ["git_commit", "version", "attempt", "zone", "host"]);
  assert.deepEqual(["0123456789abcdef".repeat(2), "release-candidate-2"].map(shortValue), ["0123456789", "release-candidate-2"]);
});

test("runs are a mixture if their service differs, or if unlike runs take turns", () => {
  const keyOf = (about) => findMixture(runs(12, about))?.key;
  assert.deepEqual(findMixture(runs(3, (i) => ({ labels: i ? { service: "api" } : {} }))), {
    key: "service", groups: [{ value: "api", runs: 2 }, { value: "", runs: 1 }],
  });
  assert.equal(keyOf((i) => ({ labels: { input: `${i % 2}` }, weight: i % 2 ? 100 : 300 })), "input");
  assert.equal(keyOf((i) => ({ labels: { host: `${i % 2}` }, weight: 100 + i })), undefined);
  assert.equal(keyOf((i) => ({ labels: { commit: `${i >> 2}` }, weight: 100 << (i >> 2) })), undefined);
  assert.equal(keyOf((i) => ({ labels: { job: `${i}` } })), undefined);
});

test("a step is put down to one commit only if no other could have brought it", () => {
  const origin = (candidates) => describeOrigin({ labels: { commit: { before: "a", after: candidates.at(-1), candidates: candidates.slice(0, 20), count: candidates.length } } }).long;
  assert.equal(origin(["b"]), "commit b (after a)");
  assert.equal(origin(["b", "c", "d"]), "one of 3 commits (a..d)");
  assert.equal(origin([..."bcdefghijklmnopqrstuvw"]), "one of 22 commits (a..w)");
  assert.equal(describeOrigin({ labels: {} }), undefined);
});

test("a chart has its own changes' marks, and levels only of the weight that it plots", () => {
  const changes = [
    { kind: "caller", name: "render", profile: "a", functions: [{ name: "copy", before: 1 }] },
    { kind: "function", name: "total", profile: "b", functions: [] },
    { kind: "total", name: "total", profile: "b", functions: [] },
  ];
  for (const change of changes) change.labels = {};
  const marks = (...chart) => marksOf(changes, ...chart).map(({ change, levels, chosen }) => [change.kind, change.profile, levels, chosen]);
  assert.deepEqual(marks("render", "total", ""), [["caller", "a", true, true]]);
  assert.deepEqual(marks("render", "self", "a"), [["caller", "a", false, true]]);
  assert.deepEqual(marks("copy", "self", "a"), [["function", "a", true, true]]);
  assert.deepEqual(marks("total", "self", ""), [["function", "b", true, true]]);
  assert.deepEqual(marks("", "total", "b"), [["caller", "a", false, false], ["total", "b", true, true]]);
  assert.deepEqual(marks("main", "total", "a"), []);
});

test("a function found under several events keeps its commonest", () => {
  const replies = [
    { event: "cycles", rows: [{ name: "f", profiles: 2 }, { name: "g", profiles: 1 }] },
    { event: "faults", rows: [{ name: "g", profiles: 5 }, { name: "f", profiles: 2 }] },
  ];
  assert.deepEqual(mergeSearches(replies), [
    { name: "g", profiles: 5, event: "faults" },
    { name: "f", profiles: 2, event: "cycles" },
  ]);
});

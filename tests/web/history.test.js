import assert from "node:assert/strict";
import { test } from "node:test";

process.env.TZ = "Europe/Berlin"; // before the modules make their date formats
const { dateTicks, formatDateTime, valueTicks } = await import("../../web/history/axes.js");
const { formatMeasure, mergeSearches, nearestDot, parseMeasure, positionPoints, togglePick, valueOf } =
  await import("../../web/history/points.js");

const labels = (ticks) => ticks.map(({ label }) => label).join(", ");
const seconds = (time) => Date.parse(time) / 1000;
const pointsAt = (...times) => times.map((time) => ({ time: new Date(time * 1000).toISOString() }));

test("values have round ticks in one unit", () => {
  assert.equal(labels(valueTicks(1.3e9, "nanoseconds", 4)), "0, 0.5 s, 1.0 s, 1.5 s");
  assert.equal(labels(valueTicks(1.3e6, "microseconds", 4)), "0, 0.5 s, 1.0 s, 1.5 s");
  assert.equal(labels(valueTicks(0.003, "share", 3)), "0, 0.1%, 0.2%, 0.3%");
  assert.equal(labels(valueTicks(4e6, "bytes", 2)), "0, 2 MB, 4 MB");
  assert.equal(labels(valueTicks(2, "count", 8)), "0, 1, 2");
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

test("a measure survives its link, and a profile of no weight has a share of zero", () => {
  const shows = ["", "self", "share", "self-share"];
  assert.deepEqual(shows.map((show) => formatMeasure(parseMeasure(show))), shows);
  assert.deepEqual(shows.map((show) => valueOf({ self: 1, total: 2, weight: 4 }, parseMeasure(show))), [2, 1, 0.5, 0.25]);
  assert.equal(valueOf({ self: 0, total: 0, weight: 0 }, parseMeasure("share")), 0);
});

test("the nearest dot within reach is pointed at, and a third pick replaces the first", () => {
  const dots = [{ x: 0, y: 0 }, { x: 10, y: 0 }];
  assert.deepEqual([4, 6, 40].map((x) => nearestDot(dots, x, 0, 20)), [0, 1, -1]);
  assert.deepEqual(togglePick(["a", "b"], "c"), ["b", "c"]);
  assert.deepEqual(togglePick(["a", "b"], "a"), ["b"]);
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

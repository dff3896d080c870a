import assert from "node:assert/strict";
import { test } from "node:test";

import { cellAt, heatGrid, outlineOf, rangeOfCells, shadePaths } from "../../web/profile/common/heat-grid.js";
import { draggedRange, rangeParameters, stepRange, timeTicks, writeSeconds } from "../../web/profile/common/time-range.js";

test("a drag goes either way, and stays inside the recording", () => {
  assert.deepEqual(draggedRange(0.75, -1, 8), { start: 0, end: 6 });
  assert.deepEqual(draggedRange(0.5, 2, 8), { start: 4, end: 8 });
});

test("a link has short numbers, and a range to the end holds the last sample", () => {
  assert.deepEqual(rangeParameters({ start: 1.23456, end: 3.45678 }, 8), { start: "1.23", end: "3.46" });
  assert.deepEqual(rangeParameters({ start: 0, end: 100 }, 500), { start: "0", end: "100" });
  assert.ok(Number(rangeParameters({ start: 4, end: 8.004 }, 8.004).end) > 8.004);
  assert.equal(writeSeconds(1e-7), "0.0000001");
});

test("keys move and resize a range within the recording", () => {
  const range = { start: 2, end: 4 };
  assert.deepEqual(stepRange(undefined, "later", 10), { start: 0, end: 1 });
  assert.deepEqual(stepRange(range, "later", 10), { start: 3, end: 5 });
  assert.deepEqual(stepRange(range, "later", 4.5), { start: 2.5, end: 4.5 });
  assert.deepEqual(stepRange(range, "narrower", 10), { start: 2.5, end: 3.5 });
  assert.deepEqual(stepRange({ start: 0, end: 8 }, "wider", 10), { start: 0, end: 10 });
});

test("ticks are round, in a unit that suits the length", () => {
  const labels = (duration) => timeTicks(duration, 5).map(({ label }) => label);
  assert.deepEqual(labels(20), ["0 s", "5 s", "10 s", "15 s"]);
  assert.deepEqual(labels(0.041), ["0 ms", "10 ms", "20 ms", "30 ms", "40 ms"]);
});

test("a heat map's column is a second, unless the recording is very short or long", () => {
  assert.deepEqual(heatGrid(20.5, 1e6), { columns: 21, rows: 50, columnSeconds: 1 });
  assert.deepEqual(heatGrid(0.95, 1000), { columns: 10, rows: 20, columnSeconds: 0.1 });
  assert.deepEqual(heatGrid(7200, 100), { columns: 73, rows: 10, columnSeconds: 100 });
});

test("cells run down and then across, so a range between two is one stretch of time", () => {
  const grid = { columns: 4, rows: 10, columnSeconds: 1 };
  assert.equal(cellAt(grid, 0.3, 0.75), 17);
  assert.equal(cellAt(grid, 2, -1), 30);
  assert.deepEqual(rangeOfCells(grid, 21, 17), { start: 1.7, end: 2.2 });
  assert.equal(outlineOf(grid, { start: 1.2, end: 1.5 }), "M1 2h1V5h-1Z");
  assert.equal(outlineOf(grid, { start: 1.7, end: 2.2 }), "M1 7h1V0H3V2h-1V10H1Z");
  assert.equal(outlineOf(grid, { start: 9, end: 10 }), "");
});

test("any weight gets a shade, and the peak the darkest", () => {
  const paths = shadePaths({ rows: 2 }, [0, 1, 1000]);
  assert.deepEqual([paths[0], paths.at(-1)], ["M0 1h1v1h-1z", "M1 0h1v1h-1z"]);
});

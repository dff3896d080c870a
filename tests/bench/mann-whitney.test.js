import assert from "node:assert/strict";
import { test } from "node:test";

import { mannWhitney } from "./mann-whitney.js";

test("the Mann-Whitney test gives the exact p-values of the tables of U, in either order", () => {
  for (const [first, second, p] of [
    [[1, 2], [3, 4], 2 / 6],
    [[1, 2, 3], [4, 5, 6], 2 / 20],
    [[1, 2, 3, 4], [5, 6, 7, 8], 2 / 70],
    [[1, 2, 3], [4, 5, 6, 7, 8], 2 / 56],
    [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], 2 / 252],
    [[1, 2, 3, 4, 7], [5, 6, 8, 9, 10], 8 / 252], // U = 2, the largest below 0.05
    [[1, 2, 3, 4, 8], [5, 6, 7, 9, 10], 14 / 252],
    [[1, 4], [2, 3], 1],
  ])
    assert.deepEqual([mannWhitney(first, second), mannWhitney(second, first)], [p, p]);
});

test("tied values share a rank", () => {
  assert.equal(mannWhitney([7, 7, 7], [7, 7, 7]), 1);
  assert.equal(mannWhitney([1, 2, 3], [3, 4, 5]), 4 / 20);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { nextSort, rowWindow, sortRows } from "../../web/ui/long-table.js";

const rows = [{ name: "b", n: 2 }, { name: "c", n: 10 }, { name: "a", n: 2 }];
const order = (key, reversed) => sortRows(rows, (row) => row[key], reversed).map(({ name }) => name).join("");

test("numbers go largest first and text from A, and ties keep their order either way", () => {
  assert.deepEqual([order("n", false), order("n", true)], ["cba", "bac"]);
  assert.deepEqual([order("name", false), order("name", true)], ["abc", "cba"]);
  assert.equal(rows[0].name, "b");
});

test("a second click on a heading reverses it, and a third restores it", () => {
  assert.deepEqual(["total", "self", "-self"].map((sort) => nextSort(sort, "self")), ["self", "-self", "self"]);
});

test("the rows that are built cover the view wherever it is, and are few", () => {
  for (const count of [0, 5, 1000])
    for (let top = 0; top < count + 40; top += 0.75) {
      const { first, end } = rowWindow(count, top, 27.2);
      assert.ok(first <= Math.min(top, end) && end >= Math.min(count, top + 27.2) && end <= count, `${top} of ${count}`);
      assert.ok(end - first < 100);
    }
});

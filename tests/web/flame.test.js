import assert from "node:assert/strict";
import { test } from "node:test";

import { boxAt, layOut, step } from "../../web/flame/layout.js";
import { FlameCache, FlameTree } from "../../web/flame/tree.js";

/** From rows of [name, parent, self, total, matched]. The name "hit" matches the search. */
function treeOf(rows, zoomed = 0) {
  const [parent, self, total, matched] = [1, 2, 3, 4].map((i) => rows.map((row) => row[i] ?? 0));
  return new FlameTree({
    unit: "count",
    zoomed,
    frames: rows.map(([name]) => ({
      name,
      key: name,
      kind: "user",
      module: "app",
      matches: name === "hit",
    })),
    nodes: {
      parent,
      self,
      total,
      matched,
      frame: [...rows.keys()],
      samples: total,
      self_samples: self,
    },
  });
}

// 20 of parse's 60 were pruned, and 5 of those match.
const tree = treeOf([
  ["", 0, 0, 100, 35],
  ["parse", 0, 10, 60, 35],
  ["draw", 0, 30, 40],
  ["hit", 1, 30, 30, 30],
  ["blit", 2, 10, 10],
]);
const picture = (rows) =>
  rows.map((row) =>
    row.map((box) => `${box.rest ? "…" : tree.name(box.node)} ${box.x}+${box.width}`),
  );

test("callees lie under their caller, and what was pruned keeps its room", () => {
  const rows = layOut(tree, 0, 1000);
  assert.deepEqual(picture(rows), [
    ["all 0+1000"],
    ["parse 0+600", "draw 600+400"],
    ["hit 0+300", "… 300+200", "blit 600+100"],
  ]);
  assert.equal(rows[2][1].matched, 5);
});

test("a zoomed frame and its callers span the width", () => {
  assert.deepEqual(picture(layOut(tree, 2, 1000)), [
    ["all 0+1000"],
    ["draw 0+1000"],
    ["blit 0+250"],
  ]);
});

test("a point finds its box, and self time has none", () => {
  const rows = layOut(tree, 0, 1000);
  const found = [
    [1, 599],
    [1, 600],
    [2, 550],
    [3, 0],
  ].map(([row, x]) => boxAt(rows, row, x)?.node);
  assert.deepEqual(found, [1, 2, undefined, undefined]);
});

test("arrows cross between callers, skip what was pruned and stop at the edges", () => {
  const rows = layOut(tree, 0, 1000);
  const from = (node) => ["up", "down", "left", "right"].map((way) => step(rows, tree, node, way));
  assert.deepEqual(from(0), [0, 1, 0, 0]);
  assert.deepEqual(from(2), [0, 4, 1, 2]);
  assert.deepEqual(from(3), [1, 3, 3, 4]);
});

test("keys lead back to their frame, or as near as they can", () => {
  assert.deepEqual(tree.keys(4), ["draw", "blit"]);
  assert.equal(tree.follow(["draw", "blit"]), 4);
  assert.equal(tree.follow(["draw", "gone", "blit"]), 2);
});

test("a stack 50,000 deep does not overflow ours", () => {
  const deep = treeOf(
    Array.from({ length: 50_000 }, (_, i) => ["f", Math.max(0, i - 1), i === 49_999 ? 1 : 0, 1]),
  );
  assert.equal(layOut(deep, 0, 100).length, 50_000);
  assert.equal(deep.follow(deep.keys(49_999)), 49_999);
});

test("the cache asks for more only where something was pruned", () => {
  const cache = new FlameCache();
  cache.add("q", tree);
  assert.equal(cache.find("q", ["draw"]).final, true);
  assert.equal(cache.find("q", ["parse"]).final, false);
  assert.equal(cache.find("q", ["parse", "pruned"]), undefined);
  assert.equal(cache.find("another query", []), undefined);

  const detail = treeOf(
    [
      ["", 0, 0, 100],
      ["parse", 0, 10, 60],
    ],
    1,
  );
  cache.add("q", detail);
  assert.deepEqual(cache.find("q", ["parse"]), { tree: detail, final: true });
  assert.equal(cache.find("q", []).tree, tree, "a zoomed reply lacks the frames beside the zoom");
});

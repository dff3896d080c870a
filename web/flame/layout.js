// Lays a flame graph out as rows of boxes, and finds boxes by position or by arrow key.

import { ROOT } from "./tree.js";

/** @import { FlameTree } from "./tree.js" */

/**
 * @typedef {object} Box
 * @property {number} node
 * @property {number} row
 * @property {number} x
 * @property {number} width
 * @property {number} weight
 * @property {number} matched The part of `weight` in or under matches of the search.
 * @property {boolean} rest Stands for those callees of `node` that are too narrow or were pruned.
 *   Without it their time would look like the caller's own.
 */
/** @typedef {Box[][]} Rows Root first, and each from left to right. */
/** @typedef {"up" | "down" | "left" | "right"} Direction */

const MIN_BOX_WIDTH = 1.5;

/**
 * The zoomed frame and its callers span the width; callees follow, heaviest left.
 * @param {FlameTree} tree
 * @param {number} zoomed
 * @param {number} width
 * @returns {Rows}
 */
export function layOut(tree, zoomed, width) {
  const { total, self, matched = [] } = tree.nodes;
  const scale = width / (total[zoomed] || 1);
  /** @type {(node: number, x: number, width: number) => Box} */
  const boxOf = (node, x, width) => ({
    node,
    row: tree.depth[node],
    x,
    width,
    weight: total[node],
    matched: matched[node] ?? 0,
    rest: false,
  });

  /** @param {Box} caller */
  function calleesOf(caller) {
    if (caller.rest) return [];
    const boxes = [];
    const rest = { ...caller, row: caller.row + 1, rest: true };
    rest.weight -= self[caller.node];
    for (const child of tree.children[caller.node]) {
      if (total[child] * scale < MIN_BOX_WIDTH) continue;
      const box = boxOf(child, rest.x, total[child] * scale);
      boxes.push(box);
      rest.x += box.width;
      rest.weight -= box.weight;
      rest.matched -= box.matched;
    }
    rest.width = rest.weight * scale;
    // A match's whole weight counts as matched, so it says nothing about its callees.
    if (tree.frame(caller.node).matches) rest.matched = 0;
    return rest.width >= MIN_BOX_WIDTH || rest.matched > 0 ? [...boxes, rest] : boxes;
  }

  const rows = [ROOT, ...tree.path(zoomed)].map((node) => [boxOf(node, 0, width)]);
  for (let row; (row = rows[rows.length - 1].flatMap(calleesOf)).length;) rows.push(row);
  return rows;
}

/** @param {Rows} rows @param {number} row @param {number} x */
export function boxAt(rows, row, x) {
  return rows[row]?.find((box) => x >= box.x && x < box.x + box.width);
}

/** @param {Rows} rows @param {FlameTree} tree @param {number} node */
export function findBox(rows, tree, node) {
  return rows[tree.depth[node]]?.find((box) => box.node === node && !box.rest);
}

/**
 * Returns the caller, the heaviest callee or a neighbour in the row. At an edge, returns `node`.
 * @param {Rows} rows
 * @param {FlameTree} tree
 * @param {number} node
 * @param {Direction} direction
 */
export function step(rows, tree, node, direction) {
  if (direction === "up") return tree.nodes.parent[node];
  const depth = tree.depth[node] + (direction === "down" ? 1 : 0);
  const row = (rows[depth] ?? []).filter((box) => !box.rest).map((box) => box.node);
  if (direction === "down") return row.find((child) => tree.nodes.parent[child] === node) ?? node;
  return row[row.indexOf(node) + (direction === "left" ? -1 : 1)] ?? node;
}

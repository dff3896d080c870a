// What changed at each frame of a differential flame graph, in the measure of the table.

import { ROOT } from "../flame/tree.js";
import { hasChanged, isJudged } from "./comparison.js";

/** @import { FlameTree } from "../flame/tree.js" */
/** @import { Change, Diff } from "./comparison.js" */

/** Without verdicts, a difference needs this share of the total to get the strongest colour. */
const STRONG_RAW_SHARE = 0.05;
const FAINTEST = 0.001;

/**
 * The graph has weights summed over the runs. Each function's mean is shared among its frames by
 * those weights, so that they add up to its row whatever the measure and the numbers of runs.
 * @param {FlameTree} tree
 * @param {(Change | undefined)[]} rowOf By node.
 * @param {Change} whole
 * @param {{self: number[], total: number[], perWeight: (row: Change) => number}} side
 */
function measureSide(tree, rowOf, whole, side) {
  const self = side.self.map((weight, node) => weight * side.perWeight(rowOf[node] ?? whole));
  const total = self.map((own, node) => {
    const drawn = tree.children[node].reduce((sum, child) => sum + side.total[child], 0);
    const pruned = side.total[node] - side.self[node] - drawn;
    return own + pruned * side.perWeight(whole);
  });
  for (let node = total.length - 1; node > ROOT; node--)
    total[tree.nodes.parent[node]] += total[node];
  return { self, total };
}

/**
 * @param {FlameTree} tree
 * @param {Diff} diff
 * @param {boolean} swapped Whether the tree was asked for with the sides exchanged.
 */
export function measureChanges(tree, diff, swapped) {
  const rows = new Map(diff.rows.map((row) => [row.name, row]));
  const rowOf = tree.nodes.frame.map((_, node) => {
    const { kind, name } = tree.frame(node);
    return kind === "root" || kind === "thread" ? undefined : rows.get(name);
  });
  const { self, total, base_self = [], base_total = [] } = tree.nodes;
  const columns = [
    { self: base_self, total: base_total },
    { self, total },
  ];
  if (swapped) columns.reverse();
  const before = measureSide(tree, rowOf, diff.total, {
    ...columns[0],
    perWeight: (row) => row.before / (row.base_weight || 1),
  });
  const after = measureSide(tree, rowOf, diff.total, {
    ...columns[1],
    perWeight: (row) => row.after / (row.weight || 1),
  });

  const judged = isJudged(diff);
  const strongest = diff.rows
    .filter((row) => !judged || hasChanged(row))
    .reduce(
      (most, row) => Math.max(most, Math.abs(row.after - row.before)),
      judged ? 0 : STRONG_RAW_SHARE * diff.total.before,
    );

  /**
   * From -1 to 1, and 0 for grey. Only self weight is tested, so only that colours a frame. The
   * verdict is the whole function's, so it stays, at its faintest, where a frame went the other way.
   * @param {number} node
   */
  function strength(node) {
    const row = rowOf[node];
    if (!row || row.verdict === "noise" || !(before.self[node] || after.self[node])) return 0;
    const part = Math.max(-1, Math.min(1, (after.self[node] - before.self[node]) / strongest || 0));
    if (!judged) return part;
    return row.verdict === "increase" ? Math.max(FAINTEST, part) : Math.min(-FAINTEST, part);
  }

  return { rowOf, before, after, strength };
}

/**
 * The functions with self weight only on the side whose widths are not drawn, heaviest first.
 * @param {Diff} diff @param {boolean} baseWidths
 */
export function undrawnFunctions({ rows, total }, baseWidths) {
  const [drawn, other] = /** @type {("before" | "after")[]} */ (
    baseWidths ? ["before", "after"] : ["after", "before"]
  );
  const undrawn = rows.filter((row) => !row[drawn]).sort((a, b) => b[other] - a[other]);
  return {
    rows: undrawn,
    part: undrawn.reduce((sum, row) => sum + row[other], 0),
    all: total[other],
  };
}

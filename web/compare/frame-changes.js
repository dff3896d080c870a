// Computes each frame's change in a differential flame graph, in the same measure as the table.

import { changeOf } from "../lib/measures.js";
import { ROOT } from "../flame/tree.js";
import { hasChanged, hasVerdicts } from "./comparison.js";

/** @import { FlameTree } from "../flame/tree.js" */
/** @import { Change, Diff } from "./comparison.js" */

/** Without verdicts, a difference needs this share of the total to get the strongest colour. */
const STRONG_RAW_SHARE = 0.05;
const MIN_STRENGTH = 0.001;

/**
 * Converts one side's weights, which are summed over the runs, to the table's measure. Each
 * function's mean is split among its frames by weight, so that they add up to its row.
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
  /** @param {Change[]} changes */
  function byNode(changes) {
    const byName = new Map(changes.map((row) => [row.name, row]));
    return tree.nodes.frame.map((_, node) => {
      const { kind, name } = tree.frame(node);
      return kind === "root" || kind === "thread" ? undefined : byName.get(name);
    });
  }
  const [rowOf, callerOf] = [diff.rows, diff.callers].map(byNode);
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

  const withVerdicts = hasVerdicts(diff);
  const strongest = [...diff.rows, ...diff.callers]
    .filter((row) => !withVerdicts || hasChanged(row))
    .reduce(
      (max, row) => Math.max(max, Math.abs(changeOf(row))),
      withVerdicts ? 0 : STRONG_RAW_SHARE * diff.total.before,
    );
  const commonFactor = (withVerdicts && diff.common.factor) || 1;

  /** Whether the node is, or is called by, the function. @param {number} node @param {string} name */
  function isUnder(node, name) {
    while (node !== ROOT && callerOf[node]?.name !== name) node = tree.nodes.parent[node];
    return node !== ROOT;
  }

  /**
   * Returns the row whose verdict holds for a frame: its own as a cause, or else that of its self
   * weight. A change that has a cause holds only under that caller.
   * @param {number} node
   */
  function verdictRow(node) {
    const [row, caller] = [rowOf[node], callerOf[node]];
    if (caller) return caller;
    if (!row || !(before.self[node] || after.self[node])) return undefined;
    return row.cause && !isUnder(node, row.cause) ? undefined : row;
  }

  /**
   * Returns the colour strength from -1 to 1, where 0 is no change. A verdict is for the whole
   * function, so a frame that went the other way keeps the verdict's faintest colour.
   * @param {number} node
   */
  function strength(node) {
    const row = verdictRow(node);
    if (!row || (withVerdicts && !hasChanged(row))) return 0;
    const weight = callerOf[node] ? "total" : "self";
    const change = after[weight][node] / commonFactor - before[weight][node];
    const part = Math.max(-1, Math.min(1, change / strongest || 0));
    if (!withVerdicts) return part;
    return row.verdict === "increase"
      ? Math.max(MIN_STRENGTH, part)
      : Math.min(-MIN_STRENGTH, part);
  }

  const hasMoved = (/** @type {number} */ node) => verdictRow(node)?.verdict === "moved";
  return { rowOf, callerOf, before, after, strength, hasMoved };
}

/**
 * Returns the functions that have self weight only on the side that is not drawn, heaviest first.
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

// Arranges a comparison's rows: what changed, with each function under the caller that explains it.

import { changeOf } from "../lib/measures.js";
import { hasChanged } from "./comparison.js";

/** @import { Change, Diff } from "./comparison.js" */

/**
 * A line of the table.
 * @typedef {object} Line
 * @property {Change} row
 * @property {"caller" | "callee" | "function"} kind A caller's figures include its callees'.
 * @property {Change} head The row that it sorts with: its cause, or else itself.
 */

/** Returns the causes, and the changed functions that have none, largest first. @param {Diff} diff */
export function findingsOf({ callers, rows }) {
  return [...callers, ...rows.filter((row) => hasChanged(row) && !row.cause)].sort(
    (a, b) => Math.abs(changeOf(b)) - Math.abs(changeOf(a)),
  );
}

/**
 * Returns the table's lines. A search includes the rows within noise, even while they are folded,
 * and keeps a cause together with its functions.
 * @param {Diff} diff @param {{noise: boolean, search: string}} view @returns {Line[]}
 */
export function listedLines(diff, { noise, search }) {
  const needle = search.toLowerCase();
  const matches = (/** @type {Change} */ { name = "" }) => name.toLowerCase().includes(needle);
  const callers = new Set(diff.callers);
  const explained = diff.rows.filter(({ cause }) => cause);
  const others = diff.rows.filter(
    (row) => !hasChanged(row) && !row.cause && (noise || needle || row.verdict !== "noise"),
  );
  return [...findingsOf(diff), ...others].flatMap((head) => {
    const callees = callers.has(head) ? explained.filter(({ cause }) => cause === head.name) : [];
    const listed = matches(head) ? callees : callees.filter(matches);
    if (!matches(head) && !listed.length) return [];
    return /** @type {Line[]} */ ([
      { row: head, kind: callers.has(head) ? "caller" : "function", head },
      ...listed.map((row) => ({ row, kind: "callee", head })),
    ]);
  });
}

// The order of a table's rows, and the part of them that is in view.

/**
 * Numbers go largest first and text from A, unless `reversed`. Ties keep their order.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | string} valueOf
 * @param {boolean} reversed
 */
export function sortRows(rows, valueOf, reversed) {
  const keyed = rows.map((row) => ({ row, value: valueOf(row) }));
  const sign = (typeof keyed[0]?.value === "number") === reversed ? 1 : -1;
  keyed.sort((a, b) => sign * (Number(a.value > b.value) - Number(a.value < b.value)));
  return keyed.map(({ row }) => row);
}

/** What a click on a heading makes of the sort. @param {string} sort @param {string} column */
export function nextSort(sort, column) {
  return sort === column ? `-${column}` : column;
}

/**
 * The rows to build for a view of a long table: a few more on each side, in whole steps.
 * @param {number} count @param {number} firstInView @param {number} inView
 */
export function rowWindow(count, firstInView, inView) {
  const step = 4;
  const first = Math.max(0, (Math.floor(Math.min(firstInView, count) / step) - 1) * step);
  return { first, end: Math.min(count, first + Math.ceil(inView) + 3 * step) };
}

// The grid of a heat map. Its cells are numbered in time: down each column, then across.

import { OFF_CPU } from "../../lib/profile-facts.js";

/** @import { Range } from "./time-range.js" */

/** @typedef {{columns: number, rows: number, columnSeconds: number}} Grid */

export const LEVELS = 8;
const COLUMNS = { min: 3, max: 300 };
const ROWS = [50, 20, 10];
/** With fewer samples per cell, an even load looks speckled. */
const SAMPLES_IN_CELL = 4;

/**
 * Returns the sample count that limits a plot's resolution. Waits are exact intervals, so they set
 * no limit.
 * @param {{name: string, samples: number} | undefined} event
 */
export function plottedSamples(event) {
  return event?.name === OFF_CPU ? Infinity : (event?.samples ?? 0);
}

/**
 * Chooses the grid. A column is one second, unless that gives too few or too many columns.
 * @param {number} duration @param {number} samples @returns {Grid}
 */
export function heatGrid(duration, samples) {
  const min = Math.ceil(Math.log10(duration / COLUMNS.max));
  const max = Math.floor(Math.log10(duration / COLUMNS.min));
  const columnSeconds = Number(`1e${Math.max(-6, min, Math.min(0, max))}`);
  const columns = Math.floor(duration / columnSeconds) + 1;
  const rows =
    ROWS.find((rows) => samples >= SAMPLES_IN_CELL * rows * columns) ?? Math.min(...ROWS);
  return { columns, rows, columnSeconds };
}

/**
 * Returns the cell at these fractions of the width and height.
 * @param {Grid} grid @param {number} across @param {number} down
 */
export function cellAt({ columns, rows }, across, down) {
  /** @param {number} fraction @param {number} count */
  const indexAt = (fraction, count) =>
    Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));
  return indexAt(across, columns) * rows + indexAt(down, rows);
}

/**
 * Returns the time range between two cells, inclusive, given in either order.
 * @param {Grid} grid @param {number} from @param {number} to @returns {Range}
 */
export function rangeOfCells({ rows, columnSeconds }, from, to) {
  const startOf = (/** @type {number} */ cell) =>
    Number(((cell * columnSeconds) / rows).toPrecision(12));
  return { start: startOf(Math.min(from, to)), end: startOf(Math.max(from, to) + 1) };
}

/**
 * The outline of a range, as an SVG path in units of cells.
 * @param {Grid} grid @param {Range} range
 */
export function outlineOf({ columns, rows, columnSeconds }, { start, end }) {
  const inCells = (/** @type {number} */ time) =>
    Number(Math.min((time / columnSeconds) * rows, columns * rows).toFixed(3));
  const [from, to] = [inCells(start), inCells(end)];
  if (!(from < to)) return "";
  const [first, last] = [Math.floor(from / rows), Math.ceil(to / rows) - 1];
  const [top, bottom] = [from - first * rows, to - last * rows];
  if (first === last) return `M${first} ${top}h1V${bottom}h-1Z`;
  return `M${first} ${top}h1V0H${last + 1}V${bottom}h-1V${rows}H${first}Z`;
}

/**
 * Returns one SVG path for each shade, lightest first. Any nonzero weight gets a shade.
 * @param {Grid} grid @param {number[]} weights
 */
export function shadePaths({ rows }, weights) {
  const peak = Math.max(...weights);
  const paths = Array.from({ length: LEVELS }, () => "");
  weights.forEach((weight, cell) => {
    if (weight)
      paths[Math.ceil((LEVELS * weight) / peak) - 1] +=
        `M${Math.floor(cell / rows)} ${cell % rows}h1v1h-1z`;
  });
  return paths;
}

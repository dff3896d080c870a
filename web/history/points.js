// The points of a function's history: their values, positions and selection.

import { dateTicks, timeLabel } from "./axes.js";

/** @import { Basis } from "../lib/measures.js" */
/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { Tick } from "./axes.js" */

/**
 * One run. Without a function, `self` and `total` are its `weight`.
 * @typedef {object} Point
 * @property {string} profile
 * @property {string} name
 * @property {string} time
 * @property {number | null} duration In seconds.
 * @property {Record<string, string>} labels
 * @property {number} self
 * @property {number} total
 * @property {number} weight
 */
/** @typedef {{event: string | null, unit: string, skipped: number, family: string | null, points: Point[]}} TrendReply Oldest first. */
/** @typedef {{name: string, profiles: number, recorded_names?: string[], recorded_count?: number}} SearchRow A function family. */
/** @typedef {{event: string, matches: number, rows: SearchRow[]}} SearchReply */
/** @typedef {SearchRow & {event: string}} FoundFunction */
/** @typedef {"self" | "total"} Part */
/** @typedef {{part: Part, by: string}} Measure `by` is the API's `measure`. */
/**
 * What a chart and its table show.
 * @typedef {object} Plotted
 * @property {string} name The function, or empty for the total.
 * @property {Point[]} points Those that the measure gives a value.
 * @property {Measure} measure
 * @property {Basis} basis
 * @property {string[]} varying The labels that differ among the points.
 */

/** @param {Pick<HistoryRoute, "show" | "measure">} route @returns {Measure} */
export function measureOf({ show, measure }) {
  return {
    part: show.startsWith("self") ? "self" : "total",
    by: measure || (show.endsWith("share") ? "share" : "absolute"),
  };
}

/** @param {HistoryRoute} route @param {Measure} measure @returns {HistoryRoute} */
export function withMeasure(route, { part, by }) {
  return { ...route, show: part === "self" ? part : "", measure: by === "absolute" ? "" : by };
}

/** Returns NaN if the run lacks what the measure divides by. @param {Point} point @param {string} by */
function divisorOf({ weight, duration, labels }, by) {
  if (by === "absolute") return 1;
  if (by === "share") return weight || 1;
  const divisor = Number(by === "rate" ? duration : labels[by.replace(/^per:/, "")]);
  return divisor > 0 && divisor < Infinity ? divisor : NaN;
}

/** @param {Point} point @param {Measure} measure */
export function valueOf(point, { part, by }) {
  return point[part] / divisorOf(point, by);
}

/** Returns the basis of a figure that stands beside its share. @param {Basis} basis */
export function weightBasis(basis) {
  return basis.measure === "share" ? { ...basis, measure: "absolute" } : basis;
}

/** @param {Point[]} points @param {string} by */
export function measurablePoints(points, by) {
  return points.filter((point) => divisorOf(point, by) > 0);
}

/**
 * Whether the function is on no stack. A self weight of zero only means that it was never the leaf.
 * @param {Point} point
 */
export function isAbsent(point) {
  return point.total === 0;
}

/** @param {{time: string}} point */
export function secondsOf(point) {
  return Date.parse(point.time) / 1000;
}

/**
 * Returns each point's position from left (0) to right (1), and the ticks on that scale. Points in
 * the same second are spread across it, in order.
 * @param {Point[]} points @param {boolean} even @param {number} maxTicks
 * @returns {{positions: number[], ticks: Tick[]}}
 */
export function positionPoints(points, even, maxTicks) {
  const times = points.map(secondsOf);
  const [first, last] = [times[0], times[times.length - 1]];
  if (even || first === last) {
    const positions = times.map((_, i) => (i + 0.5) / times.length);
    const every = Math.ceil(times.length / maxTicks);
    const ticks = positions
      .flatMap((value, i) =>
        i % every ? [] : [{ value, label: timeLabel(times[i], (last - first) / maxTicks) }],
      )
      .filter(({ label }, i, all) => label !== all[i - 1]?.label);
    return { positions, ticks };
  }
  const spread = [...times];
  for (let start = 0, end = 1; start < times.length; start = end++) {
    while (times[end] === times[start]) end++;
    for (let i = start; i < end; i++) spread[i] += (i - start) / (end - start);
  }
  const end = spread[spread.length - 1];
  const positionOf = (/** @type {number} */ time) => (time - first) / (end - first);
  return {
    positions: spread.map(positionOf),
    ticks: dateTicks(first, end, maxTicks).map(({ value, label }) => ({
      value: positionOf(value),
      label,
    })),
  };
}

/**
 * Returns the index of the nearest dot within `radius`, or -1.
 * @param {{x: number, y: number}[]} dots @param {number} x @param {number} y @param {number} radius
 */
export function nearestDot(dots, x, y, radius) {
  let nearest = -1;
  dots.forEach((dot, i) => {
    const distance = Math.hypot(dot.x - x, dot.y - y);
    if (distance <= radius) [nearest, radius] = [i, distance];
  });
  return nearest;
}

/**
 * Lists each function once, with the event under which most profiles have it.
 * @param {SearchReply[]} replies @returns {FoundFunction[]}
 */
export function mergeSearches(replies) {
  /** @type {Map<string, FoundFunction>} */
  const found = new Map();
  for (const { event, rows } of replies)
    for (const row of rows)
      if (row.profiles > (found.get(row.name)?.profiles ?? 0))
        found.set(row.name, { ...row, event });
  return [...found.values()].sort((a, b) => b.profiles - a.profiles);
}

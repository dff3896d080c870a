// The points of a function's history: their values, positions and selection.

import { dateTicks, timeLabel } from "./axes.js";

/** @import { Tick } from "./axes.js" */

/** @typedef {{profile: string, name: string, time: string, self: number, total: number, weight: number}} Point */
/** @typedef {{event: string | null, unit: string, skipped: number, family: string, points: Point[]}} TrendReply Oldest first. */
/** @typedef {{name: string, profiles: number, recorded_names?: string[], recorded_count?: number}} SearchRow A function family. */
/** @typedef {{event: string, matches: number, rows: SearchRow[]}} SearchReply */
/** @typedef {SearchRow & {event: string}} FoundFunction */
/** @typedef {{part: "self" | "total", share: boolean}} Measure */

/** @param {string} show A link's: `self`, `share`, `self-share`, or empty. @returns {Measure} */
export function parseMeasure(show) {
  return { part: show.startsWith("self") ? "self" : "total", share: show.endsWith("share") };
}

/** @param {Measure} measure */
export function formatMeasure({ part, share }) {
  return [part === "self" && "self", share && "share"].filter(Boolean).join("-");
}

/** @param {Point} point @param {Measure} measure */
export function valueOf(point, { part, share }) {
  return share ? point[part] / (point.weight || 1) : point[part];
}

/**
 * Whether the function is on no stack. A self weight of zero only means that it was never the leaf.
 * @param {Point} point
 */
export function isAbsent(point) {
  return point.total === 0;
}

/** @param {Point} point */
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
 * Returns the picked points, baseline (the older) first.
 * @param {Point[]} points @param {string[]} picked
 */
export function pickedPoints(points, picked) {
  return points.filter(({ profile }) => picked.includes(profile)).slice(0, 2);
}

/**
 * Adds or removes a pick. A third pick replaces the first.
 * @param {string[]} picked @param {string} id
 */
export function togglePick(picked, id) {
  return picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id].slice(-2);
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

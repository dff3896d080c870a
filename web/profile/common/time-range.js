// Time ranges in a recording: dragging, stepping by keyboard, and formatting for the URL.

import { roundStep } from "../../lib/units.js";

/** @typedef {{start: number, end: number}} Range In seconds. */

/** Formats seconds to the nanosecond, never with an exponent. @param {number} seconds */
export function writeSeconds(seconds) {
  return seconds.toFixed(9).replace(/\.?0+$/, "");
}

/**
 * Formats a range for the URL, rounded to about a hundredth of its length.
 * @param {Range} range @param {number} duration
 */
export function rangeParameters({ start, end }, duration) {
  const digits = Math.min(9, Math.max(0, 2 - Math.floor(Math.log10(end - start))));
  const unit = 10 ** -digits;
  const write = (/** @type {number} */ seconds) => writeSeconds(Number(seconds.toFixed(digits)));
  // The end is exclusive, so a range that reaches the end must extend past the last sample.
  return {
    start: write(start),
    end: write(end >= duration ? Math.max(end, duration + unit) : end),
  };
}

/**
 * Returns the range between two fractions of the duration, given in either order.
 * @param {number} from @param {number} to @param {number} duration
 */
export function draggedRange(from, to, duration) {
  const at = (/** @type {number} */ fraction) => Math.max(0, Math.min(1, fraction)) * duration;
  return { start: at(Math.min(from, to)), end: at(Math.max(from, to)) };
}

/**
 * Moves a range by half its length, or doubles or halves it, within the recording. With no range
 * yet, it starts from the first tenth.
 * @param {Range | undefined} range
 * @param {"earlier" | "later" | "wider" | "narrower"} move
 * @param {number} duration
 * @returns {Range}
 */
export function stepRange(range, move, duration) {
  if (!range) return { start: 0, end: duration / 10 };
  const before = range.end - range.start;
  const scale = { earlier: 1, later: 1, wider: 2, narrower: 0.5 }[move];
  const shift = { earlier: -0.5, later: 0.5, wider: 0, narrower: 0 }[move];
  const length = Math.min(duration, Math.max(1e-6, before * scale));
  const middle = range.start + before * (0.5 + shift);
  const start = Math.max(0, Math.min(middle - length / 2, duration - length));
  return { start, end: start + length };
}

/**
 * Returns at most about `maxTicks` round times along an axis.
 * @param {number} duration @param {number} maxTicks
 */
export function timeTicks(duration, maxTicks) {
  const step = roundStep(duration / maxTicks);
  const [unit, size] = duration < 1e-3 ? ["µs", 1e-6] : duration < 1 ? ["ms", 1e-3] : ["s", 1];
  return Array.from({ length: Math.ceil(duration / step - 1e-9) }, (_, i) => ({
    at: i * step,
    label: `${Number(((i * step) / size).toPrecision(6))} ${unit}`,
  }));
}

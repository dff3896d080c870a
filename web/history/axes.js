// Axis ticks at round numbers and round times.

import { NANOSECONDS_IN, roundStep } from "../lib/units.js";

/** @typedef {{value: number, label: string}} Tick */

const DAY = 86400;
/** In seconds. Longer steps are whole months. */
const TIME_STEPS = [
  1,
  2,
  5,
  15,
  30,
  60,
  120,
  300,
  900,
  1800,
  3600,
  7200,
  10800,
  21600,
  43200,
  DAY,
  2 * DAY,
  7 * DAY,
  14 * DAY,
];

/** @type {Record<string, [suffix: string, size: number][]>} */
const SCALES = {
  nanoseconds: [
    [" ns", 1],
    [" µs", 1e3],
    [" ms", 1e6],
    [" s", 1e9],
  ],
  bytes: [
    [" B", 1],
    [" kB", 1e3],
    [" MB", 1e6],
    [" GB", 1e9],
    [" TB", 1e12],
  ],
  share: [["%", 0.01]],
  count: [
    ["", 1],
    [" M", 1e6],
    [" G", 1e9],
    [" T", 1e12],
  ],
};

/**
 * Returns the unit's suffixes, with their sizes in that unit.
 * @param {string} unit @returns {(typeof SCALES)[string]}
 */
function scaleOf(unit) {
  const nanoseconds = NANOSECONDS_IN.get(unit);
  if (nanoseconds) return SCALES.nanoseconds.map(([suffix, size]) => [suffix, size / nanoseconds]);
  return Object.hasOwn(SCALES, unit) ? SCALES[unit] : SCALES.count;
}

/**
 * Returns ticks from zero up to at least `highest`. All labels have the same unit and number of
 * decimals.
 * @param {number} highest @param {string} unit An event's, or "share". @param {number} maxTicks
 * @param {boolean} [whole] Whether the values are whole numbers.
 * @returns {Tick[]}
 */
export function valueTicks(highest, unit, maxTicks, whole = unit !== "share") {
  const reach = highest || 1;
  const step = roundStep(Math.max(reach / maxTicks, whole ? 1 : 0));
  const count = Math.ceil(reach / step - 1e-9);
  const scale = scaleOf(unit);
  const [suffix, size] = scale.findLast(([, size]) => count * step >= size) ?? scale[0];
  const minimumFractionDigits = Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9));
  return Array.from({ length: count + 1 }, (_, i) => ({
    value: i * step,
    label: i
      ? ((i * step) / size).toLocaleString("en-US", { minimumFractionDigits }) + suffix
      : "0",
  }));
}

const formatter = (/** @type {Intl.DateTimeFormatOptions} */ options) =>
  new Intl.DateTimeFormat("en-US", { hourCycle: "h23", ...options });
/** @type {Intl.DateTimeFormatOptions} */
const MINUTE = { hour: "2-digit", minute: "2-digit" };
const FORMATS = {
  month: formatter({ year: "numeric", month: "short" }),
  day: formatter({ month: "short", day: "numeric" }),
  minute: formatter(MINUTE),
  second: formatter({ ...MINUTE, second: "2-digit" }),
};

/** Formats as "2026-12-25 11:30:45", in the local time zone. @param {number} seconds Unix. */
export function formatDateTime(seconds) {
  const date = new Date(seconds * 1000);
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return `${day.map((part) => String(part).padStart(2, "0")).join("-")} ${FORMATS.second.format(date)}`;
}

/** Formats as "2026-12-25 11:30". @param {number} seconds Unix. */
export function formatMinute(seconds) {
  return formatDateTime(seconds).slice(0, -3);
}

/**
 * Formats a time with the precision that ticks `step` seconds apart need.
 * @param {number} seconds @param {number} step
 */
export function timeLabel(seconds, step) {
  const date = new Date(seconds * 1000);
  if (step >= 28 * DAY) return FORMATS.month.format(date);
  if (step >= DAY) return FORMATS.day.format(date);
  return (step < 60 ? FORMATS.second : FORMATS.minute).format(date);
}

/**
 * Returns ticks in the local time zone. Among times of day, midnight shows its date.
 * @param {number} first @param {number} last Unix seconds. @param {number} maxTicks @returns {Tick[]}
 */
export function dateTicks(first, last, maxTicks) {
  const rough = (last - first) / maxTicks;
  const step = TIME_STEPS.find((step) => step >= rough);
  const months =
    [1, 2, 3, 6].find((n) => n * 30 * DAY >= rough) ??
    12 * Math.ceil(roundStep(rough / (365 * DAY)));
  const start = new Date(first * 1000);
  const [year, month, day] = [start.getFullYear(), start.getMonth(), start.getDate()];
  const sinceMidnight = start.getHours() * 3600 + start.getMinutes() * 60 + start.getSeconds();
  /**
   * Steps in wall-clock time, so that ticks stay round across daylight saving changes.
   * @param {number} i
   */
  const nth = (i) =>
    step
      ? new Date(year, month, day, 0, 0, (Math.floor(sinceMidnight / step) + i) * step)
      : new Date(year, i * months);
  /** @type {Tick[]} */
  const ticks = [];
  for (let i = 0; nth(i).getTime() <= last * 1000; i++) {
    const value = nth(i).getTime() / 1000;
    const midnight = FORMATS.second.format(nth(i)) === "00:00:00";
    const label = timeLabel(value, step ? Math.max(step, midnight ? DAY : 0) : Infinity);
    if (value >= first && value !== ticks.at(-1)?.value) ticks.push({ value, label });
  }
  return ticks;
}

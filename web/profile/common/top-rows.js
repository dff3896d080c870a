// Chooses the parameters of `top` requests, and formats and filters their rows.

import { OFF_CPU } from "../../lib/profile-facts.js";
import { formatWeight, NANOSECONDS_IN } from "../../lib/units.js";

/** @import { Profile, ProfileEvent, Thread, TopRow } from "../../lib/types.js" */

/** @param {number} ratio */
const threeDigits = (ratio) =>
  ratio.toLocaleString("en-US", {
    notation: "compact",
    minimumSignificantDigits: 3,
    maximumSignificantDigits: 3,
  });

/**
 * Groups by thread id if possible. Ids differ across profiles, and text formats have none.
 * @param {Thread[]} [threads]
 */
export function threadGrouping(threads) {
  return threads?.length && threads.every(({ tid }) => tid >= 0) && threads.some(({ tid }) => tid)
    ? "tid"
    : "comm";
}

export const TAG_GROUPING = "tag:";

/** Returns the key of a grouping by tag, or "" for any other. @param {string} by */
export function groupedTag(by) {
  return by.startsWith(TAG_GROUPING) ? by.slice(TAG_GROUPING.length) : "";
}

/**
 * Maps thread ids to names. A renamed thread gets the name under which it ran most.
 * @param {Thread[]} threads Heaviest first.
 */
export function threadNames(threads) {
  return new Map(threads.toReversed().map(({ tid, comm }) => [String(tid), comm]));
}

/**
 * Returns the events that `event` can be divided by: its own group's first, and off-cpu last. The
 * server skips profiles that lack the divisor, so a divisor must be in every profile that has
 * `event`.
 * @param {Pick<Profile, "events">[]} profiles
 * @param {string} event
 * @param {{members: string[]}[]} [groups]
 * @returns {ProfileEvent[]}
 */
export function divisorsOf(profiles, event, groups = []) {
  /** @param {string} wanted @returns {(profile: Pick<Profile, "events">) => boolean} */
  const has = (wanted) => (profile) =>
    profile.events.some(({ name, weight }) => name === wanted && weight > 0);
  const holders = profiles.filter(has(event));
  const members = groups.find((group) => group.members.includes(event))?.members ?? [
    event.replace(/_space$/, "_objects"), // a heap's bytes by its objects, which is their mean size
  ];
  const rank = (/** @type {ProfileEvent} */ { name }) =>
    members.includes(name) ? 0 : name === OFF_CPU ? 2 : 1;
  return (holders[0]?.events ?? [])
    .filter(({ name }) => name !== event && holders.every(has(name)))
    .sort((a, b) => rank(a) - rank(b));
}

/**
 * Formats a ratio: "1.85" for equal units, "12.0 µs" per event, or "4.20K/s".
 * @param {number | null | undefined} ratio @param {string} unit @param {string} perUnit
 */
export function formatRatio(ratio, unit, perUnit) {
  if (typeof ratio !== "number") return "";
  if (!ratio) return "0";
  const [time, perTime] = [NANOSECONDS_IN.get(unit), NANOSECONDS_IN.get(perUnit)];
  ratio *= (time ?? 1) / (perTime ?? 1);
  if (time) unit = "nanoseconds";
  if (unit === "count" && perTime) return `${threeDigits(ratio * 1e9)}/s`;
  if (unit !== "count" && perUnit === "count" && ratio >= 100) return formatWeight(ratio, unit);
  const suffix = perUnit === "count" ? { nanoseconds: " ns", bytes: " B" }[unit] : "";
  return (ratio < 0.001 ? ratio.toExponential(1) : threeDigits(ratio)) + (suffix ?? "");
}

/**
 * Creates a case-insensitive substring filter on a row's name and module. The same text returns the
 * same array, so that the table keeps its order and scroll position.
 * @template {Pick<TopRow, "name" | "module">} Row
 * @param {Row[]} rows
 * @returns {(text: string) => Row[]}
 */
export function createRowFilter(rows) {
  /** @type {string[] | undefined} */
  let lowered;
  let last = { text: "", rows };
  return (text) => {
    if (text === last.text) return last.rows;
    const haystacks = (lowered ??= rows.map(({ name, module = "" }) =>
      `${name}\n${module}`.toLowerCase(),
    ));
    const needle = text.toLowerCase();
    last = { text, rows: rows.filter((_, i) => haystacks[i].includes(needle)) };
    return last.rows;
  };
}

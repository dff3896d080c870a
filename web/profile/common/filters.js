// Converts a route's filters to API parameters and to chips.

import { shortenName } from "../../lib/names.js";
import { formatRange } from "../../lib/units.js";

/** @import { CompareRoute, Parameters, ProfileRoute } from "../../lib/routes.js" */
/** @import { Range } from "./time-range.js" */

const CHIP_NAME_LENGTH = 36;

/** @type {Partial<ProfileRoute>} */
export const NO_FILTERS = {
  start: "",
  end: "",
  tids: [],
  comms: [],
  tags: [],
  focus: "",
  ignore: [],
  hide: [],
};

/**
 * @param {{start: string, end: string}} route @param {number} duration @returns {Range | undefined}
 */
export function rangeOf({ start, end }, duration) {
  const range = { start: Number(start), end: end ? Number(end) : duration };
  // Treat an invalid range in the URL as none, so that the range keys still work.
  return (start || end) && range.start < range.end ? range : undefined;
}

/** Returns a regular expression that matches exactly these names. @param {string[]} names */
export function exactly(names) {
  const literals = names
    .filter(Boolean)
    .map((name) => `\\Q${name.replaceAll("\\E", "\\E\\\\E\\Q")}\\E`);
  return literals.length ? `^(?:${literals.join("|")})$` : "";
}

/**
 * Returns the sample filters that every tab's requests share.
 * @param {ProfileRoute} route @returns {Parameters}
 */
export function sampleQuery(route) {
  return {
    profile: route.ids,
    event: route.event,
    start: route.start,
    end: route.end,
    tid: route.tids,
    comm: route.comms,
    tag: route.tags,
    focus: exactly([route.focus]),
    ignore: exactly(route.ignore),
    hide: exactly(route.hide),
    inline: route.inlines ? "" : "0",
  };
}

/**
 * Returns the comparison whose candidate is these samples, with its baseline still to be chosen.
 * @param {ProfileRoute} route @returns {Partial<CompareRoute> & {screen: "compare"}}
 */
export function comparisonOf(route) {
  const options = Object.entries({ ...sampleQuery(route), profile: "", event: "" })
    .map(([key, values]) => [key, [values].flat().filter(Boolean)])
    .filter(([, values]) => values.length);
  const { ids, event } = route;
  return { screen: "compare", ids, event, options: Object.fromEntries(options) };
}

/**
 * Adds the flame graph's stack transforms to `sampleQuery`.
 * @param {ProfileRoute} route @returns {Parameters}
 */
export function flameQuery(route) {
  return {
    ...sampleQuery(route),
    invert: route.invert ? "1" : "",
    recursion: route.fold ? "fold" : "",
  };
}

/**
 * @param {ProfileRoute} route
 * @param {(tid: string) => string} threadName
 * @returns {{kind: string, text: string, whole: string, removal: Partial<ProfileRoute>}[]}
 */
export function activeFilters(route, threadName) {
  /** @param {string} kind @param {string} whole @param {Partial<ProfileRoute>} removal */
  const chip = (kind, whole, removal) => ({
    kind,
    text: shortenName(whole, CHIP_NAME_LENGTH),
    whole,
    removal,
  });
  /** @param {"tids" | "comms" | "tags" | "ignore" | "hide"} field @param {string} kind */
  const each = (field, kind, describe = (/** @type {string} */ value) => value) =>
    route[field].map((value) =>
      chip(kind, describe(value), { [field]: route[field].filter((other) => other !== value) }),
    );
  const { start, end, focus } = route;
  const times = rangeOf(route, Infinity);
  const range = times
    ? formatRange(times.start, times.end)
    : `${start || 0} to ${end || "the end"}`;
  return [
    ...(start || end ? [chip("time", range, { start: "", end: "" })] : []),
    ...each("tids", "thread", threadName),
    ...each("comms", "threads named"),
    // A tag is not a function's name, so none of its brackets is folded.
    ...each("tags", "tag").map((tag) => ({ ...tag, text: tag.whole })),
    ...(focus ? [chip("focus", focus, { focus: "" })] : []),
    ...each("ignore", "ignore"),
    ...each("hide", "hide"),
  ];
}

// The one or two ranges of runs that are picked for a comparison. A link holds each as a profile's
// id, or as `FIRST..LAST`.

import { secondsOf } from "./points.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { Point } from "./points.js" */

/** @typedef {{first: number, last: number}} Pick Indexes of points, both included. */

/** More ids would make a link that some proxies refuse. */
const MAX_LINKED_IDS = 50;

/** @param {number} a @param {number} b @returns {Pick} */
export function between(a, b) {
  return { first: Math.min(a, b), last: Math.max(a, b) };
}

/** @param {Pick} pick @param {number} index */
export function holds({ first, last }, index) {
  return first <= index && index <= last;
}

/**
 * Adds a pick. The latest earlier one stays, without the runs that the new one takes.
 * @param {Pick[]} picks In the order of picking. @param {Pick} added
 */
export function addPick(picks, added) {
  const remains = picks.flatMap(({ first, last }) => {
    if (first < added.first) return [{ first, last: Math.min(last, added.first - 1) }];
    return last > added.last ? [{ first: Math.max(first, added.last + 1), last }] : [];
  });
  return [...remains.slice(-1), added];
}

/** Drops the pick that holds a run, or else picks the run. @param {Pick[]} picks @param {number} index */
export function togglePick(picks, index) {
  const others = picks.filter((pick) => !holds(pick, index));
  return others.length < picks.length ? others : addPick(picks, between(index, index));
}

/** Moves the nearer end of the latest pick to a run. @param {Pick[]} picks @param {number} index */
export function extendPick(picks, index) {
  const { first, last } = picks.at(-1) ?? between(index, index);
  const fixedEnd = index - first < last - index ? last : first;
  return addPick(picks.slice(0, -1), between(fixedEnd, index));
}

/**
 * Reads a link's picks. One whose ends are not both among the points is left out.
 * @param {Point[]} points @param {string[]} picked
 */
export function parsePicks(points, picked) {
  /** @type {Pick[]} */
  let picks = [];
  for (const text of picked) {
    const [first, last = first] = text
      .split("..")
      .map((id) => points.findIndex(({ profile }) => profile === id));
    if (first >= 0 && last >= 0) picks = addPick(picks, between(first, last));
  }
  return picks;
}

/** @param {Point[]} points @param {Pick[]} picks */
export function formatPicks(points, picks) {
  return picks.map(({ first, last }) =>
    [...new Set([first, last])].map((index) => points[index].profile).join(".."),
  );
}

/** Puts the baseline, which is the older pick, first. @param {Pick[]} picks */
export function inTimeOrder(picks) {
  return picks.toSorted((a, b) => a.first - b.first);
}

/** @param {Point[]} points @param {Pick} pick */
export function runsOf(points, { first, last }) {
  return points.slice(first, last + 1);
}

/**
 * Returns the selections that compare two picks. Many runs are given by their labels and times, if
 * those select no other run.
 * @param {Point[]} points
 * @param {Pick[]} picks
 * @param {string[]} matches Those that selected `all`.
 * @param {Point[]} all The points, and the selection's runs that the measure leaves out.
 * @returns {Partial<CompareRoute>}
 */
export function comparedSides(points, picks, matches, all) {
  const [base, candidate] = inTimeOrder(picks).map((pick) => {
    const runs = runsOf(points, pick);
    const [from, to] = [pick.first, pick.last].map((index) => secondsOf(points[index]));
    const inTime = all.filter((point) => secondsOf(point) >= from && secondsOf(point) <= to);
    return runs.length > MAX_LINKED_IDS && inTime.length === runs.length
      ? { matches, from: String(from), to: String(to) }
      : { ids: runs.map(({ profile }) => profile) };
  });
  return {
    baseIds: base.ids,
    baseMatches: base.matches,
    baseFrom: base.from,
    baseTo: base.to,
    ...candidate,
  };
}

// What the runs' labels say: which of them vary, and whether they tell unlike programs apart.

import { commonLabels, orderLabels, SERIES_LABELS } from "../lib/profile-facts.js";

/** @import { Point } from "./points.js" */

/** @typedef {{key: string, groups: {value: string, runs?: number}[]}} Mixture */

/** The labels that say which code ran, most exact first. */
const REVISION_LABELS = [/commit|sha$|^rev(ision)?$/i, /version|release|^tag$/i, /build/i];
const HASH = /^[0-9a-f]{32,}$/;
const SHORT_HASH_LENGTH = 10;
/** Groups of runs are unlike if one's median weight is this many times another's. */
const UNLIKE_RATIO = 1.5;
const MIN_GROUP_RUNS = 3;

/** Abbreviates a commit's hash, as git does. @param {string} value */
export function shortValue(value) {
  return HASH.test(value) ? value.slice(0, SHORT_HASH_LENGTH) : value;
}

/** A missing label counts as empty, as in a match. @param {Point} point @param {string} key */
export function labelOf({ labels }, key) {
  return Object.hasOwn(labels, key) ? labels[key] : "";
}

/** Returns the labels that differ among the runs, the commit first. @param {Point[]} points */
export function varyingKeys(points) {
  const constant = points.length ? commonLabels(points) : {};
  const keys = new Set(points.flatMap(({ labels }) => Object.keys(labels)));
  /** @param {string} key */
  const rank = (key) => [...REVISION_LABELS, /^/].findIndex((pattern) => pattern.test(key));
  return orderLabels(Object.fromEntries([...keys].map((key) => [key, ""])))
    .map(({ key }) => key)
    .filter((key) => !Object.hasOwn(constant, key))
    .sort((a, b) => rank(a) - rank(b));
}

/** @param {Point[]} runs */
function medianWeight(runs) {
  return runs.map(({ weight }) => weight).sort((a, b) => a - b)[runs.length >> 1];
}

/**
 * Whether a label's values take turns, and their runs differ widely in weight. Values that follow
 * one another, as commits do, are a history.
 * @param {Point[]} points @param {string} key @param {Point[][]} groups
 */
function alternatesUnlikeRuns(points, key, groups) {
  const turns = points.filter(
    (point, i) => i && labelOf(point, key) !== labelOf(points[i - 1], key),
  );
  const medians = groups.filter((runs) => runs.length >= MIN_GROUP_RUNS).map(medianWeight);
  return (
    turns.length >= 2 * groups.length && Math.max(...medians) > UNLIKE_RATIO * Math.min(...medians)
  );
}

/**
 * Finds a label that divides the runs into several programs or workloads, largest first.
 * @param {Point[]} points @returns {Mixture | undefined}
 */
export function findMixture(points) {
  const splits = varyingKeys(points).map((key) => {
    /** @type {Map<string, Point[]>} */
    const byValue = new Map();
    for (const point of points) {
      const value = labelOf(point, key);
      if (!byValue.get(value)?.push(point)) byValue.set(value, [point]);
    }
    return { key, groups: [...byValue.values()].sort((a, b) => b.length - a.length) };
  });
  // A label with a value for each run, such as the number of a CI job, divides nothing.
  const split =
    splits.find(({ key, groups }) => SERIES_LABELS.includes(key) && groups[0].length > 1) ??
    splits.find(({ key, groups }) => alternatesUnlikeRuns(points, key, groups));
  if (!split) return undefined;
  const { key, groups } = split;
  return {
    key,
    groups: groups.map((runs) => ({ value: labelOf(runs[0], key), runs: runs.length })),
  };
}

/**
 * Finds several programs among runs that one chart cannot hold, since their events differ.
 * @param {Record<string, string[]>} values Of each label. @param {number} runs
 * @returns {Mixture | undefined}
 */
export function findPrograms(values, runs) {
  const key = SERIES_LABELS.find((key) => values[key]?.length > 1 && values[key].length < runs);
  return key ? { key, groups: values[key].map((value) => ({ value })) } : undefined;
}

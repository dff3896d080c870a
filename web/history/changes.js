// Reads a `changes` reply: its steps, the changes that belong on a chart, and the words for them.

import { formatNumber } from "../lib/units.js";
import { shortValue } from "./labels.js";

/** @import { Basis } from "../lib/measures.js" */
/** @import { Part } from "./points.js" */

/** @typedef {{profile: string, time: string}} Run */
/** @typedef {{name: string, verdict: "increase" | "decrease", before: number, after: number, change: number}} Figures */
/** @typedef {{before: string | null, after: string | null, candidates: (string | null)[], count: number}} LabelChange */
/**
 * @typedef {object} Step The first run after it has `profile` and `time`.
 * @property {string} profile
 * @property {string} time
 * @property {{runs: number, first: Run, last: Run}} range The runs that could be that first one.
 * @property {Record<string, LabelChange>} labels Best first.
 * @property {string} compare The query of the comparison across it.
 */
/**
 * @typedef {object} Finding
 * @property {"function" | "caller" | "total"} kind
 * @property {number} percent Of the total before.
 * @property {{first: Run, last: Run}} span The runs that the two levels were taken from.
 * @property {number} runs_before
 * @property {number} runs_after
 * @property {Run | null} undone
 * @property {string | null} [moved_with]
 * @property {Figures[]} functions Those whose change a caller accounts for.
 */
/** @typedef {Figures & Step & Finding} Change */
/** @typedef {Change & {cause?: string}} ChartChange A function under a caller has a `cause`. */
/** @typedef {Basis & {profiles: number, min_runs: number, functions: number, drifted: {count: number, names: string[]}, notes: string[], changes: Change[]}} ChangesReply */
/**
 * @typedef {object} Mark
 * @property {ChartChange} change
 * @property {boolean} levels Whether the chart plots the weight that the change's levels are of.
 * @property {boolean} chosen
 * @property {string} label Its commit; on the total's chart, the function that changed.
 */

/** Returns the name that a change's chart has in a link; the total has none. @param {Change} change */
export function subjectOf({ kind, name }) {
  return kind === "total" ? "" : name;
}

/** Returns the weight in which a change was found. @param {Change} change @returns {Part} */
export function partOf({ kind }) {
  return kind === "function" ? "self" : "total";
}

/** Groups the changes that came together. The order stays. @param {Change[]} changes */
export function groupBySteps(changes) {
  /** @type {Map<string, Change[]>} */
  const steps = new Map();
  for (const change of changes)
    steps.set(change.profile, [...(steps.get(change.profile) ?? []), change]);
  return [...steps.values()];
}

/**
 * Returns a change, and after it one for each function under it.
 * @param {Change} change @returns {ChartChange[]}
 */
export function withFunctions(change) {
  const under = change.functions.map((figures) => ({
    ...change,
    ...figures,
    kind: /** @type {const} */ ("function"),
    functions: [],
    moved_with: null,
    undone: null,
    cause: change.name,
  }));
  return [change, ...under];
}

/**
 * Returns the marks of a chart: a function's own changes, or every step on the total's chart. The
 * chosen one is at `step`, or else is a function's largest.
 * @param {Change[]} changes @param {string} name @param {Part} part @param {string} step
 * @returns {Mark[]}
 */
export function marksOf(changes, name, part, step) {
  const isOwn = (/** @type {Change} */ change) => subjectOf(change) === name;
  const isPlotted = (/** @type {Change} */ change) =>
    isOwn(change) && (!name || partOf(change) === part);
  const marked = groupBySteps(name ? changes.flatMap(withFunctions).filter(isOwn) : changes).map(
    (together) => together.find(isPlotted) ?? together[0],
  );
  const chosen =
    marked.find((change) => change.profile === step && isOwn(change)) ?? (name && marked[0]);
  return marked.map((change) => ({
    change,
    levels: isPlotted(change),
    chosen: change === chosen,
    label: isOwn(change) ? (describeOrigin(change)?.short ?? "") : change.name,
  }));
}

/**
 * Says what came with a step: "commit 9c1e", or "one of 3 values of commit". It never names one
 * value where the runs leave several possible.
 * @param {Step} step @returns {{short: string, long: string} | undefined}
 */
export function describeOrigin({ labels }) {
  const [first] = Object.entries(labels);
  if (!first) return undefined;
  const [key, { before, after, candidates, count }] = first;
  const [old, latest, only] = [before, after, candidates[0]].map((value) =>
    value ? shortValue(value) : "(none)",
  );
  if (count === 1) return { short: `${key} ${only}`, long: `${key} ${only} (after ${old})` };
  const short = `one of ${formatNumber(count)} ${key === "commit" ? "commits" : `values of ${key}`}`;
  return { short, long: `${short} (${old}..${latest})` };
}

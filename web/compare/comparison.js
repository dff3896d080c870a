// The types of a `diff` reply, and its figures and words.

import { formatWeight, NANOSECONDS_IN } from "../lib/units.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { NavigateOptions } from "../ui/router.js" */

/** @typedef {"increase" | "decrease" | "moved" | "noise" | "unknown"} Verdict */
/**
 * @typedef {object} Change
 * @property {string} [name] The total has none.
 * @property {number} before
 * @property {number} after
 * @property {number | null} change Net of what is common to the runs, and of work that only moved.
 * @property {number | null} low
 * @property {number | null} high
 * @property {number | null} detectable
 * @property {Verdict} verdict
 * @property {string} [cause] The name of one of the reply's `callers`.
 * @property {string} [moved_with]
 * @property {number} base_weight
 * @property {number} weight
 * @property {number[]} [base_values]
 * @property {number[]} [values]
 */
/** @typedef {{event: string, unit: string, measure: string}} Basis */
/** @typedef {{runs: number, duration: number | null, to: string, labels: Record<string, string[]>}} SideFacts */
/**
 * @typedef {object} Gate
 * @property {number} threshold
 * @property {"fail" | "pass" | "undecided" | "unknown"} verdict
 * @property {{kind: "total" | "caller" | "function", name?: string, percent: number | null}[]} over
 * @property {boolean} functions_settled
 * @property {boolean} total_settled
 * @property {number | null} runs_needed
 * @property {number | null} total_runs_needed
 */
/**
 * @typedef {object} Judgement
 * @property {SideFacts} base
 * @property {SideFacts} candidate
 * @property {string[]} notes
 * @property {string} url
 * @property {Change} total
 * @property {Change[]} rows
 * @property {Change[]} callers
 * @property {{factor: number | null, verdict: Verdict}} common
 * @property {{function: number | null, total: number | null} | null} detectable
 * @property {Gate} [gate]
 */
/** @typedef {Basis & Judgement} Diff */
/** @typedef {{before: number, after: number, change?: number | null}} Means */
/**
 * @typedef {object} ResultHandlers
 * @property {(change: Partial<CompareRoute>, options?: NavigateOptions) => void} onChange
 * @property {(of: {name?: string}) => string} historyOf Returns the URL of its history.
 */

const twoDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const oneDecimal = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});

/** @param {number} value */
const signOf = (value) => (value < 0 ? "−" : "+");

/** @param {Means} means */
export const changeOf = ({ before, after, change }) => change ?? after - before;

/** @param {{verdict: Verdict}} change */
export const hasChanged = ({ verdict }) => verdict === "increase" || verdict === "decrease";

/** With one run on a side there are no verdicts. @param {Diff} diff */
export const hasVerdicts = ({ total }) => total.verdict !== "unknown";

/** @param {number} value @param {Basis} basis */
export function formatValue(value, { unit, measure }) {
  if (measure === "share") return `${(100 * value).toFixed(2)}%`;
  const text = formatWeight(value, unit).replace(/ events?$/, "");
  // A mean can be fractional, so keep two digits of a small one.
  const inSmallestUnit = value * (NANOSECONDS_IN.get(unit) ?? 1);
  return inSmallestUnit < 10 ? text.replace(/^\d+/, twoDigits.format(inSmallestUnit)) : text;
}

/** @param {number} difference @param {Basis} basis */
export function formatDifference(difference, basis) {
  const size = formatValue(Math.abs(difference), basis).replace("%", " pt");
  return difference ? signOf(difference) + size : size;
}

/** @param {number} fraction */
export const formatPercent = (fraction) => `${oneDecimal.format(100 * fraction)}%`;

/** @param {Means} means */
export function formatRelative(means) {
  const { before, after } = means;
  if (!before !== !after) return after ? "new" : "gone";
  const change = changeOf(means);
  return change ? signOf(change) + formatPercent(Math.abs(change) / before) : "0.0%";
}

/** Returns the words after a figure, such as " a run". @param {Basis} basis */
export function measureSuffix({ measure }) {
  if (measure === "share") return "";
  if (measure === "rate") return " a second";
  return measure.startsWith("per:") ? ` per unit of ${measure.slice(4)}` : " a run";
}

/**
 * Returns the verb and the label for an increase and for a decrease.
 * @param {Basis} basis
 * @returns {Record<"increase" | "decrease", {verb: string, label: string}>}
 */
export function wordsFor({ event, unit, measure }) {
  /** @type {(up: string, down: string, verb: (label: string) => string) => ReturnType<typeof wordsFor>} */
  const pair = (up, down, verb) => ({
    increase: { verb: verb(up), label: up },
    decrease: { verb: verb(down), label: down },
  });
  if (measure === "share") return pair("larger", "smaller", (label) => `took a ${label} share`);
  if (event === "off-cpu") return pair("longer", "shorter", (label) => `had ${label} waits`);
  if (NANOSECONDS_IN.has(unit)) return pair("slower", "faster", (label) => `got ${label}`);
  if (unit === "bytes") return pair("more", "fewer", (label) => `took ${label} bytes`);
  const things = unit !== "count" ? unit : event.endsWith("s") ? event : `${event} events`;
  return pair("more", "fewer", (label) => `had ${label} ${things}`);
}

/** @param {Verdict} verdict @param {Basis} basis */
export function verdictLabel(verdict, basis) {
  if (verdict === "increase" || verdict === "decrease") return wordsFor(basis)[verdict].label;
  return verdict === "unknown" ? "" : verdict;
}

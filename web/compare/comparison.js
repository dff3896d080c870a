// Formats a `diff` reply as sentences and figures.

import { formatCount, formatNumber, formatWeight, NANOSECONDS_IN } from "../lib/units.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { NavigateOptions } from "../ui/router.js" */

/**
 * @typedef {object} Change
 * @property {string} [name] The total has none.
 * @property {number} before
 * @property {number} after
 * @property {number | null} low
 * @property {number | null} high
 * @property {"increase" | "decrease" | "noise" | "unknown"} verdict
 * @property {number} base_weight
 * @property {number} weight
 * @property {number[]} [base_values]
 * @property {number[]} [values]
 */
/** @typedef {{event: string, unit: string, measure: string}} Basis */
/** @typedef {Basis & {base_runs: number, runs: number, notes: string[], total: Change, rows: Change[]}} Diff */
/** @typedef {string | {text: string, as: "name" | "amount" | "increase" | "decrease" | "strong"}} Phrase */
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

/** @param {Change} change */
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

/** @param {{before: number, after: number}} change */
export function formatRelative({ before, after }) {
  if (before === after) return "0.0%";
  if (!before || !after) return after ? "new" : "gone";
  return `${signOf(after - before)}${oneDecimal.format((100 * Math.abs(after - before)) / before)}%`;
}

/** Returns the words after a figure: " a run", or " per unit of requests". @param {Basis} basis */
export function measureSuffix({ measure }) {
  if (measure === "share") return "";
  return measure.startsWith("per:") ? ` per unit of ${measure.slice(4)}` : " a run";
}

/**
 * Returns the verb and the label for an increase and for a decrease.
 * @param {Basis} basis
 * @returns {Record<"increase" | "decrease", {verb: string, label: string}>}
 */
function wordsFor({ event, unit, measure }) {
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

/** @param {Change["verdict"]} verdict @param {Basis} basis */
export function verdictLabel(verdict, basis) {
  if (verdict === "increase" || verdict === "decrease") return wordsFor(basis)[verdict].label;
  return verdict === "noise" ? "within noise" : "noise is unknown";
}

/** "+8.5% (+41.0 ms a run)" @param {Change} change @param {Basis} basis @returns {Phrase[]} */
function figures(change, basis) {
  const { before, after, verdict } = change;
  const as = verdict === "increase" || verdict === "decrease" ? verdict : "strong";
  const difference = formatDifference(after - before, basis);
  return [
    { text: formatRelative(change), as },
    " ",
    { text: `(${difference}${measureSuffix(basis)})`, as: "amount" },
  ];
}

/** @param {Change} change @param {Basis} basis @returns {Phrase[]} */
function named(change, basis) {
  return [{ text: change.name ?? "", as: "name" }, " ", ...figures(change, basis)];
}

/** The sentence that a comparison starts with. @param {Diff} diff @returns {Phrase[]} */
export function headline(diff) {
  const runs = `${formatCount(diff.runs, "run")} against ${diff.base_runs}`;
  if (!hasVerdicts(diff)) {
    const lead = /** @type {Phrase} */ ({ text: "Too few runs for a verdict", as: "strong" });
    const [largest] = diff.rows;
    if (!largest || largest.before === largest.after)
      return [lead, `: ${runs}, and no difference.`];
    return [
      lead,
      `: ${runs}.\nThe largest difference is `,
      ...named(largest, diff),
      "; noise is unknown.",
    ];
  }
  const findings = /** @type {const} */ (["increase", "decrease"]).flatMap((verdict) => {
    const rows = diff.rows.filter((row) => row.verdict === verdict);
    if (!rows.length) return [];
    const text = `${formatCount(rows.length, "function")} ${wordsFor(diff)[verdict].verb}`;
    const lead = /** @type {Phrase} */ ({ text, as: "strong" });
    return [";\n", lead, rows.length > 1 ? ", most of all " : ": ", ...named(rows[0], diff)];
  });
  const noise = diff.rows.filter((row) => !hasChanged(row)).length;
  if (!findings.length)
    return [
      { text: "No function changed by more than noise", as: "strong" },
      `: ${runs}, ${formatCount(noise, "function")} compared.`,
    ];
  return [
    ...findings.slice(1),
    `, ${runs}`,
    noise ? `; ${formatNumber(noise)} within noise.` : ".",
  ];
}

/**
 * Describes the change in the total, where many small changes can add up to a significant one.
 * @param {Diff} diff @returns {Phrase[]}
 */
export function totalLine(diff) {
  const { total } = diff;
  if (diff.measure === "share") return ["One function’s growth lowers every other’s share."];
  const [before, after] = [total.before, total.after].map((value) => formatValue(value, diff));
  const relative = formatRelative(total);
  const ending =
    total.verdict === "noise"
      ? ", which is within noise."
      : hasChanged(total)
        ? ", which is more than noise."
        : ".";
  return [
    `The total went from ${before} to ${after}${measureSuffix(diff)}: `,
    hasChanged(total) ? figures(total, diff)[0] : relative,
    ending,
  ];
}

/**
 * Returns the table's rows. A search includes the rows within noise, even while they are folded.
 * @param {Diff} diff @param {{noise: boolean, search: string}} view
 */
export function listedRows(diff, { noise, search }) {
  const needle = search.toLowerCase();
  if (needle) return diff.rows.filter(({ name = "" }) => name.toLowerCase().includes(needle));
  return diff.rows.filter(({ verdict }) => noise || verdict !== "noise");
}

/**
 * Returns a function that maps the range of `values` onto 0 to 1.
 * @param {number[]} values @returns {(value: number) => number}
 */
export function linearScale(values) {
  const min = values.reduce((a, b) => Math.min(a, b), Infinity);
  const span = values.reduce((a, b) => Math.max(a, b), -Infinity) - min;
  return (value) => (span > 0 ? (value - min) / span : 0.5);
}

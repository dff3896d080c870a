// The types of a `diff` reply, and its verdicts.

import { wordsFor } from "../lib/measures.js";

/** @import { Basis } from "../lib/measures.js" */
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
/**
 * @typedef {object} ResultHandlers
 * @property {(change: Partial<CompareRoute>, options?: NavigateOptions) => void} onChange
 * @property {(of: {name?: string}) => string} historyOf Returns the URL of its history.
 */

/** @param {{verdict: Verdict}} change */
export const hasChanged = ({ verdict }) => verdict === "increase" || verdict === "decrease";

/** With one run on a side there are no verdicts. @param {Diff} diff */
export const hasVerdicts = ({ total }) => total.verdict !== "unknown";

/** @param {Verdict} verdict @param {Basis} basis */
export function verdictLabel(verdict, basis) {
  if (verdict === "increase" || verdict === "decrease") return wordsFor(basis)[verdict].label;
  return verdict === "unknown" ? "" : verdict;
}

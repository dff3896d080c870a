// The sentences above the chart that state the chosen change.

import {
  formatDifference,
  formatRelative,
  formatValue,
  measureSuffix,
  wordsFor,
} from "../lib/measures.js";
import { formatCount, formatNumber } from "../lib/units.js";
import { functionName } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { formatMinute } from "./axes.js";
import { describeOrigin } from "./changes.js";
import { secondsOf } from "./points.js";

/** @import { Basis } from "../lib/measures.js" */
/** @import { ChartChange, Run } from "./changes.js" */

const NAME_LENGTH = 48;
const WEIGHTS = { function: "Its self weight", caller: "Its total weight", total: "It" };

/** @param {Run} run */
const timeOf = (run) => el("time", { dateTime: run.time }, formatMinute(secondsOf(run)));

/** @param {ChartChange} change @param {Basis} basis */
function headline(change, basis) {
  const { kind, name, verdict, cause } = change;
  return el(
    "h2",
    {},
    kind === "total" ? "The total" : functionName(name, NAME_LENGTH),
    kind === "caller" && " and what it calls",
    ` ${wordsFor(basis)[verdict].verb}`,
    cause && " under ",
    cause && functionName(cause, NAME_LENGTH),
    ": ",
    el(
      "span",
      { className: verdict },
      `${formatRelative(change)} (${formatDifference(change.change, basis)})`,
    ),
  );
}

/** @param {ChartChange} change */
function origin(change) {
  const { range, undone } = change;
  const labels = describeOrigin(change)?.long;
  const when =
    range.runs > 1
      ? [`in one of ${range.runs} runs from `, timeOf(range.first), " to ", timeOf(range.last)]
      : ["in the run of ", timeOf(change)];
  return el(
    "p",
    {},
    labels ? `It came with ${labels}, ` : "It came ",
    ...when,
    ...(undone ? [", and was undone on ", timeOf(undone)] : []),
    ".",
  );
}

/** @param {ChartChange} change @param {Basis} basis */
function levels(change, basis) {
  const [before, after] = [change.before, change.after].map((level) => formatValue(level, basis));
  const runs = `${formatCount(change.runs_before, "run")} before, ${formatNumber(change.runs_after)} after`;
  const [own, raw] = [change.change, change.after - change.before].map((difference) =>
    formatDifference(difference, basis),
  );
  return el(
    "p",
    { className: "muted" },
    `${WEIGHTS[change.kind]} went from ${before} to ${after}${measureSuffix(basis)} (${runs}).`,
    own !== raw && ` The change leaves out ${leftOut(change)}.`,
  );
}

/** Says why a change is not the difference of its levels. @param {ChartChange} change */
function leftOut({ kind, moved_with: other }) {
  if (kind === "total") return "what the other changes explain";
  const common = "what all functions share, such as the machine’s speed";
  return other ? `work that moved to or from ${other}, and ${common}` : common;
}

/** @param {ChartChange} change @param {Basis} basis */
export function changeSummary(change, basis) {
  return [
    headline(change, basis),
    origin(change),
    levels(change, basis),
    el(
      "a",
      { className: "button primary", href: `/compare?${change.compare}` },
      "Compare before and after",
    ),
  ];
}

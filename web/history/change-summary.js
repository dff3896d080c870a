// The sentences above the chart that state the chosen change.

import {
  formatDifference,
  formatRelative,
  formatValue,
  measureSuffix,
  wordsFor,
} from "../lib/measures.js";
import { formatCount } from "../lib/units.js";
import { functionName } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { formatMinute } from "./axes.js";
import { describeOrigin } from "./changes.js";
import { secondsOf } from "./points.js";

/** @import { Basis } from "../lib/measures.js" */
/** @import { ChartChange } from "./changes.js" */

const NAME_LENGTH = 48;
const WEIGHTS = { function: "Its self weight", caller: "Its total weight", total: "It" };

/** @param {ChartChange} change @param {Basis} basis */
export function changeSummary(change, basis) {
  const { kind, name, verdict, range, cause, undone } = change;
  const [first, last] = [range.first, range.last].map((run) => formatMinute(secondsOf(run)));
  const origin = describeOrigin(change);
  const [before, after] = [change.before, change.after].map((level) => formatValue(level, basis));
  const sentences = [
    `${WEIGHTS[kind]} went from ${before} to ${after}${measureSuffix(basis)}, over ${formatCount(change.runs_before, "run")} before and ${change.runs_after} after.`,
    range.runs > 1
      ? `It first shows in one of ${range.runs} runs from ${first} to ${last}.`
      : `It first shows in the run of ${first}.`,
    undone && `It was undone on ${formatMinute(secondsOf(undone))}.`,
  ];
  return [
    el(
      "div",
      {},
      el(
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
          {
            className: verdict,
            title:
              kind === "total"
                ? "Beyond what the other changes of this step explain"
                : "Its own change, without what all functions share, such as the machine’s speed",
          },
          `${formatRelative(change)} (${formatDifference(change.change, basis)})`,
        ),
        origin && el("span", { className: "origin" }, ` at ${origin.long}`),
      ),
      el("p", { className: "muted" }, sentences.filter(Boolean).join(" ")),
    ),
    el(
      "a",
      { className: "button primary", href: `/compare?${change.compare}` },
      "Compare before and after",
    ),
  ];
}

// The selection's changes, grouped by the step at which they came, or why there are none.

import { compatibleMatches } from "../lib/matches.js";
import { formatDifference, formatPercent, formatRelative, wordsFor } from "../lib/measures.js";
import { listNames } from "../lib/names.js";
import { labelMatch } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount } from "../lib/units.js";
import { functionName } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { sentence } from "../ui/notices.js";
import { formatMinute } from "./axes.js";
import { describeOrigin, groupBySteps, partOf, subjectOf, withFunctions } from "./changes.js";
import { measureOf, secondsOf, withMeasure } from "./points.js";

/** @import { Basis } from "../lib/measures.js" */
/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { Change, ChangesReply, ChartChange } from "./changes.js" */
/** @import { Mixture } from "./labels.js" */

const NAME_LENGTH = 28;
const MAX_GROUPS = 12;
const MAX_DRIFTED = 5;

/**
 * @typedef {object} Listing
 * @property {Basis} basis
 * @property {HistoryRoute} route
 * @property {ChartChange | undefined} chosen
 */

/** Names the commit of a change's step, or else its time. @param {Change} change */
function stepTitle(change) {
  return describeOrigin(change)?.short ?? stepTime(change);
}

/** @param {Change} change */
function stepTime(change) {
  return `${change.range.runs > 1 ? "about " : ""}${formatMinute(secondsOf(change))}`;
}

/** @param {ChartChange} change @param {string} title Its step's. @param {Listing} listing */
function changeRow(change, title, { basis, route, chosen }) {
  const name = subjectOf(change);
  const href = formatRoute({
    ...withMeasure(route, { ...measureOf(route), part: partOf(change) }),
    name,
    family: false,
    event: basis.event,
    step: change.profile,
    picked: [],
  });
  const isChosen =
    chosen?.profile === change.profile &&
    chosen.name === change.name &&
    chosen.kind === change.kind;
  const details = [
    wordsFor(basis)[change.verdict].label,
    formatDifference(change.change, basis),
    !change.cause &&
      change.percent &&
      `${formatPercent(Math.abs(change.percent) / 100)} of the total`,
    // A smaller change of a step may be placed less exactly than the largest.
    stepTitle(change) !== title && stepTitle(change),
  ];
  return el(
    "a",
    { className: change.cause ? "finding under" : "finding", href, ariaCurrent: String(isChosen) },
    el(
      "span",
      { className: "clip" },
      name ? functionName(name, NAME_LENGTH) : "The total",
      change.kind === "caller" && el("span", { className: "muted" }, " with callees"),
    ),
    el("strong", { className: change.verdict }, formatRelative(change)),
    !change.cause &&
      el("span", { className: "muted details" }, details.filter(Boolean).join(" · ")),
    !change.cause &&
      change.undone &&
      el("span", { className: "badge good" }, `undone ${formatMinute(secondsOf(change.undone))}`),
  );
}

/** @param {Change[]} changes Those of one step. @param {Listing} listing */
function stepCard(changes, listing) {
  const [step] = changes;
  const origin = describeOrigin(step);
  const title = stepTitle(step);
  return el(
    "li",
    { className: "step" },
    el(
      "header",
      {},
      el(
        "div",
        {},
        el("h3", { className: "clip", title: origin?.long ?? "" }, title),
        origin && el("p", { className: "muted" }, stepTime(step)),
      ),
      el(
        "a",
        {
          className: "button small",
          href: `/compare?${step.compare}`,
          title: "Compare the runs after this step with the runs before it",
        },
        "Compare",
      ),
    ),
    ...changes.flatMap(withFunctions).map((change) => changeRow(change, title, listing)),
  );
}

/** @param {ChangesReply} reply @param {Listing} listing */
export function changeList(reply, listing) {
  const { changes, notes, profiles, functions, drifted } = reply;
  const scanned = `${formatCount(functions, "function")} in ${formatCount(profiles, "run")}`;
  const drift =
    drifted.count > 0 &&
    `${formatCount(drifted.count, "function")} drifted by over 10% without a step: ${listNames(drifted.names, MAX_DRIFTED, drifted.count)}.`;
  const remarks = [drift, ...notes.map(sentence)].map(
    (text) => text && el("p", { className: "remark muted" }, text),
  );
  if (profiles < reply.min_runs)
    return el("div", {}, el("h2", {}, "Too few runs to find changes"), ...remarks);
  if (!changes.length)
    return el(
      "div",
      {},
      el("h2", {}, "No lasting changes"),
      el(
        "p",
        { className: "remark muted" },
        `Scanned ${scanned}. A spike that went away, or work that only moved, is no change.`,
      ),
      ...remarks,
    );
  return el(
    "div",
    {},
    el("h2", {}, formatCount(changes.length, "change")),
    el("p", { className: "remark muted" }, `Largest first, among ${scanned}.`),
    el("ol", {}, ...groupBySteps(changes).map((step) => stepCard(step, listing))),
    ...remarks,
  );
}

/** Offers each of the programs that a selection mixes. @param {Mixture} mixture @param {HistoryRoute} route */
export function mixtureChoices({ key, groups }, route) {
  const links = groups.slice(0, MAX_GROUPS).map(({ value, runs }) => {
    const match = labelMatch(key, value);
    const matches = [...compatibleMatches(route.matches, match), match];
    return el(
      "a",
      { className: "finding", href: formatRoute({ ...route, matches }) },
      el("span", { className: "clip" }, value ? `${key}=${value}` : `No ${key}`),
      runs !== undefined && el("span", { className: "muted" }, formatCount(runs, "run")),
    );
  });
  const more = groups.length - links.length;
  return el(
    "div",
    {},
    el("h2", {}, "Choose what to follow"),
    el(
      "p",
      { className: "remark muted" },
      `These runs differ in ${key}, so they seem to be of different programs or workloads. Changes are found among the runs of one.`,
    ),
    el("div", { className: "step" }, ...links),
    more > 0 &&
      el(
        "p",
        { className: "remark muted" },
        `Type ${key}= above for ${formatCount(more, "other")}.`,
      ),
    el("a", { href: formatRoute({ ...route, together: true }) }, "Scan them together"),
  );
}

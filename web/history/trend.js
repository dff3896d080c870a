// One function, or the total, across a selection of runs: the chosen change, a chart, and the same
// points as a table.

import { compatibleMatches } from "../lib/matches.js";
import { commonLabels, labelMatch } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount, formatNumber } from "../lib/units.js";
import { labelChips, segmented } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { navigate } from "../ui/router.js";
import { changeSummary } from "./change-summary.js";
import { createChart } from "./chart.js";
import { createPickBar } from "./pick-bar.js";
import {
  addPick,
  comparedSides,
  extendPick,
  formatPicks,
  parsePicks,
  togglePick,
} from "./picks.js";
import { createPointsTable } from "./points-table.js";
import { isAbsent, secondsOf, withMeasure } from "./points.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { Mark } from "./changes.js" */
/** @import { Pick } from "./picks.js" */
/** @import { Part, Plotted, Point, TrendReply } from "./points.js" */

/** @param {TrendReply} trend @param {Plotted} plotted */
function coverage({ points: all, skipped }, { name, points, measure }) {
  const present = points.filter((point) => !isAbsent(point)).length;
  const of = present < points.length ? `${formatNumber(present)} of ` : "";
  const lacking = (/** @type {number} */ count, /** @type {string} */ what) =>
    count ? `; ${formatCount(count, "other lacks", "others lack")} ${what}` : "";
  const divisor = measure.by === "rate" ? "a duration" : `a number in ${measure.by.slice(4)}`;
  return [
    name ? `In ${of}` : "The total of each of ",
    formatCount(points.length, "profile"),
    lacking(skipped, "this event"),
    lacking(all.length - points.length, divisor),
  ].join("");
}

/** @param {AbortSignal} signal */
export function createTrend(signal) {
  /** @type {{route: HistoryRoute, trend: TrendReply, plotted: Plotted, picks: Pick[]}} */
  let shown;
  /** @param {Partial<HistoryRoute>} part */
  const change = (part) => navigate({ ...shown.route, ...part });
  /** @param {Part} part */
  const showPart = (part) => navigate(withMeasure(shown.route, { ...shown.plotted.measure, part }));
  /** @param {Pick[]} picks */
  const setPicks = (picks) =>
    navigate(
      { ...shown.route, picked: formatPicks(shown.plotted.points, picks) },
      { replace: true },
    );
  /** @param {number} index @param {boolean} [extend] */
  const onPick = (index, extend) =>
    setPicks((extend ? extendPick : togglePick)(shown.picks, index));

  function zoom() {
    const { picks, plotted } = shown;
    const times = picks
      .flatMap(({ first, last }) => [first, last])
      .map((index) => secondsOf(plotted.points[index]));
    const picked = picks.length > 1 ? shown.route.picked : [];
    change({ from: String(Math.min(...times)), to: String(Math.max(...times)), picked });
  }

  function comparePicks() {
    const { route, trend, plotted, picks } = shown;
    const { event, measure } = plotted.basis;
    navigate({
      ...comparedSides(plotted.points, picks, route.matches, trend.points),
      screen: "compare",
      event,
      measure: measure === "absolute" ? "" : measure,
    });
  }

  /** @param {Point} point */
  function profileLink({ profile }) {
    const { name, basis } = shown.plotted;
    return formatRoute({ screen: "profile", ids: [profile], event: basis.event, search: name });
  }

  /** @param {string} key @param {string} value */
  function labelLink(key, value) {
    const { route } = shown;
    const match = labelMatch(key, value);
    return formatRoute({ ...route, matches: [...compatibleMatches(route.matches, match), match] });
  }

  const chart = createChart(
    {
      onPick,
      onOpen: (point) => navigate(profileLink(point)),
      onRange: (pick) => setPicks(addPick(shown.picks, pick)),
    },
    signal,
  );
  const bar = createPickBar({ onUnpick: onPick, onZoom: zoom, onCompare: comparePicks });
  const table = createPointsTable(
    { onPick, onSort: (sort) => change({ sort }), profileLink, labelLink },
    signal,
  );
  const part = segmented(
    "Weight",
    [
      ["total", "Total"],
      ["self", "Self"],
    ],
    (value) => showPart(value === "self" ? "self" : "total"),
  );
  const spacing = segmented(
    "Spacing",
    [
      ["", "By time"],
      ["even", "Even"],
    ],
    (value) => change({ even: Boolean(value) }),
  );
  const summary = el("div", { className: "change-summary" });
  const covered = el("p", { className: "muted" });
  const constants = el("div", { className: "chips", ariaLabel: "Labels of every run" });
  const element = el(
    "div",
    { className: "trend" },
    summary,
    el("div", { className: "trend-controls" }, covered, constants, part.element, spacing.element),
    chart.element,
    bar.element,
    table.element,
  );

  return {
    element,
    /** @param {HistoryRoute} route @param {TrendReply} trend @param {Plotted} plotted @param {Mark[]} marks */
    show(route, trend, plotted, marks) {
      const picks = parsePicks(plotted.points, route.picked);
      shown = { route, trend, plotted, picks };
      const chosen = marks.find(({ chosen }) => chosen);
      summary.hidden = !chosen;
      fill(summary, ...(chosen ? changeSummary(chosen.change, plotted.basis) : []));
      part.element.hidden = !plotted.name;
      part.show(plotted.measure.part);
      spacing.show(route.even ? "even" : "");
      fill(covered, coverage(trend, plotted));
      fill(constants, ...labelChips(commonLabels(plotted.points), labelLink));
      chart.show({ plotted, even: route.even, picks, marks });
      bar.show(plotted, picks);
      table.show(plotted, picks, route.sort);
    },
    /** @param {string} key */
    onKey(key) {
      if (!element.isConnected) return false;
      const { picks, plotted } = shown;
      const inTable = table.element.contains(document.activeElement);
      if (key === "s" && plotted.name) showPart(plotted.measure.part === "self" ? "total" : "self");
      else if (key === "d" && picks.length > 1) comparePicks();
      else if (key === "d") summary.querySelector("a")?.click();
      else if (key === "z" && picks.length) zoom();
      else if (key === "ArrowUp" || key === "ArrowDown") return table.onKey(key);
      else if (!(inTable && table.onKey(key)) && !chart.onKey(key)) {
        if (key !== "Escape" || !picks.length) return false;
        change({ picked: [] });
      }
      return true;
    },
  };
}

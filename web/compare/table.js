// The table of a comparison's functions, with small plots in each row. Plots use percentages, so
// they fit any column width.

import { formatCount } from "../lib/units.js";
import { functionName } from "../ui/controls.js";
import { button, el, fill, svg } from "../ui/dom.js";
import { createLongTable } from "../ui/long-table.js";
import { navigate } from "../ui/router.js";
import {
  formatDifference,
  formatRelative,
  formatValue,
  hasChanged,
  hasVerdicts,
  listedRows,
  linearScale,
  verdictLabel,
} from "./comparison.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { Column } from "../ui/long-table.js" */
/** @import { Basis, Change, Diff, ResultHandlers } from "./comparison.js" */

/** Pixels of window width for each character that fits in the first column. */
const WINDOW_PIXELS_PER_CHARACTER = { withVerdicts: 38, withoutVerdicts: 18 };

const HEIGHT = 24;
const MIDDLE = HEIGHT / 2;
const LANE_OFFSET = 5;

/** @param {number} scale From 0 to 1. */
const percent = (scale) => `${(100 * scale).toFixed(2)}%`;

/** @param {Change} change @param {string} label @param {...(SVGElement | false)} marks */
function plot({ verdict }, label, ...marks) {
  return svg(
    "svg",
    { class: `change-plot ${verdict}`, height: HEIGHT, role: "img", "aria-label": label },
    ...marks,
  );
}

/**
 * @param {Change} change
 * @param {(value: number) => number} scale Shared by all rows.
 * @param {string} label
 */
function intervalPlot(change, scale, label) {
  const { before, after, low, high } = change;
  const x = (/** @type {number} */ value) => percent(scale(value));
  const [from, to] = [low ?? 0, high ?? after - before];
  return plot(
    change,
    label,
    svg("line", { class: "zero", x1: x(0), x2: x(0), y1: -2, y2: HEIGHT + 2 }),
    svg("line", { class: "span", x1: x(from), x2: x(to), y1: MIDDLE, y2: MIDDLE }),
    svg("circle", { cx: x(after - before), cy: MIDDLE, r: 3 }),
  );
}

/** @param {Change} change @param {Basis} basis */
function describeRuns({ base_values, values }, basis) {
  if (!base_values || !values) return "";
  const list = (/** @type {number[]} */ runs) =>
    runs
      .toSorted((a, b) => a - b)
      .map((value) => formatValue(value, basis))
      .join(", ");
  return `Baseline: ${list(base_values)}\nCandidate: ${list(values)}`;
}

/**
 * Plots the baseline's runs above the candidate's. Each row has its own scale.
 * @param {Change} change @param {Basis} basis
 */
function runsPlot(change, basis) {
  const { base_values = [], values = [] } = change;
  const scale = linearScale([...base_values, ...values]);
  /** @param {number[]} runs @param {string} side @param {number} cy */
  const dots = (runs, side, cy) =>
    runs.map((value) => svg("circle", { class: side, cx: percent(scale(value)), cy, r: 3 }));
  return plot(
    change,
    describeRuns(change, basis),
    ...dots(base_values, "base-run", MIDDLE - LANE_OFFSET),
    ...dots(values, "candidate-run", MIDDLE + LANE_OFFSET),
  );
}

/** @param {Diff} diff @param {ResultHandlers["historyOf"]} historyOf @returns {Column<Change>[]} */
function columnsOf(diff, historyOf) {
  const withVerdicts = hasVerdicts(diff);
  const scale = linearScale([
    0,
    ...diff.rows.flatMap((row) => [row.low ?? 0, row.high ?? row.after - row.before]),
  ]);
  /** @param {Change} row */
  const interval = ({ low, high }) =>
    low === null || high === null
      ? ""
      : `${formatDifference(low, diff)} to ${formatDifference(high, diff)}`;
  /** @param {Change} row */
  const difference = ({ before, after }) => formatDifference(after - before, diff);
  /** @param {Change} row @param {string} text */
  const verdictText = (row, text) => el("span", { className: `change ${row.verdict}` }, text);
  /** @type {(Column<Change> | false)[]} */
  const columns = [
    {
      name: "function",
      heading: "Function",
      cell: (row) =>
        el(
          "a",
          { href: historyOf(row), tabIndex: -1 },
          functionName(
            row.name ?? "",
            innerWidth /
              WINDOW_PIXELS_PER_CHARACTER[withVerdicts ? "withVerdicts" : "withoutVerdicts"],
          ),
        ),
      value: ({ name = "" }) => name,
    },
    {
      name: "before",
      heading: "Baseline",
      number: true,
      cell: ({ before }) => formatValue(before, diff),
      value: ({ before }) => before,
    },
    {
      name: "after",
      heading: "Candidate",
      number: true,
      cell: ({ after }) => formatValue(after, diff),
      value: ({ after }) => after,
    },
    {
      name: "difference",
      heading: "Change",
      number: true,
      cell: (row) => verdictText(row, difference(row)),
      value: ({ before, after }) => after - before,
    },
    {
      name: "relative",
      heading: "Relative",
      number: true,
      cell: (row) => verdictText(row, formatRelative(row)),
      value: ({ before, after }) => after / before,
    },
    {
      name: "interval",
      heading: withVerdicts ? "95% interval" : "Raw change",
      cell: (row) => intervalPlot(row, scale, interval(row) || difference(row)),
      title: interval,
    },
    withVerdicts && { name: "bounds", heading: "Bounds", number: true, cell: interval },
    Boolean(diff.total.values) &&
      withVerdicts && {
        name: "runs",
        heading: "Each run",
        cell: (row) => runsPlot(row, diff),
        title: (row) => describeRuns(row, diff),
      },
    withVerdicts && {
      name: "verdict",
      heading: "Verdict",
      cell: (row) => verdictText(row, hasChanged(row) ? verdictLabel(row.verdict, diff) : "noise"),
    },
  ];
  return columns.filter((column) => column !== false);
}

/** @param {Diff} diff @param {ResultHandlers} handlers @param {AbortSignal} signal */
export function createChangeTable(diff, { onChange, historyOf }, signal) {
  /** @type {CompareRoute | undefined} */
  let route;
  /** @type {Change[]} */
  let rows = [];
  const columns = columnsOf(diff, historyOf);
  const noise = hasVerdicts(diff) ? diff.rows.filter((row) => !hasChanged(row)).length : 0;
  const table = createLongTable(
    "Functions",
    { onSort: (sort) => onChange({ sort }), onOpen: (row) => navigate(historyOf(row)) },
    signal,
  );
  const toggleNoise = () => onChange({ noise: !route?.noise });
  const fold = button("", toggleNoise, "quiet fold");
  const status = el("span", { className: "muted" });
  const key = el(
    "ul",
    { className: "legend", ariaLabel: "Dots" },
    el("li", { className: "base-run" }, "baseline run"),
    el("li", { className: "candidate-run" }, "candidate run"),
  );

  return {
    element: el(
      "div",
      { className: "changes" },
      table.element,
      el("footer", {}, fold, status, key),
    ),
    /** @param {CompareRoute} next */
    show(next) {
      if (next.noise !== route?.noise || next.search !== route?.search)
        rows = listedRows(diff, next);
      route = next;
      table.element.hidden = !rows.length;
      table.show({ columns, rows, sort: route.sort });
      key.hidden = !rows.length || !columns.some(({ name }) => name === "runs");
      fold.hidden = !noise || Boolean(route.search);
      fold.ariaExpanded = String(route.noise);
      fill(fold, `${formatCount(noise, "function")} within noise`);
      const all = formatCount(diff.rows.length, "function");
      fill(
        status,
        route.search
          ? `The search matches ${rows.length} of ${all} with self weight.`
          : !noise && all,
      );
    },
    /** @param {string} key */
    onKey(key) {
      if (key === "f" && noise) toggleNoise();
      return key === "f" || (rows.length > 0 && table.onKey(key));
    },
  };
}

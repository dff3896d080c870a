// The small pictures in a row. Places are percentages, so they fit any width of column.

import { formatValue, scaleOver } from "../lib/comparison.js";
import { svg } from "../ui/dom.js";

/** @import { Basis, Change } from "../lib/comparison.js" */

const HEIGHT = 24;
const MIDDLE = HEIGHT / 2;
const LANE_OFFSET = 5;

/** @param {number} place From 0 to 1. */
const percent = (place) => `${(100 * place).toFixed(2)}%`;

/** @param {Change} change @param {string} label @param {...(SVGElement | false)} marks */
function plot({ verdict }, label, ...marks) {
  return svg(
    "svg",
    { class: `change-plot ${verdict}`, height: HEIGHT, role: "img", "aria-label": label },
    ...marks,
  );
}

/** @param {Change} change @param {(value: number) => number} place Shared by all rows. @param {string} label */
export function intervalPlot(change, place, label) {
  const { before, after, low, high } = change;
  const x = (/** @type {number} */ value) => percent(place(value));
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
export function describeRuns({ base_values, values }, basis) {
  if (!base_values || !values) return "";
  const list = (/** @type {number[]} */ runs) =>
    runs
      .toSorted((a, b) => a - b)
      .map((value) => formatValue(value, basis))
      .join(", ");
  return `Baseline: ${list(base_values)}\nCandidate: ${list(values)}`;
}

/** The baseline's runs above the candidate's, on a scale of the row's own. @param {Change} change @param {Basis} basis */
export function runsPlot(change, basis) {
  const { base_values = [], values = [] } = change;
  const place = scaleOver([...base_values, ...values]);
  /** @param {number[]} runs @param {string} side @param {number} cy */
  const dots = (runs, side, cy) =>
    runs.map((value) => svg("circle", { class: side, cx: percent(place(value)), cy, r: 3 }));
  return plot(
    change,
    describeRuns(change, basis),
    ...dots(base_values, "base-run", MIDDLE - LANE_OFFSET),
    ...dots(values, "candidate-run", MIDDLE + LANE_OFFSET),
  );
}

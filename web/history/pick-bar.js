// The bar under the chart, which shows the picked runs and opens their comparison.

import { formatValue } from "../lib/measures.js";
import { formatCount } from "../lib/units.js";
import { button, el, fill } from "../ui/dom.js";
import { inTimeOrder, runsOf } from "./picks.js";
import { isAbsent, valueOf } from "./points.js";

/** @import { Pick } from "./picks.js" */
/** @import { Plotted, Point } from "./points.js" */

const HINTS = [
  "Drag across the chart to pick runs, or click a dot. Shift-click extends a pick.",
  "Now pick the runs to compare them with",
  "",
];

/** @param {Point[]} runs @param {Plotted} plotted */
function figure(runs, { measure, basis }) {
  if (runs.every(isAbsent)) return "absent";
  const mean = runs.reduce((sum, run) => sum + valueOf(run, measure), 0) / runs.length;
  return `${runs.length > 1 ? "mean " : ""}${formatValue(mean, basis)}`;
}

/** @param {{onUnpick: (index: number) => void, onZoom: () => void, onCompare: () => void}} handlers */
export function createPickBar({ onUnpick, onZoom, onCompare }) {
  const hint = el("p", { className: "muted clip", role: "status" });
  const sides = el("div", { className: "sides" });
  const zoom = button("Zoom", onZoom);
  zoom.title = "Narrow the time to the picked runs (z)";
  const compare = button("Compare picks", onCompare, "primary");
  compare.title = "Compare the newer pick with the older (d)";

  return {
    element: el("div", { className: "tick-bar" }, hint, sides, zoom, compare),
    /** @param {Plotted} plotted @param {Pick[]} picks */
    show(plotted, picks) {
      fill(hint, HINTS[picks.length]);
      const chips = inTimeOrder(picks).map((pick, i) => {
        const side = i ? "candidate" : "baseline";
        const runs = runsOf(plotted.points, pick);
        const name =
          runs.length > 1 ? formatCount(runs.length, "run") : runs[0].name || runs[0].profile;
        return el(
          "span",
          { className: `chip removable picked-as ${side}`, title: name },
          picks.length > 1 && el("strong", {}, side),
          el("span", { className: "clip" }, name),
          el("span", {}, `· ${figure(runs, plotted)}`),
          el(
            "button",
            { type: "button", ariaLabel: `Unpick ${name}`, onclick: () => onUnpick(pick.first) },
            "×",
          ),
        );
      });
      fill(sides, ...chips);
      zoom.hidden = !picks.length;
      compare.disabled = picks.length < 2;
    },
  };
}

// The bar under the chart, which shows the two picked profiles and opens their comparison.

import { formatShare, formatWeight, unitOf } from "../lib/units.js";
import { button, el, fill } from "../ui/dom.js";
import { navigate } from "../ui/router.js";
import { isAbsent, pickedPoints, valueOf } from "./points.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { Measure, Point, TrendReply } from "./points.js" */

/** @param {Point} point @param {Measure} measure @param {string} unit */
function figure(point, measure, unit) {
  if (isAbsent(point)) return "absent";
  return measure.share
    ? formatShare(point[measure.part], point.weight)
    : formatWeight(valueOf(point, measure), unit);
}

/** @param {(point: Point) => void} onUnpick */
export function createPickBar(onUnpick) {
  const hint = el("p", { className: "muted clip", role: "status" });
  const sides = el("div", { className: "sides" });
  const compare = button("Compare", () => {}, "primary");
  compare.title = "Compare the newer pick with the older (d)";

  return {
    element: el("div", { className: "tick-bar" }, hint, sides, compare),
    compare: () => compare.click(),
    /** @param {TrendReply} trend @param {HistoryRoute} route @param {Measure} measure */
    show({ points, unit, event }, route, measure) {
      const chosen = pickedPoints(points, route.picked);
      const hints = [
        "Pick two dots or rows to compare them. Drag across the chart to zoom.",
        "Now pick a second profile",
        "Ready to compare",
      ];
      fill(hint, hints[chosen.length]);
      const chips = chosen.map((point, i) => {
        const side = i ? "candidate" : "baseline";
        const name = point.name || point.profile;
        return el(
          "span",
          { className: `chip removable picked-as ${side}`, title: name },
          chosen.length > 1 && el("strong", {}, side),
          el("span", { className: "clip" }, name),
          el("span", {}, `· ${figure(point, measure, unitOf({ unit, event }))}`),
          el(
            "button",
            { type: "button", ariaLabel: `Unpick ${name}`, onclick: () => onUnpick(point) },
            "×",
          ),
        );
      });
      fill(sides, ...chips);
      const [baseIds, ids] = chosen.map(({ profile }) => [profile]);
      compare.disabled = chosen.length < 2;
      compare.onclick = () =>
        navigate({
          screen: "compare",
          baseIds,
          ids,
          event: event ?? "",
          measure: measure.share ? "share" : "",
        });
    },
  };
}

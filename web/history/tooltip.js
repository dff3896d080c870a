// A point's tooltip: its weights, and its profile's name, time and labels.

import { formatShare, formatWeight } from "../lib/units.js";
import { labelChips } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { formatDateTime } from "./axes.js";
import { isAbsent, secondsOf } from "./points.js";

/** @import { WithLabels } from "./point-labels.js" */
/** @import { Point } from "./points.js" */

const MARGIN = 12;

/** @param {Point} point @param {string} unit */
function figures(point, unit) {
  if (isAbsent(point))
    return el("p", {}, el("strong", {}, "Absent"), ": on no stack in this profile");
  /** @param {string} heading @param {number} weight */
  const row = (heading, weight) =>
    el(
      "tr",
      {},
      el("th", {}, heading),
      el("td", { className: "share" }, formatShare(weight, point.weight)),
      el("td", {}, formatWeight(weight, unit)),
    );
  return el("table", {}, row("Total", point.total), row("Self", point.self));
}

/** @param {WithLabels} withLabels */
export function createPointTooltip(withLabels) {
  const element = el("div", {
    className: "tooltip point-tooltip",
    role: "tooltip",
    ariaLive: "polite",
    hidden: true,
  });
  /** @type {Point | undefined} */
  let shown;
  let anchor = { x: 0, y: 0 };

  function place() {
    const { offsetWidth: width, offsetHeight: height } = element;
    const fitsRight = anchor.x + width + 2 * MARGIN <= innerWidth;
    const left = Math.max(0, fitsRight ? anchor.x + MARGIN : anchor.x - MARGIN - width);
    const top = Math.max(0, Math.min(anchor.y + MARGIN, innerHeight - height - MARGIN));
    element.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  }

  return {
    element,
    /**
     * @param {Point} point @param {string} unit @param {{x: number, y: number}} at In viewport coordinates.
     */
    show(point, unit, at) {
      anchor = at;
      element.hidden = false;
      if (point !== shown) {
        const chips = el("div", { className: "point-labels", inert: true });
        fill(
          element,
          figures(point, unit),
          el(
            "div",
            { className: "names" },
            el("strong", {}, point.name || point.profile),
            el("span", { className: "muted" }, formatDateTime(secondsOf(point))),
            chips,
          ),
        );
        withLabels(point.profile, (labels) => (fill(chips, ...labelChips(labels)), place()));
      }
      shown = point;
      place();
    },
    hide() {
      element.hidden = true;
    },
  };
}

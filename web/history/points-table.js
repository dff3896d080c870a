// A trend's points as rows.

import { formatWeight, unitOf } from "../lib/units.js";
import { labelChips, shareBar } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { createLongTable } from "../ui/long-table.js";
import { formatDateTime } from "./axes.js";
import { isAbsent, pickedPoints, secondsOf, valueOf } from "./points.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { Column } from "../ui/long-table.js" */
/** @import { WithLabels } from "./point-labels.js" */
/** @import { Point, TrendReply } from "./points.js" */

/**
 * @param {"self" | "total"} part
 * @param {string} heading
 * @param {string} unit
 * @returns {Column<Point>[]}
 */
function figureColumns(part, heading, unit) {
  const absent = () => el("span", { className: "muted" }, "absent");
  return [
    {
      name: part,
      heading,
      number: true,
      cell: (point) => (isAbsent(point) ? absent() : formatWeight(point[part], unit)),
      value: (point) => point[part],
    },
    {
      name: `${part}-share`,
      heading: `${heading} %`,
      number: true,
      cell: (point) => !isAbsent(point) && shareBar(point[part], point.weight),
      value: (point) => valueOf(point, { part, share: true }),
    },
  ];
}

/**
 * @param {object} handlers
 * @param {WithLabels} handlers.withLabels
 * @param {(point: Point) => void} handlers.onPick
 * @param {(sort: string) => void} handlers.onSort
 * @param {(point: Point) => string} handlers.profileLink
 * @param {(key: string, value: string) => string} handlers.labelLink
 * @param {AbortSignal} signal
 */
export function createPointsTable({ withLabels, onPick, onSort, profileLink, labelLink }, signal) {
  /** @type {ReturnType<typeof createLongTable<Point>>} */
  const table = createLongTable("Profiles", { onSort, onOpen: onPick }, signal);
  /** @type {TrendReply | undefined} */
  let shown;
  /** @type {Point[]} */
  let rows = [];

  /** @param {Point} point */
  function labels(point) {
    const chips = el("div", { className: "chips" });
    withLabels(point.profile, (labels) => {
      fill(
        chips,
        ...labelChips(labels, labelLink).map((chip) => Object.assign(chip, { tabIndex: -1 })),
      );
    });
    return chips;
  }

  return {
    element: table.element,
    /** @param {TrendReply} trend @param {HistoryRoute} route */
    show(trend, { picked, sort }) {
      if (trend !== shown) rows = trend.points.toReversed();
      shown = trend;
      const chosen = pickedPoints(trend.points, picked);
      /** @type {Column<Point>[]} */
      const columns = [
        {
          name: "tick",
          heading: "",
          cell: (point) =>
            el("input", {
              type: "checkbox",
              checked: chosen.includes(point),
              tabIndex: -1,
              ariaLabel: `Pick ${point.name || point.profile}`,
              onclick: () => onPick(point),
            }),
        },
        {
          name: "name",
          heading: "Profile",
          cell: (point) =>
            el("a", { href: profileLink(point), tabIndex: -1 }, point.name || point.profile),
          title: ({ name }) => name,
          value: ({ name }) => name,
        },
        { name: "labels", heading: "Labels", cell: labels },
        {
          name: "time",
          heading: "Time",
          number: true,
          cell: (point) => formatDateTime(secondsOf(point)),
          value: secondsOf,
        },
        ...figureColumns("total", "Total", unitOf(trend)),
        ...figureColumns("self", "Self", unitOf(trend)),
      ];
      table.show({
        columns,
        rows,
        sort: sort || "time",
        isOpen: (point) => chosen.includes(point),
      });
    },
    /** As on the chart, x picks and Enter opens. @param {string} key */
    onKey(key) {
      if (key === "x" || (key === " " && document.activeElement === table.element))
        return table.onKey("Enter");
      if (key !== "Enter") return table.onKey(key);
      const link = table.element.querySelector(".current .name a");
      if (link instanceof HTMLElement) link.click();
      return Boolean(link);
    },
  };
}

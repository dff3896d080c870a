// A trend's points as rows.

import { formatValue } from "../lib/measures.js";
import { shareBar } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { createLongTable } from "../ui/long-table.js";
import { formatDateTime } from "./axes.js";
import { varyingChips } from "./label-chips.js";
import { labelOf, shortValue } from "./labels.js";
import { runsOf } from "./picks.js";
import { isAbsent, secondsOf, valueOf, weightBasis } from "./points.js";

/** @import { Column } from "../ui/long-table.js" */
/** @import { Pick } from "./picks.js" */
/** @import { Part, Plotted, Point } from "./points.js" */

/** @param {Part} part @param {string} heading @param {Plotted} plotted @returns {Column<Point>[]} */
function figureColumns(part, heading, plotted) {
  const basis = weightBasis(plotted.basis);
  const value = (/** @type {Point} */ point) => valueOf(point, { part, by: basis.measure });
  const absent = () => el("span", { className: "muted" }, "absent");
  return [
    {
      name: part,
      heading,
      number: true,
      cell: (point) =>
        plotted.name && isAbsent(point) ? absent() : formatValue(value(point), basis),
      value,
    },
    {
      name: `${part}-share`,
      heading: `${heading} %`,
      number: true,
      cell: (point) => !isAbsent(point) && shareBar(point[part], point.weight),
      value: (point) => valueOf(point, { part, by: "share" }),
    },
  ];
}

/**
 * The first label that varies, which is the commit if there is one, has a column to itself.
 * @param {string[]} varying @param {(key: string, value: string) => string} labelLink
 * @returns {Column<Point>[]}
 */
function labelColumns(varying, labelLink) {
  const [key, ...others] = varying;
  /** @type {Column<Point>[]} */
  const columns = [
    {
      name: "revision",
      heading: key,
      cell: (point) => el("code", {}, shortValue(labelOf(point, key))),
      title: (point) => labelOf(point, key),
    },
    {
      name: "labels",
      heading: "Other labels",
      cell: (point) => el("div", { className: "chips" }, ...varyingChips(point, others, labelLink)),
    },
  ];
  return columns.slice(0, varying.length);
}

/**
 * @param {object} handlers
 * @param {(index: number, extend: boolean) => void} handlers.onPick
 * @param {(sort: string) => void} handlers.onSort
 * @param {(point: Point) => string} handlers.profileLink
 * @param {(key: string, value: string) => string} handlers.labelLink
 * @param {AbortSignal} signal
 */
export function createPointsTable({ onPick, onSort, profileLink, labelLink }, signal) {
  /** @type {Point[]} */
  let points = [];
  /** @type {Point[]} */
  let rows = [];
  /** Whether the click or key being handled came with Shift. */
  let extend = false;
  const pick = (/** @type {Point} */ point) => onPick(points.indexOf(point), extend);
  /** @type {ReturnType<typeof createLongTable<Point>>} */
  const table = createLongTable("Profiles", { onSort, onOpen: pick }, signal);
  table.element.addEventListener("click", (event) => (extend = event.shiftKey), { capture: true });
  // Shift-click would otherwise select text.
  table.element.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());

  return {
    element: table.element,
    /** @param {Plotted} plotted @param {Pick[]} picks @param {string} sort */
    show(plotted, picks, sort) {
      if (plotted.points !== points) rows = plotted.points.toReversed();
      points = plotted.points;
      const chosen = new Set(picks.flatMap((pick) => runsOf(points, pick)));
      const figures = [
        ...figureColumns("total", "Total", plotted),
        ...figureColumns("self", "Self", plotted),
      ];
      /** @type {Column<Point>[]} */
      const columns = [
        {
          name: "tick",
          heading: "",
          cell: (point) =>
            el("input", {
              type: "checkbox",
              checked: chosen.has(point),
              tabIndex: -1,
              ariaLabel: `Pick ${point.name || point.profile}`,
              onclick: () => pick(point),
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
        ...labelColumns(plotted.varying, labelLink),
        {
          name: "time",
          heading: "Time",
          number: true,
          cell: (point) => formatDateTime(secondsOf(point)),
          value: secondsOf,
        },
        ...(plotted.name ? figures : figures.slice(0, 1)),
      ];
      table.element.dataset.part = plotted.name ? plotted.measure.part : "total";
      table.show({ columns, rows, sort: sort || "time", isOpen: (point) => chosen.has(point) });
    },
    /** As on the chart, x picks, X extends the pick and Enter opens. @param {string} key */
    onKey(key) {
      extend = key === "X";
      if (key === "x" || extend || (key === " " && document.activeElement === table.element))
        return table.onKey("Enter");
      if (key !== "Enter") return table.onKey(key);
      const link = table.element.querySelector(".current .name a");
      if (link instanceof HTMLElement) link.click();
      return Boolean(link);
    },
  };
}

// Loads a selection's trend and its changes, and shows them side by side.

import { formatRoute } from "../lib/routes.js";
import { formatCount, unitOf } from "../lib/units.js";
import { get } from "../ui/api.js";
import { el } from "../ui/dom.js";
import { notice } from "../ui/notices.js";
import { createPane } from "../ui/pane.js";
import { changeList, mixtureChoices } from "./change-list.js";
import { marksOf } from "./changes.js";
import { findMixture, findPrograms, varyingKeys } from "./labels.js";
import { isAbsent, measurablePoints, measureOf, withMeasure } from "./points.js";
import { eventNotRecorded, fallbackEvent, nothingSelected, selectionOf } from "./selection.js";
import { createTrend } from "./trend.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { ChangesReply } from "./changes.js" */
/** @import { Mixture } from "./labels.js" */
/** @import { Plotted, Point, TrendReply } from "./points.js" */
/** @import { createSelection } from "./selection.js" */

/** @param {HistoryRoute} route @param {TrendReply} trend @param {Plotted} plotted */
function whyNoChart(route, trend, { name, points, measure }) {
  if (!trend.points.length) return nothingSelected(route);
  const link = (/** @type {HistoryRoute} */ to, /** @type {string} */ text) =>
    el("a", { className: "button", href: formatRoute(to) }, text);
  if (!points.length)
    return notice(
      "No profile has what this measure divides by",
      `The measure is ${measure.by}. A rate needs each recording’s duration, and per:LABEL a positive number in that label.`,
      link(withMeasure(route, { ...measure, by: "absolute" }), "Show absolute weights"),
    );
  if (name && points.every(isAbsent))
    return notice(
      "The function is in none of these profiles",
      `It is on no ${trend.event} stack in the ${formatCount(points.length, "profile")} selected. Try other labels or another event; the name has to be whole.`,
      link({ ...route, name: "", q: name, event: "" }, "Search for the name"),
    );
  return undefined;
}

/**
 * @param {ReturnType<typeof createSelection>} selection
 * @param {(family: string) => void} onFamily Gets the family of the function in the link.
 * @param {AbortSignal} signal
 */
export function createOverview(selection, onFamily, signal) {
  const pane = createPane("the history", signal, "history-body");
  const list = createPane("the changes", signal, "changes");
  Object.assign(list.element, { role: "region", ariaLabel: "Changes" });
  const panel = createTrend(signal);
  const body = el("div", { className: "overview" }, list.element, panel.element);
  /**
   * The same array is kept, so that the table and the chart keep their places.
   * @type {{trend: TrendReply, by: string, points: Point[]} | undefined}
   */
  let measured;
  /** @type {{key: string, reply: ChangesReply} | undefined} */
  let scan;

  /** @param {HistoryRoute} route @param {AbortSignal} signal */
  async function load(route, signal) {
    const listing = selection.contentsOf(route).catch(() => ({ labels: {}, events: [] }));
    /** @param {string} name @param {string} event @returns {Promise<TrendReply>} */
    const getTrend = (name, event) => get("/trend", { ...selectionOf(route), name, event }, signal);
    try {
      let trend = await getTrend(route.name, route.event);
      const { events, labels } = await listing;
      // One stray upload must not decide the event that History opens on.
      if (!route.name && !route.event && trend.skipped > trend.points.length && events.length)
        trend = await getTrend("", events[0].name);
      if (route.family && trend.family && trend.family !== route.name)
        trend = await getTrend(trend.family, route.event);
      const runs = trend.points.length + trend.skipped;
      const hidesOthers = !route.name && !route.event && trend.skipped > 0;
      const mixture = (hidesOthers && findPrograms(labels, runs)) || findMixture(trend.points);
      return { events, trend, mixture };
    } catch (error) {
      const { events } = await listing;
      // The picker is filled, so that the user can choose another event.
      if (!signal.aborted) selection.showEvents(events, route.event, false);
      const otherEvent = fallbackEvent(events, route.event);
      if (!otherEvent) throw error;
      return { events, otherEvent };
    }
  }

  /**
   * Shows the chart at once, and marks it when the changes arrive. A mixture is not scanned.
   * @param {HistoryRoute} route @param {TrendReply} trend @param {Plotted} plotted
   * @param {Mixture | undefined} mixture
   */
  function showChanges(route, trend, plotted, mixture) {
    const { basis, name, measure } = plotted;
    const query = { ...selectionOf(route), event: basis.event, measure: measure.by, limit: "0" };
    // The runs are part of the key, so that the marks are never those of other runs than the dots.
    const key = JSON.stringify([query, mixture, trend.points.map(({ profile }) => profile)]);
    /** @param {ChangesReply | undefined} reply */
    function showChart(reply) {
      const marks = marksOf(reply?.changes ?? [], name, measure.part, route.step);
      panel.show(route, trend, plotted, marks);
      return marks.find(({ chosen }) => chosen)?.change;
    }
    showChart(scan?.key === key ? scan.reply : undefined);
    const hadFocus = list.element.contains(document.activeElement);
    if (mixture)
      return list.show(
        key,
        async () => mixture,
        () => mixtureChoices(mixture, route),
      );
    return list
      .show(
        key,
        (signal) => get("/changes", query, signal),
        (/** @type {ChangesReply} */ reply) => {
          scan = { key, reply };
          return changeList(reply, { basis, route, chosen: showChart(reply) });
        },
      )
      .then(() => hadFocus && chosenRow()?.focus({ preventScroll: true }));
  }

  function chosenRow() {
    return [...list.element.querySelectorAll("a")].find((row) => row.ariaCurrent === "true");
  }

  /** @param {HistoryRoute} route @param {Awaited<ReturnType<typeof load>>} loaded */
  function draw(route, { events, trend, mixture, otherEvent }) {
    if (!pane.element.isConnected) return null; // a search has taken its place
    selection.showEvents(events, trend?.event ?? route.event, false);
    if (!trend) return eventNotRecorded(route, otherEvent);
    selection.showMeasures(trend.points, route);
    onFamily(trend.family ?? "");
    const measure = measureOf(route);
    if (measured?.trend !== trend || measured.by !== measure.by)
      measured = { trend, by: measure.by, points: measurablePoints(trend.points, measure.by) };
    const { points } = measured;
    const plotted = {
      name: (route.family && trend.family) || route.name,
      points,
      measure,
      basis: { event: trend.event ?? "", unit: unitOf(trend), measure: measure.by },
      varying: varyingKeys(points),
    };
    const reason = whyNoChart(route, trend, plotted);
    if (reason) return reason;
    body.classList.toggle("chart-first", Boolean(route.name || route.step));
    showChanges(route, trend, plotted, route.together ? undefined : mixture);
    return body;
  }

  /** Chooses the next or the previous row of the list. @param {1 | -1} direction */
  function move(direction) {
    const rows = [...list.element.querySelectorAll("a")].filter((row) => row.ariaCurrent);
    const row = rows[rows.findIndex((row) => row === chosenRow()) + direction];
    row?.scrollIntoView({ block: "nearest" });
    row?.click();
  }

  return {
    element: pane.element,
    /** @param {HistoryRoute} route */
    show: (route) =>
      pane.show(
        [selectionOf(route), route.event, route.name, route.family],
        (signal) => load(route, signal),
        (loaded) => draw(route, loaded),
      ),
    /** @param {string} key */
    onKey(key) {
      if (!body.isConnected || (key !== "j" && key !== "k")) return panel.onKey(key);
      move(key === "j" ? 1 : -1);
      return true;
    },
  };
}

// One function across a selection of profiles: a chart, and the same points as a table.

import { compatibleMatches } from "../lib/matches.js";
import { shortenName } from "../lib/names.js";
import { labelMatch } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount, formatNumber } from "../lib/units.js";
import { get } from "../ui/api.js";
import { functionName, segmented } from "../ui/controls.js";
import { button, el, fill } from "../ui/dom.js";
import { notice } from "../ui/notices.js";
import { createPane } from "../ui/pane.js";
import { navigate } from "../ui/router.js";
import { createChart } from "./chart.js";
import { createPickBar } from "./pick-bar.js";
import { createLabelSource } from "./point-labels.js";
import { createPointsTable } from "./points-table.js";
import {
  formatMeasure,
  isAbsent,
  parseMeasure,
  pickedPoints,
  secondsOf,
  togglePick,
} from "./points.js";
import {
  createSelection,
  fallbackEvent,
  eventNotRecorded,
  nothingSelected,
  selectionOf,
} from "./selection.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { View } from "../ui/router.js" */
/** @import { Measure, Point, TrendReply } from "./points.js" */

const NAME_LENGTH = 72;

/** @param {TrendReply} trend */
function coverage({ points, skipped }) {
  const present = points.filter((point) => !isAbsent(point)).length;
  const of = present < points.length ? `${formatNumber(present)} of ` : "";
  const others = skipped
    ? `; ${formatCount(skipped, "other lacks", "others lack")} this event`
    : "";
  return `In ${of}${formatCount(points.length, "profile")}${others}`;
}

/** @param {HistoryRoute} route @param {AbortSignal} signal @returns {View<HistoryRoute>} */
export function createTrend(route, signal) {
  /** @type {TrendReply | undefined} */
  let trend;
  /** @param {Partial<HistoryRoute>} part */
  const change = (part) => navigate({ ...route, ...part });
  /** @param {Partial<Measure>} part */
  const measureBy = (part) =>
    change({ show: formatMeasure({ ...parseMeasure(route.show), ...part }) });
  const findAnother = () => change({ name: "", q: "", event: "", picked: [] });

  /** @param {Point} point */
  function onPick({ profile }) {
    // Drop picks that are no longer in the selection, so that they do not count towards the two.
    const shown = pickedPoints(trend?.points ?? [], route.picked).map(({ profile }) => profile);
    const picked = togglePick(
      route.picked.filter((id) => shown.includes(id)),
      profile,
    );
    navigate({ ...route, picked }, { replace: true });
  }

  /** @param {Point} point */
  function profileLink({ profile }) {
    return formatRoute({
      screen: "profile",
      ids: [profile],
      event: trend?.event ?? "",
      search: route.name,
    });
  }

  /** @param {string} key @param {string} value */
  function labelLink(key, value) {
    const match = labelMatch(key, value);
    return formatRoute({ ...route, matches: [...compatibleMatches(route.matches, match), match] });
  }

  const withLabels = createLabelSource(signal);
  const selection = createSelection(change, signal);
  const chart = createChart(
    {
      withLabels,
      onPick,
      onOpen: (point) => navigate(profileLink(point)),
      onRange: (first, last) =>
        change({ from: String(secondsOf(first)), to: String(secondsOf(last)) }),
    },
    signal,
  );
  const bar = createPickBar(onPick);
  const table = createPointsTable(
    { withLabels, onPick, onSort: (sort) => change({ sort }), profileLink, labelLink },
    signal,
  );
  const part = segmented(
    "Weight",
    [
      ["total", "Total"],
      ["self", "Self"],
    ],
    (value) => measureBy({ part: value === "self" ? "self" : "total" }),
  );
  const scale = segmented(
    "Scale",
    [
      ["", "Absolute"],
      ["share", "Share"],
    ],
    (value) => measureBy({ share: Boolean(value) }),
  );
  const spacing = segmented(
    "Spacing",
    [
      ["", "By time"],
      ["even", "Even"],
    ],
    (value) => change({ even: Boolean(value) }),
  );
  const summary = el("p", { className: "muted clip" });
  const body = el(
    "div",
    { className: "trend" },
    el(
      "div",
      { className: "trend-controls" },
      summary,
      part.element,
      scale.element,
      spacing.element,
    ),
    chart.element,
    bar.element,
    table.element,
  );
  const familyLink = el("a", { className: "clip", hidden: true });
  const pane = createPane("the history", signal, "history-body");

  /**
   * @param {HistoryRoute} route
   * @param {AbortSignal} signal
   * @returns {Promise<TrendReply | {otherEvent: string}>}
   */
  async function load(route, signal) {
    const { name, event } = route;
    const request = get("/trend", { ...selectionOf(route), name, event }, signal);
    // Fill the event picker even if the request fails, so that the user can choose another event.
    Promise.all([selection.eventsOf(route).catch(() => []), request.catch(() => null)]).then(
      ([events, reply]) =>
        signal.aborted || selection.showEvents(events, reply?.event ?? event, false),
    );
    return request.catch(async (error) => {
      const otherEvent = fallbackEvent(await selection.eventsOf(route), event);
      if (!otherEvent) throw error;
      return { otherEvent };
    });
  }

  /** @param {Awaited<ReturnType<typeof load>>} reply */
  function draw(reply) {
    if ("otherEvent" in reply) return eventNotRecorded(route, reply.otherEvent);
    trend = reply;
    // Other builds may have recorded the same function under another name.
    familyLink.hidden = trend.family === route.name;
    familyLink.href = formatRoute({ ...route, name: trend.family });
    fill(familyLink, `Show every variant of ${shortenName(trend.family, NAME_LENGTH)}`);
    if (!trend.points.length) return nothingSelected(route);
    if (trend.points.every(isAbsent))
      return notice(
        "The function is in none of these profiles",
        `It is on no ${trend.event} stack in the ${formatCount(trend.points.length, "profile")} selected. Try other labels or another event; the name has to be whole.`,
        button("Search for the name", () => change({ name: "", q: route.name, event: "" })),
      );
    const measure = parseMeasure(route.show);
    part.show(measure.part);
    scale.show(measure.share ? "share" : "");
    spacing.show(route.even ? "even" : "");
    fill(summary, coverage(trend));
    chart.show({ trend, measure, even: route.even, picked: route.picked });
    bar.show(trend, route, measure);
    table.show(trend, route);
    return body;
  }

  selection.showEvents([], route.event, false);
  document.title = `${shortenName(route.name, NAME_LENGTH)} · History · stackyard`;
  const another = button("Another function", findAnother);
  another.append(el("kbd", { ariaHidden: "true" }, "/"));
  return {
    element: el(
      "div",
      { className: "history" },
      el(
        "header",
        { className: "screen-head" },
        el(
          "h1",
          { className: "clip" },
          el("span", { className: "muted" }, "History of "),
          functionName(route.name, NAME_LENGTH),
        ),
        familyLink,
        another,
      ),
      selection.element,
      pane.element,
    ),
    show(next) {
      route = next;
      selection.show(route);
      pane.show([selectionOf(route), route.event], (signal) => load(route, signal), draw);
    },
    onKey(key) {
      const { part, share } = parseMeasure(route.show);
      const inTable = table.element.contains(document.activeElement);
      if (key === "/") findAnother();
      else if (key === "l") selection.focus();
      else if (!body.isConnected) return false;
      else if (key === "s") measureBy({ part: part === "self" ? "total" : "self" });
      else if (key === "%") measureBy({ share: !share });
      else if (key === "d") bar.compare();
      else if (key === "ArrowUp" || key === "ArrowDown") return table.onKey(key);
      else if (!(inTable && table.onKey(key)) && !chart.onKey(key)) {
        if (key !== "Escape" || !route.picked.length) return false;
        change({ picked: [] });
      }
      return true;
    },
  };
}

// The function search that History shows until a function is chosen.

import { listNames } from "../lib/names.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount, formatNumber } from "../lib/units.js";
import { get } from "../ui/api.js";
import { functionName } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { createLongTable } from "../ui/long-table.js";
import { notice } from "../ui/notices.js";
import { createPane } from "../ui/pane.js";
import { navigate } from "../ui/router.js";
import { createSearchField } from "../ui/search-field.js";
import { mergeSearches } from "./points.js";
import {
  createSelection,
  fallbackEvent,
  eventNotRecorded,
  nothingSelected,
  selectionOf,
} from "./selection.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { Column } from "../ui/long-table.js" */
/** @import { View } from "../ui/router.js" */
/** @import { FoundFunction, SearchReply } from "./points.js" */

const MAX_RESULTS = 1000;
const NAME_LENGTH = 120;

/**
 * The search may have matched a recorded name that differs from the family's.
 * @param {FoundFunction} found
 */
function recordedAs({ recorded_names: names, recorded_count: count }) {
  if (!names) return null;
  const title = listNames(names, Infinity, count);
  return el("span", { className: "muted", title }, ` recorded as ${listNames(names, 1, count)}`);
}

/** @param {HistoryRoute} route @param {AbortSignal} signal @returns {View<HistoryRoute>} */
export function createFinder(route, signal) {
  let enterPending = false;
  const search = createSearchField(
    "Find a function",
    {
      // A search adds one history entry, however many keys were typed.
      onSearch: (q) => navigate({ ...route, q }, { replace: Boolean(route.q && q) }),
      onLeave(key) {
        enterPending = key === "Enter" && pane.element.ariaBusy === "true";
        if (key === "Enter" && !enterPending) table.onKey("Home");
      },
    },
    signal,
  );
  const selection = createSelection((change) => navigate({ ...route, ...change }), signal);
  const pane = createPane("the functions", signal, "history-body");
  /** @param {FoundFunction} found */
  const linkOf = ({ name, event }) => formatRoute({ ...route, q: "", name, event });
  /** @type {ReturnType<typeof createLongTable<FoundFunction>>} */
  const table = createLongTable(
    "Functions",
    { onOpen: (found) => navigate(linkOf(found)) },
    signal,
  );
  /** @type {Column<FoundFunction>[]} */
  const columns = [
    {
      name: "function",
      heading: "Function",
      cell: (found) =>
        el(
          "span",
          {},
          el("a", { href: linkOf(found), tabIndex: -1 }, functionName(found.name, NAME_LENGTH)),
          recordedAs(found),
        ),
    },
    { name: "event", heading: "Event", cell: ({ event }) => event, title: ({ event }) => event },
    {
      name: "count",
      heading: "Profiles",
      number: true,
      cell: ({ profiles }) => formatNumber(profiles),
    },
  ];

  /**
   * The server searches one event at a time.
   * @param {HistoryRoute} route @param {AbortSignal} signal
   */
  async function find(route, signal) {
    const events = await selection.eventsOf(route);
    const names = route.event ? [route.event] : events.map(({ name }) => name);
    const parameters = { ...selectionOf(route), q: route.q, limit: String(MAX_RESULTS) };
    if (!signal.aborted) selection.showEvents(events, route.event, true);
    /** @type {string | undefined} */
    let otherEvent;
    /** @type {SearchReply[]} */
    const replies = await Promise.all(
      (route.q ? names : []).map((event) => get("/search", { ...parameters, event }, signal)),
    ).catch((error) => {
      otherEvent = fallbackEvent(events, route.event);
      if (!otherEvent) throw error;
      return [];
    });
    const more = replies.some(({ matches, rows }) => matches > rows.length);
    return { selected: events.length > 0, rows: mergeSearches(replies), more, otherEvent };
  }

  /** @param {Awaited<ReturnType<typeof find>>} found */
  function draw({ selected, rows, more, otherEvent }) {
    fill(search.result, route.q && `${more ? "over " : ""}${formatCount(rows.length, "function")}`);
    if (!selected) return nothingSelected(route);
    if (otherEvent) return eventNotRecorded(route, otherEvent);
    if (!route.q)
      return notice(
        "Follow a function from profile to profile",
        "Type a part of its name above. In a flame graph, right-click a frame and choose Show history.",
      );
    if (!rows.length)
      return notice(
        "No function has this in its name",
        "Upper and lower case differ. Try a shorter part of the name, or select more profiles.",
      );
    table.show({ columns, rows });
    return table.element;
  }

  selection.showEvents([], route.event, true);
  document.title = "History · stackyard";
  return {
    element: el(
      "div",
      { className: "history finder" },
      el("header", { className: "screen-head" }, el("h1", {}, "History"), search.element),
      selection.element,
      pane.element,
    ),
    async show(next) {
      route = next;
      search.show(route.q);
      selection.show(route);
      await pane.show(
        [selectionOf(route), route.event, route.q],
        (signal) => find(route, signal),
        draw,
      );
      if (!enterPending || pane.element.ariaBusy === "true") return;
      enterPending = false;
      table.onKey("Home");
    },
    onKey(key) {
      if (key === "/") search.focus();
      else if (key === "l") selection.focus();
      else return table.onKey(key);
      return true;
    },
  };
}

// Which profiles a history covers: their labels, their times and an event.

import { formatRoute } from "../lib/routes.js";
import { formatCount } from "../lib/units.js";
import { get } from "../ui/api.js";
import { el, fill } from "../ui/dom.js";
import { createMatchEditor } from "../ui/match-editor.js";
import { notice } from "../ui/notices.js";
import { formatMoment } from "./axes.js";

/** @import { HistoryRoute } from "../lib/routes.js" */

/** @typedef {{name: string, profiles: number}} EventInUse */

/** By the value of `from`. */
const RANGES = new Map([
  ["", "All time"],
  ["now-24h", "Last 24 hours"],
  ["now-7d", "Last 7 days"],
  ["now-30d", "Last 30 days"],
  ["now-90d", "Last 90 days"],
  ["now-365d", "Last year"],
]);

/** For a selection that holds no profile. @param {HistoryRoute} route */
export function nothingSelected(route) {
  if (!route.matches.length && !route.from && !route.to)
    return notice(
      "No profiles yet",
      "A function’s history has a dot for each profile in the archive.",
      el("a", { className: "button", href: "/" }, "Upload the first"),
    );
  const href = formatRoute({ ...route, matches: [], from: "", to: "" });
  return notice(
    "No profile has these labels in this time",
    "Remove a label above, or choose a longer time.",
    el("a", { className: "button", href }, "Select every profile"),
  );
}

/** For a selection in which no profile has the chosen event. @param {HistoryRoute} route @param {string} other One that they have. */
export function eventNotRecorded(route, other) {
  const href = formatRoute({ ...route, event: other, picked: [] });
  return notice(
    `None of these profiles recorded ${route.event}`,
    "Pick another event above, or select other profiles.",
    el("a", { className: "button", href }, `Show ${other}`),
  );
}

/** The parameters of a request. @param {HistoryRoute} route */
export function selectionOf({ matches, from, to }) {
  return { match: matches, from, to };
}

/**
 * The commonest event, if the chosen one is not among them. Ask only after the server has refused it,
 * since it also knows events by their recorded names.
 * @param {EventInUse[]} events @param {string} chosen
 */
export function eventInstead(events, chosen) {
  return chosen && !events.some(({ name }) => name === chosen) ? events[0]?.name : undefined;
}

/** For one that was dragged, or written into the link. @param {HistoryRoute} route */
function describeRange({ from, to }) {
  const [first, last] = [from, to].map((end) =>
    /^\d{1,11}$/.test(end) ? formatMoment(Number(end)).slice(0, -3) : end,
  );
  return `${first || "Up"} to ${last || "now"}`;
}

/** @param {(change: Partial<HistoryRoute>) => void} onChange @param {AbortSignal} signal */
export function createSelection(onChange, signal) {
  const editor = createMatchEditor(
    "Labels of the profiles",
    {
      onChange: (matches) => onChange({ matches }),
      placeholder: "All profiles; narrow them with label=value",
    },
    signal,
  );
  const range = el("select", { className: "field", ariaLabel: "Time range" });
  range.onchange = () => onChange({ from: range.value, to: "" });
  const picker = el("select", { className: "field", ariaLabel: "Event" });
  picker.onchange = () => onChange({ event: picker.value });
  /** @type {{key: string, events: Promise<EventInUse[]>} | undefined} */
  let latest;

  return {
    element: el("div", { className: "history-selection" }, editor.element, range, picker),
    focus: editor.focus,
    /** @param {HistoryRoute} route */
    show(route) {
      editor.show(route.matches);
      const custom = Boolean(route.to) || !RANGES.has(route.from);
      fill(
        range,
        custom && el("option", { disabled: true, selected: true }, describeRange(route)),
        ...[...RANGES].map(([value, title]) =>
          el("option", { value, selected: !custom && value === route.from }, title),
        ),
      );
      range.title = range.selectedOptions[0].text;
    },
    /** Commonest first. @param {HistoryRoute} route @returns {Promise<EventInUse[]>} */
    eventsOf(route) {
      const key = JSON.stringify(selectionOf(route));
      if (latest?.key !== key) {
        const events = get("/labels", selectionOf(route), signal).then((reply) => reply.events);
        const mine = (latest = { key, events });
        // Neither a failure nor an empty archive is kept: both may soon be over.
        events.catch(() => []).then((found) => found.length || (mine.key = ""));
      }
      return latest.events;
    },
    /** @param {EventInUse[]} events @param {string} chosen @param {boolean} offerAny */
    showEvents(events, chosen, offerAny) {
      const unlisted = chosen && !events.some(({ name }) => name === chosen);
      fill(
        picker,
        (offerAny || !chosen) && el("option", { value: "" }, "Any event"),
        unlisted && el("option", { value: chosen }, chosen),
        ...events.map(({ name, profiles }) =>
          el("option", { value: name }, `${name} · ${formatCount(profiles, "profile")}`),
        ),
      );
      picker.value = chosen;
    },
  };
}

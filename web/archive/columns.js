// What the archive's table says of a profile.

import { shortenName } from "../lib/names.js";
import { findEvent, warningTitle, workloadOf } from "../lib/profile-facts.js";
import {
  formatAge,
  formatAmount,
  formatCount,
  formatDuration,
  formatNumber,
} from "../lib/units.js";
import { el, svg } from "../ui/dom.js";

/** @import { Profile } from "../lib/types.js" */
/** @import { Child } from "../ui/dom.js" */

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} className
 * @property {(profile: Profile) => Child} cell
 * @property {(profile: Profile) => string | null} [title] What the cell may have to cut short.
 */

const HOTTEST_LENGTH = 24;

/** @param {Profile} profile */
function events(profile) {
  const others = profile.events.length - 1;
  return el(
    "div",
    { className: "pair" },
    el("span", { className: "clip" }, profile.default_event),
    others > 0 && el("span", { className: "muted" }, `+${others}`),
  );
}

/** @param {Profile} profile */
function healthBadge({ warnings }) {
  if (!warnings.length) return el("span", { className: "badge good" }, "good");
  const text =
    warnings.length > 1 ? formatCount(warnings.length, "warning") : warningTitle(warnings[0]);
  return el("span", { className: "badge warning" }, text);
}

function pin() {
  return svg(
    "svg",
    { class: "pin", viewBox: "0 0 12 12", role: "img", "aria-label": "Pinned" },
    svg("title", {}, "Pinned: kept however old it gets"),
    svg("path", { d: "M3 0h6v1.2H8V5l2 2v1H6.6v3L6 12l-.6-1V8H2V7l2-2V1.2H3z" }),
  );
}

/** @type {Column[]} */
export const COLUMNS = [
  {
    heading: "Name",
    className: "name",
    cell: ({ id, name, pinned }) =>
      el(
        "div",
        { className: "pair" },
        el("a", { className: "clip", href: `/p/${id}` }, name || id),
        pinned && pin(),
      ),
    title: ({ name, note }) => `${name}\n${note}`.trim(),
  },
  {
    heading: "Command",
    className: "command",
    cell: ({ command }) => command && el("code", {}, workloadOf(command)),
    title: ({ command }) => command,
  },
  {
    heading: "Labels",
    className: "labels",
    // The table fills it, because its links follow the route.
    cell: ({ labels }) => Object.keys(labels).length > 0 && el("div", { className: "chips" }),
    title: ({ labels }) =>
      Object.entries(labels)
        .map((label) => label.join("="))
        .join("\n"),
  },
  {
    heading: "Age",
    className: "age number",
    cell: ({ time }) => formatAge(time, Date.now()),
    title: ({ time }) => new Date(time).toLocaleString(),
  },
  {
    heading: "Duration",
    className: "duration number",
    cell: ({ duration }) => (duration ? formatDuration(duration) : null),
  },
  {
    heading: "Samples",
    className: "samples number",
    cell: (profile) => formatNumber(findEvent(profile, "")?.samples ?? 0),
  },
  {
    heading: "Events",
    className: "events",
    cell: events,
    title: ({ events }) =>
      events.map((event) => `${event.name}: ${formatAmount(event)}`).join("\n"),
  },
  {
    heading: "Hottest function",
    className: "hottest",
    cell: ({ hottest }) => hottest && el("code", {}, shortenName(hottest, HOTTEST_LENGTH)),
    title: ({ hottest }) => hottest,
  },
  {
    heading: "Health",
    className: "health",
    cell: healthBadge,
    title: ({ warnings }) => warnings.map(({ message }) => message).join("\n"),
  },
];

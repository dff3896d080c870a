import { shortenName } from "../lib/names.js";
import { findEvent, warningTitle, workloadOf } from "../lib/profile-facts.js";
import { formatAge, formatAmount, formatCount, formatDuration } from "../lib/units.js";
import { el } from "../ui/dom.js";
import { labelChips } from "../ui/labels.js";

/** @import { Profile } from "../lib/types.js" */
/** @import { Child } from "../ui/dom.js" */

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} className
 * @property {(profile: Profile) => Child} cell
 * @property {(profile: Profile) => string | null} [title] What the cell may have to cut short.
 */

const HOTTEST_LENGTH = 28;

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

/** @type {Column[]} */
const COLUMNS = [
  {
    heading: "Name",
    className: "name",
    cell: ({ id, name }) => el("a", { href: `/p/${id}` }, name || id),
    title: ({ name }) => name,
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
    cell: ({ labels }) => el("div", { className: "chips" }, ...labelChips(labels)),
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
    cell: (profile) => findEvent(profile, "")?.samples.toLocaleString("en-US"),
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

/** @param {Profile} profile */
function row(profile) {
  const cells = COLUMNS.map(({ className, cell, title }) =>
    el("td", { className, title: title?.(profile) ?? "" }, cell(profile) || "–"),
  );
  /** The whole row opens the profile, unless the click selected text. @param {MouseEvent} event */
  const onclick = ({ target }) => {
    const link = cells[0].querySelector("a");
    if (target !== link && getSelection()?.type !== "Range") link?.click();
  };
  return el("tr", { onclick }, ...cells);
}

/** @param {Profile[]} profiles */
export function profileTable(profiles) {
  const headings = COLUMNS.map(({ heading, className }) =>
    el("th", { className, scope: "col" }, heading),
  );
  return el(
    "table",
    { className: "table profiles" },
    el("thead", {}, el("tr", {}, ...headings)),
    el("tbody", {}, ...profiles.map(row)),
  );
}

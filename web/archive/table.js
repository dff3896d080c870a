// The archive's table of profiles, with a checkbox on each row.

import { shortenName } from "../lib/names.js";
import { findEvent, labelTerm, warningTitle } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import {
  formatAge,
  formatAmount,
  formatCount,
  formatDuration,
  formatWeight,
  isHeapEvent,
} from "../lib/units.js";
import { labelChips } from "../ui/controls.js";
import { el, fill, svg } from "../ui/dom.js";
import { toast } from "../ui/notices.js";
import { navigate } from "../ui/router.js";
import { withTerm } from "./search.js";
import { idsBetween, MAX_TICKED, setTicks } from "./ticking.js";

/** @import { ArchiveRoute } from "../lib/routes.js" */
/** @import { Profile } from "../lib/types.js" */
/** @import { Child } from "../ui/dom.js" */

/** @type {readonly ["baseline", "candidate"]} */
const SIDES = ["baseline", "candidate"];

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} className
 * @property {(profile: Profile) => Child} cell
 * @property {(profile: Profile) => string | null} [title] The cell's tooltip.
 */

const HOTTEST_LENGTH = 24;

/**
 * Returns the recorded command without the `perf record` options before it, which would fill a
 * narrow column.
 * @param {string} command
 */
export function workloadOf(command) {
  const perf = /^(?:\S*\/)?perf\S* (?:\w+ )?record /.exec(command);
  if (!perf) return command;
  const words = command.slice(perf[0].length).split(" ");
  const takesValue =
    /^(?:-[a-zA-Z]*[cCDeFGjkmoprtu]|--(?:call-graph|clockid|count|cpu|delay|event|filter|freq|mmap-pages|output|pid|tid|uid))$/;
  let start = 0;
  while (words[start]?.startsWith("-") && words[start] !== "--")
    start += takesValue.test(words[start]) ? 2 : 1;
  if (words[start] === "--") start++;
  return words.slice(start).join(" ") || `perf record ${words.join(" ")}`;
}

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
const COLUMNS = [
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
    heading: "Total",
    className: "amount number",
    cell(profile) {
      const event = findEvent(profile, "");
      if (event?.unit === "bytes") return formatWeight(event.weight, event.unit);
      return event && isHeapEvent(event.name)
        ? formatAmount(event)
        : formatCount(event?.samples ?? 0, "sample");
    },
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

/** @param {Profile} profile @param {(extend: boolean) => void} onTick */
function createRow(profile, onTick) {
  const box = el("input", { type: "checkbox", ariaLabel: `Tick ${profile.name || profile.id}` });
  box.onclick = ({ shiftKey }) => onTick(shiftKey);
  const cells = COLUMNS.map(({ className, cell, title }) =>
    el("td", { className, title: title?.(profile) ?? "" }, cell(profile) || "–"),
  );
  const element = el("tr", {}, el("td", { className: "tick" }, el("label", {}, box)), ...cells);
  const link = /** @type {HTMLAnchorElement} */ (cells[0].querySelector("a"));
  const chips = element.querySelector(".chips");
  const mark = el("span", { hidden: true });
  link.parentElement?.append(mark);
  // The whole row opens the profile, unless the click selected text.
  element.onclick = ({ target }) => {
    const onControl = target instanceof Element && target.closest("a, .tick");
    if (!onControl && getSelection()?.type !== "Range") link.click();
  };

  return {
    element,
    link,
    /** @param {ArchiveRoute} route @param {(key: string, value: string) => string} linkOf */
    show(route, linkOf) {
      box.checked = route.ticked.includes(profile.id);
      const side = SIDES.find((side) => route[side].includes(profile.id));
      Object.assign(mark, { className: `chip picked-as ${side}`, hidden: !side });
      fill(mark, side);
      if (!chips) return;
      const focused = [...chips.children].findIndex((chip) => chip === document.activeElement);
      const links = labelChips(profile.labels, linkOf);
      // Arrow keys reach the chips. As tab stops there would be hundreds of them.
      for (const chip of links) chip.tabIndex = -1;
      fill(chips, ...links);
      if (focused >= 0) links[focused].focus();
    },
  };
}

export function createProfileTable() {
  /** @type {ArchiveRoute} */
  let route;
  /** @type {string[]} */
  let ids = [];
  /** @type {ReturnType<typeof createRow>[]} */
  let rows = [];
  /** The profile that was ticked last, where a Shift range starts. */
  let anchor = "";

  const all = el("input", { type: "checkbox", ariaLabel: "Tick all on this page" });
  all.onclick = () => tick(ids, !ids.every((id) => route.ticked.includes(id)));
  const headings = COLUMNS.map(({ heading, className }) =>
    el("th", { className, scope: "col" }, heading),
  );
  const body = el("tbody");
  const element = el(
    "table",
    { className: "table profiles" },
    el(
      "thead",
      {},
      el("tr", {}, el("th", { className: "tick" }, el("label", {}, all)), ...headings),
    ),
    body,
  );
  const focusedRow = () => rows.findIndex((row) => row.element.contains(document.activeElement));

  /** @param {string[]} some @param {boolean} on */
  function tick(some, on) {
    const ticked = setTicks(route.ticked, some, on);
    if (!on || ticked.length <= MAX_TICKED)
      return navigate({ ...route, ticked }, { replace: true });
    toast(`At most ${formatCount(MAX_TICKED, "profile")} can be ticked`);
    show(route);
  }

  /** @param {string} id @param {boolean} extend */
  function toggle(id, extend) {
    tick(extend ? idsBetween(ids, anchor, id) : [id], !route.ticked.includes(id));
    anchor = id;
  }

  /** @param {ArchiveRoute} next */
  function show(next) {
    route = next;
    // Cache the links: many ticks make them slow to format, and most labels repeat across rows.
    /** @type {Map<string, string>} */
    const links = new Map();
    /** @param {string} key @param {string} value */
    function linkOf(key, value) {
      const q = withTerm(route.q, labelTerm(key, value));
      const link = links.get(q) ?? formatRoute({ ...route, q, cursor: "" });
      links.set(q, link);
      return link;
    }
    for (const row of rows) row.show(route, linkOf);
    const count = ids.filter((id) => route.ticked.includes(id)).length;
    all.checked = count === ids.length;
    all.indeterminate = count > 0 && !all.checked;
  }

  return {
    element,
    show,
    /**
     * Replaces the rows, keeping the focus on the same profile. Call `show` next.
     * @param {Profile[]} profiles
     */
    list(profiles) {
      const focused = ids[focusedRow()];
      ids = profiles.map(({ id }) => id);
      rows = profiles.map((profile) => createRow(profile, (extend) => toggle(profile.id, extend)));
      fill(body, ...rows.map((row) => row.element));
      rows[ids.indexOf(focused)]?.link.focus({ preventScroll: true });
    },
    /** @param {string} key */
    onKey(key) {
      const at = focusedRow();
      const down = { ArrowDown: 1, ArrowUp: -1, Home: -Infinity, End: Infinity }[key];
      const across = { ArrowRight: 1, ArrowLeft: -1 }[key];
      if (!rows.length) return false;
      if (down) rows[Math.max(0, Math.min(at + down, rows.length - 1))].link.focus();
      else if (key === "a") all.click();
      else if (at < 0) return false;
      else if (across) {
        const links = [...rows[at].element.querySelectorAll("a")];
        links[links.findIndex((link) => link === document.activeElement) + across]?.focus();
      } else if (key === "x" || key === "X") toggle(ids[at], key === "X");
      else if (key === " " && document.activeElement?.matches("a")) toggle(ids[at], false);
      else return false;
      return true;
    },
  };
}

// A page of profiles, whose rows can be ticked.

import { withTerm } from "../lib/archive-search.js";
import { labelTerm } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { idsBetween, MOST_TICKED, setTicks } from "../lib/ticking.js";
import { formatCount } from "../lib/units.js";
import { labelChips } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { toast } from "../ui/notices.js";
import { navigate } from "../ui/router.js";
import { COLUMNS } from "./columns.js";

/** @import { ArchiveRoute } from "../lib/routes.js" */
/** @import { Profile } from "../lib/types.js" */

/** @type {readonly ["baseline", "candidate"]} */
const SIDES = ["baseline", "candidate"];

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
      // The arrows reach them; Tab would take hundreds of stops to cross the page.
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
  /** Where a range starts: the profile that was ticked last. */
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
    if (!on || ticked.length <= MOST_TICKED)
      return navigate({ ...route, ticked }, { replace: true });
    toast(`At most ${formatCount(MOST_TICKED, "profile")} can be ticked`);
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
    // With many ticks a link is long to make, and most labels are on many rows.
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
    /** The focus stays with its profile. Call `show` next. @param {Profile[]} profiles */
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

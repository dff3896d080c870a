// The filters in force, each with a link that removes it.

import { activeFilters, NO_FILTERS } from "../lib/filters.js";
import { formatRoute } from "../lib/routes.js";
import { el, fill } from "../ui/dom.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { Subject } from "./subject.js" */

/** @param {Subject} subject */
export function createFilterChips({ detail }) {
  const element = el("div", { className: "filters", role: "group", ariaLabel: "Filters" });

  /** @param {string} tid */
  function threadName(tid) {
    const comm = detail?.threads.find((thread) => String(thread.tid) === tid)?.comm;
    return comm ? `${comm} ${tid}` : tid;
  }

  return {
    element,
    /** @param {ProfileRoute} route */
    show(route) {
      const link = (/** @type {Partial<ProfileRoute>} */ change) =>
        formatRoute({ ...route, ...change });
      const chips = activeFilters(route, threadName).map(({ kind, text, whole, removal }) =>
        el(
          "span",
          { className: "chip removable", title: whole },
          el("span", { className: "clip" }, el("span", { className: "muted" }, `${kind} `), text),
          el("a", { href: link(removal), ariaLabel: `Remove the filter ${kind} ${text}` }, "×"),
        ),
      );
      fill(element, ...chips, chips.length > 1 && el("a", { href: link(NO_FILTERS) }, "Clear all"));
    },
  };
}

// History: a search for a function until the link names one, and then its trend.

import { el, fill } from "../ui/dom.js";
import { createFinder } from "./finder.js";
import { createTrend } from "./trend.js";

/** @import { HistoryRoute } from "../lib/routes.js" */
/** @import { View } from "../ui/router.js" */

/** @param {HistoryRoute} _route @param {AbortSignal} signal @returns {View<HistoryRoute>} */
export function createScreen(_route, signal) {
  const element = el("div", { className: "history" });
  /** @type {{name: string, view: View<HistoryRoute>, lifetime: AbortController} | undefined} */
  let current;

  return {
    element,
    show(route) {
      if (current?.name !== route.name) {
        current?.lifetime.abort();
        const lifetime = new AbortController();
        const create = route.name ? createTrend : createFinder;
        const view = create(route, AbortSignal.any([signal, lifetime.signal]));
        current = { name: route.name, view, lifetime };
        fill(element, view.element);
        // With nothing to look at yet, typing is all that there is to do.
        if (!route.name && !route.q) view.onKey("/");
      }
      current.view.show(route);
    },
    onKey: (key) => current?.view.onKey(key) ?? false,
  };
}

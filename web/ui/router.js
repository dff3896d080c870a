// The URL is the only state: views change it, and are then told of the new route.

import { formatRoute, parseRoute } from "../lib/routes.js";

/** @import { Route } from "../lib/routes.js" */

/**
 * A screen, or a tab of one. It lives until the signal that it was made with aborts.
 * @template R
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(route: R) => unknown} show Called at first, and whenever the URL changes. It may give
 *   a promise of having drawn.
 * @property {(key: string) => boolean} onKey Whether it used the key.
 */

/** @type {(route: Route) => void} */
let onRoute = () => {};

/** @param {Parameters<typeof formatRoute>[0] | string} to @param {{replace?: boolean}} [options] */
export function navigate(to, { replace = false } = {}) {
  const url = new URL(typeof to === "string" ? to : formatRoute(to), location.href);
  if (replace || url.href === location.href) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  onRoute(parseRoute(location));
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || wantsNewTab || link.origin !== location.origin) return;
  if (link.pathname.startsWith("/api/") || link.hasAttribute("download")) return;
  event.preventDefault();
  navigate(link.href);
}

/** @param {(route: Route) => void} listener */
export function startRouter(listener) {
  onRoute = listener;
  addEventListener("popstate", () => onRoute(parseRoute(location)));
  addEventListener("click", followLink);
  onRoute(parseRoute(location));
}

// The router. The URL is the only state: a view navigates, and is then shown the new route.

import { formatRoute, parseRoute } from "../lib/routes.js";
import { nextPaint } from "./dom.js";

/** @import { Route } from "../lib/routes.js" */

/**
 * A screen, or a tab of one. It lives until the signal that it was created with aborts.
 * @template R
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(route: R) => unknown} show Called at first, and whenever the URL changes. It may give
 *   a promise of having drawn.
 * @property {(key: string) => boolean} onKey Whether it used the key.
 */

/**
 * @typedef {object} NavigateOptions
 * @property {boolean} [replace] Replaces the current history entry.
 * @property {boolean} [drawFirst] Changes the address after the paint: that takes the browser much
 *   of a frame.
 */

/** @type {(route: Route) => void} */
let onRoute = () => {};
/**
 * A navigation that has been drawn, but is not yet in the address bar.
 * @type {{url: URL, replace: boolean} | undefined}
 */
let pending;

function flushUrl() {
  if (!pending) return;
  const { url, replace } = pending;
  pending = undefined;
  if (replace || url.href === location.href) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
}

/** @param {Parameters<typeof formatRoute>[0] | string} to @param {NavigateOptions} [options] */
export function navigate(to, { replace = false, drawFirst = false } = {}) {
  flushUrl();
  const url = new URL(typeof to === "string" ? to : formatRoute(to), location.href);
  pending = { url, replace };
  if (drawFirst) nextPaint().then(flushUrl);
  else flushUrl();
  onRoute(parseRoute(url));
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
  addEventListener("popstate", () => {
    pending = undefined;
    onRoute(parseRoute(location));
  });
  // Update the address before any input, which might copy the link.
  for (const type of ["keydown", "click"]) addEventListener(type, flushUrl, { capture: true });
  addEventListener("click", followLink);
  onRoute(parseRoute(location));
}

// The URL is the only state: views change it, and are then told of the new route.

import { formatRoute, parseRoute } from "../lib/routes.js";
import { nextPaint } from "./dom.js";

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

/**
 * @typedef {object} Manner
 * @property {boolean} [replace] Adds no step for Back.
 * @property {boolean} [drawFirst] Changes the address after the paint: that takes the browser much
 *   of a frame.
 */

/** @type {(route: Route) => void} */
let onRoute = () => {};
/** Where the page is, while the address has yet to follow. @type {{url: URL, replace: boolean} | undefined} */
let unwritten;

function writeAddress() {
  if (!unwritten) return;
  const { url, replace } = unwritten;
  unwritten = undefined;
  if (replace || url.href === location.href) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
}

/** @param {Parameters<typeof formatRoute>[0] | string} to @param {Manner} [manner] */
export function navigate(to, { replace = false, drawFirst = false } = {}) {
  writeAddress();
  const url = new URL(typeof to === "string" ? to : formatRoute(to), location.href);
  unwritten = { url, replace };
  if (drawFirst) nextPaint().then(writeAddress);
  else writeAddress();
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
    unwritten = undefined;
    onRoute(parseRoute(location));
  });
  // The next input may copy the link.
  for (const type of ["keydown", "click"]) addEventListener(type, writeAddress, { capture: true });
  addEventListener("click", followLink);
  onRoute(parseRoute(location));
}

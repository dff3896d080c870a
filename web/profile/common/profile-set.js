// The profile, or the merged profiles, that the screen and its tabs show.

import { createPalette } from "../../flame/colour.js";
import { findEvent, mergeEvents } from "../../lib/profile-facts.js";
import { formatRoute } from "../../lib/routes.js";
import { isHeapEvent } from "../../lib/units.js";
import { BadRequest, get } from "../../ui/api.js";
import { el } from "../../ui/dom.js";
import { notice } from "../../ui/notices.js";
import { activeFilters, NO_FILTERS } from "./filters.js";

/** @import { Palette } from "../../flame/colour.js" */
/** @import { ProfileRoute } from "../../lib/routes.js" */
/** @import { Profile, ProfileDetail, ProfileEvent } from "../../lib/types.js" */
/** @import { View } from "../../ui/router.js" */

/**
 * @typedef {object} ProfileSet
 * @property {Profile[]} profiles Newest first.
 * @property {ProfileDetail} [detail] Set if there is only one profile.
 * @property {ProfileEvent[]} events Summed over the profiles.
 * @property {string} defaultEvent
 * @property {number} duration The longest profile's, in seconds; 0 if samples have no times.
 * @property {number} threadCount A lower bound, for merged profiles.
 * @property {Palette} palette
 */
/** @typedef {View<ProfileRoute> & {controls?: HTMLElement}} Tab `controls` go above its body. */

/**
 * @param {string[]} ids
 * @param {AbortSignal} signal
 * @param {typeof get} [request]
 * @returns {Promise<ProfileSet>}
 */
export async function loadProfileSet(ids, signal, request = get) {
  if (!ids.length) throw new BadRequest("This link names no profile.");
  /** @type {ProfileDetail | undefined} */
  const detail =
    ids.length === 1
      ? await request(`/profiles/${encodeURIComponent(ids[0])}`, {}, signal)
      : undefined;
  /** @type {Profile[]} */
  const profiles = detail
    ? [detail]
    : (await request("/profiles", { profile: ids, limit: "1000" }, signal)).profiles;
  return {
    profiles,
    detail,
    events: mergeEvents(profiles),
    defaultEvent: profiles[0].default_event,
    duration: Math.max(...profiles.map(({ duration }) => duration ?? 0)),
    threadCount: detail ? new Set(detail.threads.map(({ tid }) => tid)).size : profiles.length,
    palette: createPalette(detail?.modules.map(({ path }) => path) ?? []),
  };
}

/**
 * Finds an event by its name or its recorded name. An empty name means the default event.
 * @param {ProfileSet} profileSet @param {string} name
 */
export function eventOf({ events, defaultEvent }, name) {
  return findEvent({ events, default_event: defaultEvent }, name);
}

/**
 * The notice for a tab whose query found no weight.
 * @param {ProfileRoute} route @param {ProfileSet} profileSet
 */
export function noSamplesNotice(route, { defaultEvent }) {
  const ofHeap = isHeapEvent(route.event || defaultEvent);
  if (!activeFilters(route, String).length)
    return notice(
      "Nothing to show for this event",
      (ofHeap ? "Its total is zero." : "It was recorded, but it never fired or has no weight.") +
        " Pick another event above.",
    );
  const href = formatRoute({ ...route, ...NO_FILTERS });
  return notice(
    `No ${ofHeap ? "allocations" : "samples"} pass these filters`,
    "Remove one above, or all of them.",
    el("a", { className: "button", href }, "Clear the filters"),
  );
}

/**
 * Makes a tab that ignores the route and the keyboard.
 * @param {HTMLElement} element @returns {Tab}
 */
export function staticTab(element) {
  return { element, show() {}, onKey: () => false };
}

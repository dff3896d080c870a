// What can be done with a function, wherever a profile shows one.

import { historyMatches } from "../../lib/profile-facts.js";
import { formatRoute } from "../../lib/routes.js";
import { openMenu } from "../../ui/menu.js";

/** @import { ProfileRoute } from "../../lib/routes.js" */
/** @import { Frame } from "../../lib/types.js" */
/** @import { MenuLink, Place } from "../../ui/menu.js" */
/** @import { Subject } from "./profile-set.js" */

/** @param {string} name @param {ProfileRoute} route @param {Subject} subject */
function historyLink(name, route, { profiles, defaultEvent }) {
  const event = route.event || defaultEvent;
  return formatRoute({ screen: "history", name, event, matches: historyMatches(profiles) });
}

/**
 * @param {Pick<Frame, "name" | "kind">} frame
 * @param {ProfileRoute} route
 * @param {Subject} subject
 * @returns {MenuLink[]}
 */
function linksOf({ name, kind }, route, subject) {
  const link = (/** @type {Partial<ProfileRoute>} */ change) =>
    formatRoute({ ...route, zoom: [], ...change });
  const adding = (/** @type {string[]} */ names) => [...new Set([...names, name])];
  if (kind === "thread")
    return [{ label: "Only threads of this name", href: link({ comms: [name] }) }];
  return [
    { label: "Focus", hint: "keep its stacks", href: link({ focus: name }) },
    { label: "Ignore", hint: "drop its stacks", href: link({ ignore: adding(route.ignore) }) },
    { label: "Hide", hint: "drop its frames", href: link({ hide: adding(route.hide) }) },
    {
      label: "Show function",
      hint: "callers and source",
      href: link({ tab: "functions", opened: name, by: "", zoom: route.zoom }),
    },
    { label: "Show history", hint: "across the archive", href: historyLink(name, route, subject) },
  ];
}

/** @param {Pick<Frame, "name" | "kind">} frame @param {Place} at @param {ProfileRoute} route @param {Subject} subject */
export function openFrameMenu(frame, at, route, subject) {
  openMenu(frame.name, linksOf(frame, route, subject), at);
}

/** For a table, whose rows are never threads. @param {string} name @param {Place} at @param {ProfileRoute} route @param {Subject} subject */
export function openFunctionMenu(name, at, route, subject) {
  openFrameMenu({ name, kind: "user" }, at, route, subject);
}

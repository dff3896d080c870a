// Starts the dashboard: keeps on the page the screen that the URL names, and passes on the keys and
// files that reach the window.

import * as profileScreen from "./profile/screen.js";
import { defer } from "./ui/deferred.js";
import { byId, fill } from "./ui/dom.js";
import { copyLink, importFailure } from "./ui/notices.js";
import { startRouter } from "./ui/router.js";

/** @import { Route } from "./lib/routes.js" */
/** @import { View } from "./ui/router.js" */

/**
 * A shared link is mostly to a profile, so the other screens are loaded only when opened.
 * @type {Record<Route["screen"], () => Promise<{createScreen: (route: any, signal: AbortSignal) => View<any>}>>}
 */
const SCREENS = {
  archive: () => import("./archive/screen.js"),
  profile: async () => profileScreen,
  compare: () => import("./compare/screen.js"),
  history: () => import("./history/screen.js"),
  symbols: () => import("./symbols/screen.js"),
};

const help = defer(() => import("./ui/help.js"));
const uploader = defer(() => import("./ui/uploader.js"));

/** @type {{subject: string, view?: View<Route>, lifetime: AbortController} | undefined} */
let current;
/** @type {Route} */
let latest;

/** @param {Route} route */
async function show(route) {
  latest = route;
  // A screen stays for as long as it is about the same thing.
  const subject = route.screen === "profile" ? `profile ${route.ids}` : route.screen;
  if (current?.subject === subject) return current.view?.show(route);
  const leaving = current;
  leaving?.lifetime.abort();
  const opening = (current = { subject, lifetime: new AbortController() });
  const module = await SCREENS[route.screen]().catch(() => null);
  if (opening !== current) return;
  for (const link of byId("screens").querySelectorAll("a"))
    link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  if (!module) return fill(byId("screen"), importFailure("this page"));
  document.title = "stackyard";
  current.view = module.createScreen(latest, opening.lifetime.signal);
  fill(byId("screen"), current.view.element);
  if (leaving) byId("screen").scrollTop = 0; // which lays the page out
  current.view.show(latest);
}

/** Whether the focused control has its own use for the key. @param {KeyboardEvent} event */
function belongsToControl({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog, textarea, input:not([type=checkbox])")) return true;
  if (target.matches("select")) return key.length > 1;
  return key === "Enter" && target.matches("a, button, summary");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
  if (event.key === "?") byId("help").click();
  else if (event.key === "y") copyLink();
  else if (!current?.view?.onKey(event.key)) return;
  event.preventDefault();
}

/** @param {DragEvent} event */
function onFiles(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const files = [...event.dataTransfer.files]; // they can be read only during the event
  uploader.use(({ invite, uploadAll }) => (event.type === "drop" ? uploadAll(files) : invite()));
}

byId("upload").onclick = () => uploader.use(({ pickFiles }) => pickFiles());
byId("help").onclick = () => help.use(({ showKeys }) => showKeys());
// The server marks the page for its own user, which spares them a request before the first picture.
if (document.documentElement.dataset.caller !== "owner")
  await (await import("./ui/sign-in.js")).requireSession();
addEventListener("keydown", onKey);
addEventListener("dragover", onFiles);
addEventListener("drop", onFiles);
startRouter(show);

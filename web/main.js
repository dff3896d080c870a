// Starts the dashboard, and keeps on the page the screen that the URL names.

import * as profileScreen from "./profile/screen.js";
import { byId, fill } from "./ui/dom.js";
import { listenToKeys, showKeys } from "./ui/keys.js";
import { importFailure } from "./ui/notices.js";
import { startRouter } from "./ui/router.js";
import { pickFiles, startUploader } from "./ui/uploader.js";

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
  current?.lifetime.abort();
  const opening = (current = { subject, lifetime: new AbortController() });
  const module = await SCREENS[route.screen]().catch(() => null);
  if (opening !== current) return;
  for (const link of byId("screens").querySelectorAll("a"))
    link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  if (!module) return fill(byId("screen"), importFailure("this page"));
  document.title = "stackyard";
  current.view = module.createScreen(latest, opening.lifetime.signal);
  fill(byId("screen"), current.view.element);
  byId("screen").scrollTop = 0;
  current.view.show(latest);
}

byId("upload").onclick = pickFiles;
byId("help").onclick = showKeys;
if (document.documentElement.dataset.mode === "team")
  await (await import("./ui/sign-in.js")).requireSession();
startUploader();
listenToKeys((key) => current?.view?.onKey(key) ?? false);
startRouter(show);

// Starts the dashboard, and keeps on the page the screen that the URL names.

import { createArchiveScreen } from "./archive/screen.js";
import { createProfileScreen } from "./profile/screen.js";
import { byId, fill } from "./ui/dom.js";
import { listenToKeys, showKeys } from "./ui/keys.js";
import { startRouter } from "./ui/router.js";
import { pickFiles, startUploader } from "./ui/uploader.js";

/** @import { Route } from "./lib/routes.js" */
/** @import { View } from "./ui/router.js" */

/** @type {Record<Route["screen"], (route: any, signal: AbortSignal) => View<any>>} */
const SCREENS = { archive: createArchiveScreen, profile: createProfileScreen };

/** @type {{subject: string, view: View<Route>, lifetime: AbortController} | undefined} */
let current;

/** @param {Route} route */
function show(route) {
  // A screen stays for as long as it is about the same thing.
  const subject = route.screen === "profile" ? `profile ${route.id}` : `archive ${route.cursor}`;
  if (current?.subject !== subject) {
    current?.lifetime.abort();
    const lifetime = new AbortController();
    current = { subject, lifetime, view: SCREENS[route.screen](route, lifetime.signal) };
    fill(byId("screen"), current.view.element);
  }
  current.view.show(route);
}

byId("upload").onclick = pickFiles;
byId("help").onclick = showKeys;
startUploader();
listenToKeys((key) => current?.view.onKey(key) ?? false);
startRouter(show);

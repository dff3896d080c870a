// The distribution's Firefox, driven through WebDriver BiDi. Playwright's support for that is not yet
// public, and what it lacks is added here.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";

import playwright from "playwright-core";

import { temporaryFolder } from "./process.js";

/** Ubuntu's snap cannot read a profile in /tmp if it is started by the command on PATH. */
const IN_SNAP = "/snap/firefox/current/usr/lib/firefox/firefox";
const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const executablePath = process.env.FIREFOX ?? [...onPath("firefox-esr"), IN_SNAP, ...onPath("firefox")].find((path) => existsSync(path));

export const needsFirefox = { skip: !executablePath && "needs firefox-esr, or a Firefox named in $FIREFOX" };

const NO_CONNECTIONS = {
  "app.update.disabledForTesting": true,
  "datareporting.policy.dataSubmissionEnabled": false,
  "extensions.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  // Whatever else a release may want to reach, it cannot look up. The tests' servers have addresses.
  "network.dns.disabled": true,
  "network.proxy.type": 0,
};

const LIKE_A_DESKTOP = {
  // A mouse: it is precise (2), and hovers (4).
  "ui.primaryPointerCapabilities": 6,
  "ui.allPointerCapabilities": 6,
  "ui.useOverlayScrollbars": 0, // scroll bars take room
};

const FOR_TESTS = {
  "dom.events.testing.asyncClipboard": true, // a page may read the clipboard
  "browser.download.folderList": 2, // downloads go to browser.download.dir
  "browser.download.alwaysOpenPanel": false,
  "browser.download.viewableInternally.enabledTypes": "", // and open no tab
  "browser.sessionhistory.max_total_viewers": 0, // Playwright does not notice a page that Back takes from the cache
  "general.smoothScroll": false,
  // One process serves every page, since starting one takes longer than most tests.
  "fission.autostart": false,
  "dom.ipc.processCount": 1,
  "dom.ipc.keepProcessesAlive.web": 1,
  "dom.ipc.processPrelaunch.enabled": false,
  // These only cost time.
  "browser.newtab.preload": false,
  "browser.cache.disk.enable": false,
  "browser.chrome.site_icons": false,
  "places.history.enabled": false,
  "extensions.webcompat.enable_interventions": false,
  "extensions.webcompat.enable_shims": false,
};

const downloads = temporaryFolder();

export function launchFirefox() {
  assert.ok(executablePath, needsFirefox.skip);
  return playwright._bidiFirefox.launch({
    executablePath,
    args: ["--remote-allow-system-access"], // for setTheme
    // Without the last, a release ignores services.settings.server.
    env: { PATH: process.env.PATH, TZ: process.env.TZ, HOME: temporaryFolder(), MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    firefoxUserPrefs: { ...NO_CONNECTIONS, ...LIKE_A_DESKTOP, ...FOR_TESTS, "browser.download.dir": downloads },
  });
}

/** Evaluates `expression` in the window that Firefox opened at its start. */
export async function inBrowserWindow(browser, expression) {
  const session = playwright._connection.toImpl(browser)._browserSession;
  const { contexts } = await session.send("browsingContext.getTree", { "moz:scope": "chrome" });
  const reply = await session.send("script.evaluate", { expression, target: { context: contexts[0].context }, awaitPromise: true });
  assert.equal(reply.type, "success", reply.exceptionDetails?.text);
  return reply.result.value;
}

/** Sets the theme of all pages, as Firefox's settings do. */
export function setTheme(browser, colorScheme) {
  return inBrowserWindow(browser, `Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", ${colorScheme === "dark" ? 0 : 1})`);
}

/** Returns the bytes of the download that has just ended, and removes it. */
export function takeDownload() {
  const names = readdirSync(downloads);
  assert.equal(names.length, 1, `downloads: ${names}`);
  const bytes = readFileSync(join(downloads, names[0]));
  rmSync(join(downloads, names[0]));
  return bytes;
}

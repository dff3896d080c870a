// Starts the browser that STACKYARD_TEST_BROWSER names, and has all that the tests do differently in each.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";

import { launchChromium } from "../support/chromium.js";
import { launchFirefox, setTheme, takeDownload } from "../support/firefox.js";
import { temporaryFolder, until } from "../support/process.js";

const chromium = {
  launch: () => launchChromium({ headlessShell: true }),
  newContext: (options) => browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options }),
  // The first route turns interception on and the last turns it off, and a request of that moment
  // can miss its route. This one matches nothing, and keeps interception on.
  prepare: (context) => context.route(/^$/, () => {}),
  async chooseFiles(page, open, files) {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), open()]);
    await chooser.setFiles(Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: "application/octet-stream" })));
  },
  bytesOf: async (download) => readFileSync(await download.path()),
  setTheme: (page, colorScheme) => page.emulateMedia({ colorScheme }),
};

/** Runs in the page. Notes which input asks for the file dialog, in place of showing that. */
function catchFileDialogs() {
  const { click } = HTMLElement.prototype;
  HTMLInputElement.prototype.click = function () {
    if (this.type !== "file") return click.call(this);
    window.fileInput = this;
  };
}

const firefox = {
  launch: launchFirefox,
  async newContext({ colorScheme = "light", ...options } = {}) {
    await setTheme(browser, colorScheme);
    return browser.newContext(options);
  },
  prepare: (context) => context.addInitScript(catchFileDialogs),
  async chooseFiles(page, open, files) {
    const folder = temporaryFolder();
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
    await page.evaluate(() => delete window.fileInput);
    await open();
    const input = await until("the file dialog", async () => (await page.evaluateHandle(() => window.fileInput)).asElement());
    await input.setInputFiles(Object.keys(files).map((name) => join(folder, name)));
  },
  async bytesOf(download) {
    assert.equal(await download.failure(), null);
    return takeDownload();
  },
  setTheme: (page, colorScheme) => setTheme(browser, colorScheme),
};

export const engine = { chromium, firefox }[process.env.STACKYARD_TEST_BROWSER ?? "chromium"];
assert.ok(engine, "STACKYARD_TEST_BROWSER is chromium or firefox");

const browser = await engine.launch();
after(() => browser.close());

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/**
 * `headlessShell` prefers Chromium's headless shell, if it is installed. That has the same engine,
 * but builds no browser window for each context, which is half of a test's CPU time.
 */
export function launchChromium({ headlessShell = false } = {}) {
  const names = [...(headlessShell ? ["chromium-headless-shell"] : []), "chromium", "chromium-browser"];
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  assert.ok(executablePath, "install chromium, or name the browser in $CHROMIUM");
  return chromium.launch({ executablePath });
}

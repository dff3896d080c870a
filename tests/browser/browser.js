// Chromium on a server of its own. Anything that the page logs as an error fails the test.
import assert from "node:assert/strict";
import { after } from "node:test";

import { launchChromium } from "../support/chromium.js";
import { startServer, startTeamServer } from "../support/server.js";

const browser = await launchChromium();
after(() => browser.close());

/** `refusals` are the HTTP statuses that the test provokes, which Chromium logs as errors.
 * `team` holds the options of a server in team mode. */
export async function openDashboard(t, { refusals = [], team, ...options } = {}) {
  const server = await (team ? startTeamServer(null, team) : startServer(null));
  const context = await browser.newContext({
    baseURL: server.url,
    viewport: { width: 1200, height: 700 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  const errors = [];
  context.on("weberror", (event) => errors.push(event.error().stack));
  context.on("console", (message) => {
    const expected = refusals.some((status) => message.text().includes(`status of ${status}`));
    if (message.type() === "error" && !expected) errors.push(message.text());
  });
  context.on("request", (request) => {
    if (!request.url().startsWith(server.url)) errors.push(`outside request: ${request.url()}`);
  });
  t.after(async () => {
    await context.close();
    await server.stop();
    assert.deepEqual(errors, []);
  });
  return { server, page: await context.newPage() };
}

/** A blank page, for what is not the dashboard. */
export async function openPage(t) {
  const page = await browser.newPage();
  t.after(() => page.close());
  return page;
}

/** Waits until an element that matches `selector` shows the text. */
export function sees(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export function clipboard(page) {
  return page.evaluate(() => navigator.clipboard.readText());
}

export function graphIsDrawn(page) {
  return page.locator('.flame[aria-busy="false"] canvas[width]').waitFor();
}

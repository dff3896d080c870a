// Each test file has one browser, and each test its own browser context and server, so files can
// run in parallel. Anything that the page logs as an error fails the test, as does a violation of
// the Content-Security-Policy.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";

import { until } from "../support/process.js";
import { startServer, startTeamServer } from "../support/server.js";
import { engine } from "./engines.js";
import { addJitter } from "./jitter.js";
import { settled, watchPages } from "./settling.js";

export { holdRequests, settled } from "./settling.js";

/** This only ends a test that would hang. */
const DEADLINE_MILLISECONDS = 60_000;
/** The longest interval at which a screen or a single profile polls. */
const POLL_MILLISECONDS = 5000;

/** Records toasts, which could disappear before a slow test looks for them. */
function keepToasts() {
  window.toasts = [];
  new MutationObserver((changes) => {
    for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes]))
      if (node.className === "toast") window.toasts.push(node.textContent);
  }).observe(document, { childList: true, subtree: true });
}

async function prepare(t, context) {
  await engine.prepare(context);
  await context.addInitScript(keepToasts);
  await addJitter(t, context);
  await watchPages(context);
}

/** `refusals` are the HTTP statuses or network errors that the test provokes, which Chromium logs as errors.
 * `team` holds the options of a server in team mode. A `sandboxed` page may run no script.
 * `fakeClock` is for `seesAfterPoll`. */
export async function openDashboard(t, { refusals = [], team, sandboxed = false, fakeClock = false, ...options } = {}) {
  const server = await (team ? startTeamServer(null, team) : startServer(null));
  const errors = [];
  let context = null;
  // Register this before anything can fail, since a server left running would keep the tests from ending.
  t.after(async () => {
    await context?.close();
    await server.stop();
    assert.deepEqual(errors, []);
  });
  context = await engine.newContext({ baseURL: server.url, viewport: { width: 1200, height: 700 }, ...options });
  context.setDefaultTimeout(DEADLINE_MILLISECONDS);
  if (fakeClock) await context.clock.install();
  if (!sandboxed) await prepare(t, context);
  context.on("weberror", (event) => errors.push(event.error().stack));
  context.on("console", (message) => {
    const expected = refusals.some((status) => message.text().includes(typeof status === "string" ? status : `status of ${status}`));
    if (message.type() === "error" && !expected) errors.push(message.text());
  });
  context.on("request", (request) => {
    if (!request.url().startsWith(server.url)) errors.push(`outside request: ${request.url()}`);
  });
  const page = await context.newPage();
  page.on("filechooser", () => {}); // interception takes a moment to start, so start it now
  return { server, page };
}

/** A blank page, for what `openDashboard` does not serve. */
export async function openPage(t, options) {
  const context = await engine.newContext(options);
  t.after(() => context.close());
  context.setDefaultTimeout(DEADLINE_MILLISECONDS);
  await prepare(t, context);
  return context.newPage();
}

/** Waits until an element that matches `selector` shows the text, and still does once the page has settled. */
export async function sees(page, selector, hasText) {
  const element = page.locator(selector, { hasText }).first();
  await until(`"${hasText}" to stay in ${selector}`, async () => {
    await element.waitFor();
    await settled();
    return element.isVisible();
  });
}

/** Like `sees`, for what the page learns by polling. Fast-forwards its clock to the next poll. */
export function seesAfterPoll(page, selector, hasText) {
  return until(`"${hasText}" in ${selector}`, async () => {
    await page.clock.fastForward(POLL_MILLISECONDS);
    await settled();
    return page.locator(selector, { hasText }).first().isVisible();
  });
}

/** Waits until `read` gives what is expected, and still does once the page has settled. */
export async function becomes(read, expected) {
  let actual;
  const isExpected = async () => isDeepStrictEqual((actual = await read()), expected);
  await until("the page", async () => (await isExpected()) && (await settled(), isExpected())).catch((error) => {
    if (error instanceof assert.AssertionError) assert.deepEqual(actual, expected);
    throw error;
  });
}

/** Waits for a toast with the text. Each one counts once. */
export function seesToast(page, text) {
  const take = (text) => window.toasts.splice(0, window.toasts.findIndex((toast) => toast.includes(text)) + 1).length;
  return until(`the toast "${text}"`, () => page.evaluate(take, text));
}

/** The clipboard, once the page says that it has copied `what`. */
export async function copied(page, what) {
  await seesToast(page, `${what} copied`);
  return page.evaluate(() => navigator.clipboard.readText());
}

/** A parameter's values in the address. `page.url()` can lag behind it. */
export async function parameter(page, key) {
  await settled();
  return page.evaluate((key) => new URLSearchParams(location.search).getAll(key), key);
}

/** Answers the file dialog that `open` brings up. `files` has their bytes by name. */
export async function chooseFiles(page, open, files) {
  await settled();
  await engine.chooseFiles(page, open, files);
}

/** Clicks a link, and returns the bytes of the file that the browser saves. */
export async function download(page, link) {
  const [file] = await Promise.all([page.waitForEvent("download"), link.click()]);
  return engine.bytesOf(file);
}

/** Changes the system's theme to "light" or "dark". */
export function setTheme(page, colorScheme) {
  return engine.setTheme(page, colorScheme);
}

/** Drags a file in from the window's edge, and lets it go on whatever is on top at `target`. */
export async function dropFile(target, name, bytes) {
  await target.waitFor();
  await settled();
  await target.scrollIntoViewIfNeeded();
  await target.evaluate((element, [name, base64]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
    const { x, y, width, height } = element.getBoundingClientRect();
    const fire = (type, ...at) =>
      document.elementFromPoint(...at).dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
    fire("dragover", 1, 1);
    for (const type of ["dragover", "drop"]) fire(type, x + width / 2, y + height / 2);
  }, [name, Buffer.from(bytes).toString("base64")]);
}

/** Drops files and folders from the disk, as a file manager does, on the middle of `target`. */
export async function dropPaths(target, ...files) {
  await settled();
  const { x, y, width, height } = await target.boundingBox();
  const devTools = await target.page().context().newCDPSession(target.page());
  const at = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"]) await devTools.send("Input.dispatchDragEvent", { type, ...at });
}

/** Presses the keys in quick succession, once the page has settled. */
export async function press(page, ...keys) {
  await settled();
  for (const key of keys) await page.keyboard.press(key);
}

export function graphIsDrawn(page) {
  return sees(page, '.flame[aria-busy="false"] canvas[width]');
}

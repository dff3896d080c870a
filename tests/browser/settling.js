// Waits until the pages of a test have nothing left to load or draw. Otherwise a test can act on what
// is about to be replaced, and passes only where the server is faster than the test.
import { until } from "../support/process.js";

/** The open pages, each with the modules that it is loading, and the URLs that the test holds back. */
const watched = new Map();

/** Runs in the page. */
function trackWork() {
  const { fetch, setTimeout, clearTimeout, requestAnimationFrame } = window;
  const { text } = Response.prototype;
  /** Longer than any debounce, and shorter than any poll. */
  const SHORT_MILLISECONDS = 400;
  const requests = new Set();
  const timers = new Set();

  function track(url, promise) {
    const request = { url };
    requests.add(request);
    return promise.finally(() => requests.delete(request));
  }
  window.fetch = (url, options) => track(new URL(url, location.href).href, fetch(url, options));
  Response.prototype.text = function () {
    return track(this.url, text.call(this));
  };
  window.setTimeout = (action, delay = 0, ...args) => {
    const timer = setTimeout(() => (timers.delete(timer), action(...args)), delay);
    if (delay < SHORT_MILLISECONDS) timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => (timers.delete(timer), clearTimeout(timer));

  /** Between a module's arrival and its first request, only the page can tell that more is to come. */
  function looksBusy() {
    if (document.querySelector(".signed-out:not([hidden])")) return false; // it is paused
    const signs = [...document.querySelectorAll('#screen :is(.loading, [aria-busy="true"])')];
    return Boolean(document.querySelector("#screen > noscript")) || signs.some((sign) => sign.checkVisibility({ visibilityProperty: true }));
  }

  // What was pending before the frame counts too, because its result is drawn only in the next one.
  window.pendingWork = async () => {
    const before = [...requests];
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    return { urls: [...before, ...requests].map(({ url }) => url), timers: timers.size, isBusy: looksBusy() };
  };
}

async function isSettled(page, withTimers) {
  const { modules, held } = watched.get(page);
  const before = [...modules];
  const work = await page.evaluate(() => window.pendingWork?.() ?? { urls: [], timers: 0 }).catch((error) => {
    if (!page.isClosed() && !/context was destroyed/.test(error.message)) throw error;
  });
  if (!work) return page.isClosed();
  const urls = [...work.urls, ...[...before, ...modules].map((request) => request.url())];
  if (withTimers && work.timers) return false;
  return held.size ? urls.every((url) => held.has(url)) : !urls.length && !work.isBusy;
}

/** Waits until no page has a request in flight, other than uploads and those held back, and each has
 * drawn a frame since. `withTimers` also waits for what is debounced, such as a change of the address. */
export async function settled({ withTimers = false } = {}) {
  for (const page of watched.keys()) await until("the page to settle", () => page.isClosed() || isSettled(page, withTimers));
}

function watchPage(page) {
  const modules = new Set();
  watched.set(page, { modules, held: new Set() });
  for (const closing of [page, page.context()]) closing.on("close", () => watched.delete(page)); // in Firefox, a page closes silently with its context
  page.on("request", (request) => {
    if (request.isNavigationRequest()) modules.clear(); // those of the old document may never report their end
    if (request.resourceType() === "script") modules.add(request);
  });
  for (const type of ["requestfinished", "requestfailed"]) page.on(type, (request) => modules.delete(request));
  for (const name of ["goto", "reload", "goBack", "goForward"]) {
    const navigate = page[name].bind(page);
    page[name] = async (...args) => {
      await settled({ withTimers: true });
      const response = await navigate(...args);
      await settled();
      return response;
    };
  }
}

/** Lets `settled` see the context's new pages, whose navigations then settle before and after.
 * Call it after anything else that replaces the page's timers or `fetch`. */
export async function watchPages(context) {
  await context.addInitScript(trackWork);
  context.on("page", watchPage);
}

/** Holds back the requests that match. Returns a function that releases them. */
export async function holdRequests(page, pattern) {
  const { held } = watched.get(page);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, async (route) => {
    const url = route.request().url();
    held.add(url);
    await released;
    held.delete(url);
    await route.fallback();
  });
  return release;
}

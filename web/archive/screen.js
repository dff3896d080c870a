// The archive: a searchable page of profiles that keeps itself up to date.

import { formatAge, formatBytes, formatCount } from "../lib/units.js";
import { get } from "../ui/api.js";
import { el, fill } from "../ui/dom.js";
import { explain, loading, notice, retryButton } from "../ui/notices.js";
import { createPoll } from "../ui/poll.js";
import { navigate } from "../ui/router.js";
import { createSearchField } from "../ui/search-field.js";
import { noResults, routeButton } from "./no-results.js";
import { parseSearch } from "./search.js";
import { createProfileTable } from "./table.js";
import { createTickBar } from "./tick-bar.js";
import { welcome } from "./welcome.js";

/** @import { ArchiveRoute } from "../lib/routes.js" */
/** @import { ProfilePage, UploadInFlight } from "../lib/types.js" */
/** @import { View } from "../ui/router.js" */

/** @typedef {ProfilePage & {labels: Record<string, string[]>, error?: unknown}} Listing */

const POLL_MILLISECONDS = 1500;

/** @param {UploadInFlight} upload */
function uploadRow({ name, bytes, samples }) {
  return el(
    "li",
    {},
    el("progress", { ariaLabel: "Arriving" }),
    el("strong", { className: "clip" }, name),
    el(
      "span",
      { className: "muted" },
      `${formatBytes(bytes)}, ${formatCount(samples, "sample")} so far`,
    ),
  );
}

/**
 * Loads a page of profiles. If a label match finds none, also loads the labels to suggest.
 * @param {ArchiveRoute} route @param {AbortSignal} signal @returns {Promise<Listing>}
 */
async function loadListing({ q, cursor }, signal) {
  const { text, matches } = parseSearch(q);
  try {
    const page = await get("/profiles", { q: text, match: matches, cursor }, signal);
    const missed = matches.length > 0 && !page.profiles.length;
    return { ...page, labels: missed ? (await get("/labels", {}, signal)).labels : {} };
  } catch (error) {
    return { profiles: [], next: null, labels: {}, error };
  }
}

/** @param {ArchiveRoute} route @param {AbortSignal} signal @returns {View<ArchiveRoute>} */
export function createScreen(route, signal) {
  /** @type {Listing | undefined} */
  let listing;
  /** The query and the serialized state of the listing on screen. */
  const shown = { query: "", state: "" };
  let requestedQuery = "";
  let typing = false;
  let enterPending = false;

  const search = createSearchField(
    "Search text or label=value",
    {
      onSearch(q) {
        // A search adds one history entry, however many keys were typed.
        const replace = typing;
        navigate({ ...route, q, cursor: "" }, { replace });
        typing = true;
      },
      onLeave(key) {
        typing = false;
        enterPending = key === "Enter" && shown.query !== requestedQuery;
        if (key === "Enter" && !enterPending) table.onKey("Home");
      },
    },
    signal,
  );
  const count = el("p", { className: "muted clip" });
  const head = el(
    "header",
    { className: "screen-head" },
    el("h1", {}, "Archive"),
    count,
    search.element,
  );
  const bar = createTickBar();
  const table = createProfileTable();
  const pages = el("nav", { className: "actions pages", ariaLabel: "Pages" });
  const rows = el("div", {}, table.element, pages);
  const content = el("div", { className: "pane" }, loading("Loading the archive…"));
  const uploadList = el("ul", { className: "arrivals", ariaLabel: "Uploads in flight" });
  const refresh = createPoll(load, signal);

  /** @param {unknown} error */
  function failure(error) {
    return notice(
      route.q ? "Could not search the archive" : "Could not load the archive",
      explain(error),
      (route.q || route.cursor) &&
        routeButton("Show the newest profiles", { ...route, q: "", cursor: "" }),
      retryButton(error, refresh),
    );
  }

  function draw() {
    const { profiles = [], next, labels = {}, error } = listing ?? {};
    const { q, cursor } = route;
    bar.show(
      route,
      profiles.map(({ id }) => id),
    );
    table.show(route);
    if (shown.query !== requestedQuery) return;
    const empty = !profiles.length && !error && !q && !cursor;
    head.hidden = bar.element.hidden = empty;
    const found = formatCount(profiles.length, q ? "matching profile" : "profile");
    fill(
      count,
      profiles.length > 0 && `${found}${next || cursor ? " on this page" : ""}, newest first`,
    );
    fill(
      pages,
      cursor && routeButton("Newest", { ...route, cursor: "" }),
      next && routeButton("Older", { ...route, cursor: next }),
    );
    if (error) fill(content, failure(error));
    else if (!profiles.length) fill(content, empty ? welcome() : noResults(route, labels));
    else if (!rows.isConnected) fill(content, rows);
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    /** @type {[Listing, {uploads: UploadInFlight[]}]} */
    const [latest, { uploads }] = await Promise.all([
      loadListing(route, signal),
      get("/uploads", {}, signal).catch(() => ({ uploads: [] })), // the listing reports it
    ]);
    if (signal.aborted) return 0;
    fill(uploadList, ...uploads.map(uploadRow));
    content.ariaBusy = "false";
    // Redraw only after a change, because a redraw clears the text selection.
    const ages = latest.profiles.map(({ time }) => formatAge(time, Date.now()));
    const state = JSON.stringify([requestedQuery, latest, ages, String(latest.error)]);
    if (state !== shown.state) {
      if (shown.query !== requestedQuery) content.scrollTop = 0;
      Object.assign(shown, { query: requestedQuery, state });
      listing = latest;
      table.list(latest.profiles);
      draw();
    }
    if (enterPending) table.onKey("Home");
    enterPending = false;
    return POLL_MILLISECONDS;
  }

  document.title = "Archive · stackyard";
  // Hide both until the first reply, since an empty archive shows neither.
  head.hidden = bar.element.hidden = true;
  return {
    element: el("div", { className: "archive" }, head, bar.element, content, uploadList),
    show(next) {
      route = next;
      typing = false;
      search.show(route.q);
      const query = JSON.stringify([route.q, route.cursor]);
      if (query !== requestedQuery) {
        requestedQuery = query;
        content.ariaBusy = "true";
        refresh();
      }
      draw();
    },
    onKey(key) {
      if (table.onKey(key) || bar.onKey(key)) return true;
      if (key === "/") search.focus();
      else if (key === "Escape" && route.q) navigate({ ...route, q: "", cursor: "" });
      else return false;
      return true;
    },
  };
}

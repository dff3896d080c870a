// The archive: a page of profiles that keeps itself up to date.

import { formatRoute } from "../lib/routes.js";
import { formatAge, formatBytes, formatCount } from "../lib/units.js";
import { get } from "../ui/api.js";
import { button, el, fill } from "../ui/dom.js";
import { explain, loading, notice } from "../ui/notices.js";
import { profileTable } from "./table.js";
import { welcome } from "./welcome.js";

/** @import { ArchiveRoute } from "../lib/routes.js" */
/** @import { ProfilePage, UploadInFlight } from "../lib/types.js" */
/** @import { View } from "../ui/router.js" */

const POLL_MILLISECONDS = 1500;

/** @param {string} label @param {string} cursor */
function pageLink(label, cursor) {
  return el("a", { className: "button", href: formatRoute({ screen: "archive", cursor }) }, label);
}

/** @param {ProfilePage} page @param {string} cursor */
function listing({ profiles, next }, cursor) {
  if (!profiles.length)
    return cursor
      ? notice("No older profiles", "The archive ends here.", pageLink("Newest", ""))
      : welcome();
  const count = formatCount(profiles.length, "profile");
  return el(
    "div",
    {},
    el(
      "header",
      { className: "archive-head" },
      el("h1", {}, "Archive"),
      el(
        "p",
        { className: "muted" },
        `${count}${next || cursor ? " on this page" : ""}, newest first`,
      ),
      el("p", { className: "muted hint" }, "Drop a recording anywhere to upload it"),
    ),
    profileTable(profiles),
    el(
      "nav",
      { className: "actions pages", ariaLabel: "Pages" },
      cursor && pageLink("Newest", ""),
      next && pageLink("Older", next),
    ),
  );
}

/** @param {UploadInFlight} upload */
function arrival({ name, bytes, samples }) {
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

/** @param {ArchiveRoute} route @param {AbortSignal} signal @returns {View<ArchiveRoute>} */
export function createScreen({ cursor }, signal) {
  const arrivals = el("ul", { className: "arrivals", ariaLabel: "Uploads in flight" });
  const content = el("div", {}, loading("Loading the archive…"));
  const links = () =>
    [...content.querySelectorAll("tbody a")].filter((a) => a instanceof HTMLElement);
  let shown = "";
  let timer = 0;

  /** Redraws only for a change, which would cost the reader their selection. @param {unknown} state @param {() => Node} draw */
  function render(state, draw) {
    const next = JSON.stringify(state);
    if (next === shown) return;
    shown = next;
    const focused = document.activeElement?.getAttribute("href");
    fill(content, draw());
    links()
      .find((link) => link.getAttribute("href") === focused)
      ?.focus({ preventScroll: true });
  }

  async function refresh() {
    try {
      /** @type {[ProfilePage, {uploads: UploadInFlight[]}]} */
      const [page, { uploads }] = await Promise.all([
        get("/profiles", { cursor }, signal),
        get("/uploads", {}, signal),
      ]);
      const ages = page.profiles.map(({ time }) => formatAge(time, Date.now()));
      fill(arrivals, ...uploads.map(arrival));
      render([page, ages], () => listing(page, cursor));
    } catch (error) {
      if (signal.aborted) return;
      fill(arrivals);
      const action = cursor ? pageLink("Newest", "") : button("Try again", refresh);
      render(String(error), () =>
        notice("The archive could not be loaded", explain(error), action),
      );
    }
    clearTimeout(timer);
    timer = setTimeout(() => document.hidden || refresh(), POLL_MILLISECONDS);
  }

  document.title = "Archive · stackyard";
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  return {
    element: el("div", { className: "archive" }, arrivals, content),
    show: refresh,
    onKey(key) {
      if (key !== "ArrowDown" && key !== "ArrowUp") return false;
      const all = links();
      const at = all.findIndex((link) => link === document.activeElement);
      all[Math.max(0, at + (key === "ArrowDown" ? 1 : -1))]?.focus();
      return all.length > 0;
    },
  };
}

// One profile or several merged: a header, health, a timeline, and tabs that share its filters.

import { OFF_CPU } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { SIGNED_IN, SYMBOLS_STORED } from "../ui/api.js";
import { defer } from "../ui/deferred.js";
import { el, fill } from "../ui/dom.js";
import { explain, importFailure, loading, notice, retryButton } from "../ui/notices.js";
import { navigate } from "../ui/router.js";
import { loadSubject } from "./common/profile-set.js";
import { healthLine, profileHeader } from "./header.js";
import { createFilterChips, eventPicker } from "./sample-controls.js";
import { createTab as createFlameTab } from "./tabs/flame.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { Profile } from "../lib/types.js" */
/** @import { View } from "../ui/router.js" */
/** @import { Subject, Tab } from "./common/profile-set.js" */

/**
 * @typedef {object} TabKind
 * @property {string} name
 * @property {string} title
 * @property {() => Promise<{createTab: (subject: Subject, signal: AbortSignal) => Tab}>} load
 * @property {string} [event] The only one that it shows.
 * @property {boolean} [ofOne] It describes a single recording, whatever the event and filters.
 */

/** The others are loaded when first opened, so that the flame graph does not wait. @type {TabKind[]} */
const TABS = [
  { name: "", title: "Flame graph", load: async () => ({ createTab: createFlameTab }) },
  { name: "functions", title: "Functions", load: () => import("./functions/tab.js") },
  { name: "heat", title: "Heat map", load: () => import("./tabs/heat-map.js") },
  { name: "waiting", title: "Waiting", load: () => import("./tabs/waiting.js"), event: OFF_CPU },
  { name: "memory", title: "Memory", load: () => import("./tabs/memory.js") },
  { name: "modules", title: "Modules", load: () => import("./tabs/modules.js"), ofOne: true },
  { name: "details", title: "Details", load: () => import("./tabs/details.js") },
];

const LANES_IN_VIEW = 4;

/** Its height is settled before it comes, so that the tab below does not jump. @param {Subject} subject */
function roomForTimeline({ threadCount }) {
  const element = el("section", { className: "timeline", ariaLabel: "Timeline", ariaBusy: "true" });
  const lanes = threadCount > 1 ? Math.min(threadCount, LANES_IN_VIEW) : 0;
  element.style.setProperty("--lanes", String(lanes));
  return element;
}

/** Tables do not share their columns, nor waiting its stacks. @param {ProfileRoute} route @param {string} tab */
function inTab(route, tab) {
  if (tab === route.tab) return route;
  const zoom = [tab, route.tab].includes("waiting") ? [] : route.zoom;
  return { ...route, tab, zoom, by: "", sort: "" };
}

/** @param {Subject} subject @param {HTMLElement} header @param {AbortSignal} signal @returns {View<ProfileRoute>} */
function createPage(subject, header, signal) {
  /** @type {ProfileRoute} */
  let route;
  /** @type {Tab | undefined} */
  let tab;
  /** @type {Map<TabKind, Tab>} */
  const opened = new Map();
  const kinds = TABS.filter(({ ofOne }) => subject.detail || !ofOne);
  const links = kinds.map(({ title }, i) => el("a", { title: `${title} (${i + 1})` }, title));
  const picker = eventPicker(subject, (event) => navigate({ ...route, event }));
  const room = subject.duration ? roomForTimeline(subject) : undefined;
  const timeline =
    room &&
    defer(async () => {
      const made = (await import("./timeline.js")).createTimeline(room, subject, signal);
      made.show(route);
      return made;
    });
  const chips = createFilterChips(subject);
  const controls = el("div", { className: "tab-controls" });
  const body = el("div", { className: "tab-body" });
  const currentKind = () => kinds.find(({ name }) => name === route.tab) ?? kinds[0];

  /** A tab that is already made learns the route at once, for the next key may act on it. @param {TabKind} kind */
  async function open(kind) {
    let next = opened.get(kind);
    if (!next) {
      tab = undefined;
      fill(controls);
      fill(body, loading("Loading the tab…"));
      const module = await kind.load().catch(() => null);
      if (kind !== currentKind() || signal.aborted) return;
      if (!module) return fill(body, importFailure("this tab"));
      next = opened.get(kind) ?? module.createTab(subject, signal);
      opened.set(kind, next);
    }
    if (tab !== next) {
      tab = next;
      fill(controls, tab.controls);
      fill(body, tab.element);
    }
    await tab.show(route);
  }

  return {
    element: el(
      "div",
      { className: "profile" },
      header,
      healthLine(subject),
      room,
      el(
        "div",
        { className: "toolbar" },
        el("nav", { className: "tabs", ariaLabel: "Views" }, ...links),
        picker.element,
      ),
      el("div", { className: "control-row" }, chips.element, controls),
      body,
    ),
    async show(next) {
      route = next;
      const kind = currentKind();
      kinds.forEach((each, i) => {
        links[i].href = formatRoute(inTab(route, each.name));
        links[i].ariaCurrent = each === kind ? "page" : null;
      });
      const event = subject.events.some(({ name }) => name === kind.event) ? kind.event : undefined;
      picker.show({ ...route, event: event ?? route.event }, !kind.ofOne && !kind.event);
      chips.show(route);
      timeline?.part?.show(route);
      // The tab goes first: it is what the reader came for, and both keep the server busy.
      await open(kind);
      timeline?.use(({ load }) => next === route && load(event ?? route.event));
    },
    onKey(key) {
      const chosen = kinds[Number(key) - 1];
      if (chosen) navigate(inTab(route, chosen.name));
      const toTimeline = () => timeline?.use(({ onKey }) => !signal.aborted && onKey(key));
      return Boolean(chosen || tab?.onKey(key) || toTimeline());
    },
  };
}

/** @param {ProfileRoute} route @param {AbortSignal} signal @returns {View<ProfileRoute>} */
export function createScreen(route, signal) {
  const element = el("div", { className: "profile" });
  /** @type {View<ProfileRoute> | undefined} */
  let page;
  let shown = new AbortController(); // ends what was built for an earlier state of the profile
  signal.addEventListener("abort", () => shown.abort());

  /** The edit dialog can outlive the page that opened it. @type {(edited: Profile) => void} */
  let onSaved = () => {};

  /** @param {Subject} subject */
  async function build(subject) {
    shown.abort();
    shown = new AbortController();
    const lifetime = shown.signal;
    const header = profileHeader(subject, (edited) => onSaved(edited));
    page = createPage(subject, header.element, lifetime);
    fill(element, page.element);
    const watcher = defer(async () =>
      (await import("./watch.js")).watchSubject(
        subject,
        {
          onRefreshed: build,
          onUnchanged: ({ profiles }) => header.showEdits(profiles),
          onDeleted: header.showDeleted,
        },
        lifetime,
      ),
    );
    const check = () => watcher.use((askNow) => askNow());
    onSaved = (edited) => {
      if (lifetime.aborted) return;
      header.showEdits([edited]);
      check(); // which abandons a round that began before the edit
    };
    // A reader who comes back may have run a fix in a terminal.
    for (const type of [SYMBOLS_STORED, "focus"])
      addEventListener(type, check, { signal: lifetime });
    addEventListener(SIGNED_IN, () => build(subject), { signal: lifetime });
    await page.show(route);
    watcher.fetch();
  }

  /** @param {unknown} error */
  function fail(error) {
    const actions = [
      el("a", { className: "button", href: "/" }, "Go to the archive"),
      retryButton(error, load),
    ];
    fill(element, notice("Could not open this profile", explain(error), ...actions));
  }

  function load() {
    fill(element, loading("Loading the profile…"));
    loadSubject(route.ids, signal).then(build, fail);
  }

  load();
  return {
    element,
    show(next) {
      route = next;
      page?.show(route);
    },
    onKey: (key) => page?.onKey(key) ?? false,
  };
}

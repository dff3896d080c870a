// One profile: its header, its health, and tabs that each look at it in their own way.

import { createFlameTab } from "../flame/tab.js";
import { formatRoute } from "../lib/routes.js";
import { getProfile } from "../ui/api.js";
import { button, el, fill } from "../ui/dom.js";
import { explain, loading, notice } from "../ui/notices.js";
import { navigate } from "../ui/router.js";
import { eventPicker, healthLines, profileHeader } from "./header.js";
import { watchProfile } from "./watch.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { ProfileDetail } from "../lib/types.js" */
/** @import { View } from "../ui/router.js" */

/** @typedef {View<ProfileRoute> & {controls: HTMLElement}} Tab `controls` go beside the tab bar. */

/** @type {{name: string, title: string, create: (profile: ProfileDetail, signal: AbortSignal) => Tab}[]} */
const TABS = [{ name: "", title: "Flame graph", create: createFlameTab }];

/** @param {ProfileRoute} route @param {AbortSignal} signal @returns {View<ProfileRoute>} */
export function createProfileScreen(route, signal) {
  const element = el("div", { className: "profile" });
  /** @type {Tab | undefined} */
  let tab;
  let update = () => {};
  let shown = new AbortController(); // ends what was built for an earlier state of the profile
  signal.addEventListener("abort", () => shown.abort());

  /** @param {ProfileDetail} profile */
  function build(profile) {
    shown.abort();
    shown = new AbortController();
    watchProfile(profile, build, shown.signal);
    const header = profileHeader(profile);
    const picker = eventPicker(profile, (event) => navigate({ ...route, event }));
    const tabBar = el("nav", { className: "tabs", ariaLabel: "Views" });
    const controls = el("div", { className: "tab-controls" });
    const body = el("div", { className: "tab-body" });
    /** @type {Tab[]} */
    const opened = [];
    document.title = `${profile.name} · stackyard`;
    fill(
      element,
      header.element,
      healthLines(profile.warnings),
      el("div", { className: "toolbar" }, tabBar, picker.element, controls),
      body,
    );
    update = () => {
      const index = Math.max(
        0,
        TABS.findIndex(({ name }) => name === route.tab),
      );
      const links = TABS.map(({ name, title }, i) =>
        el(
          "a",
          { href: formatRoute({ ...route, tab: name }), ariaCurrent: i === index ? "page" : null },
          title,
        ),
      );
      fill(tabBar, ...links);
      header.show(route);
      picker.show(route);
      opened[index] ??= TABS[index].create(profile, shown.signal);
      if (tab !== opened[index]) {
        tab = opened[index];
        fill(controls, tab.controls);
        fill(body, tab.element);
      }
      tab.show(route);
    };
    update();
  }

  /** @param {unknown} error */
  function fail(error) {
    const actions = [
      el("a", { className: "button", href: "/" }, "Go to the archive"),
      button("Try again", load),
    ];
    fill(element, notice("This profile could not be opened", explain(error), ...actions));
  }

  function load() {
    fill(element, loading("Loading the profile…"));
    getProfile(route.id, signal).then(build, fail);
  }

  document.title = "stackyard";
  load();
  return {
    element,
    show(next) {
      route = next;
      update();
    },
    onKey(key) {
      const chosen = TABS[Number(key) - 1];
      if (chosen) navigate({ ...route, tab: chosen.name });
      return Boolean(chosen || tab?.onKey(key));
    },
  };
}

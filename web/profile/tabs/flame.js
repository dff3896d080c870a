// The flame graph tab, whose graph the heat map and the waiting tab also show.

import { frameColour, originName } from "../../flame/colour.js";
import { createFlameView } from "../../flame/view.js";
import { toggle } from "../../ui/controls.js";
import { defer } from "../../ui/deferred.js";
import { el } from "../../ui/dom.js";
import { navigate } from "../../ui/router.js";
import { flameQuery } from "../common/filters.js";
import { nothingToShow } from "../common/profile-set.js";

/** @import { Palette } from "../../flame/colour.js" */
/** @import { Scheme } from "../../flame/scheme.js" */
/** @import { ProfileRoute } from "../../lib/routes.js" */
/** @import { Frame } from "../../lib/types.js" */
/** @import { Subject, Tab } from "../common/profile-set.js" */

const MOST_ORIGINS = 12;

const menus = defer(() => import("../common/frame-menu.js"));

/** @param {Palette} palette @returns {Scheme} */
function moduleScheme(palette) {
  return {
    colours(tone) {
      /** @type {WeakMap<Frame, string>} */
      const known = new WeakMap();
      return (tree, node) => {
        const frame = tree.frame(node);
        const colour = known.get(frame) ?? frameColour(palette(frame), frame, tone);
        known.set(frame, colour);
        return colour;
      };
    },
    tint: (tree, node) => palette(tree.frame(node)),
    legend: (tree, zoomed) =>
      tree
        .origins(zoomed)
        .slice(0, MOST_ORIGINS)
        .map((frame) => ({ tint: palette(frame), label: originName(frame) })),
  };
}

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 * @param {string} [event] In place of the route's.
 * @returns {Tab}
 */
export function createTab(subject, signal, event) {
  /** @type {ProfileRoute} */
  let route;
  /** The zoom before inlined frames were taken out of it. @type {{before: string[], after: string} | undefined} */
  let hiddenZoom;

  const view = createFlameView(
    {
      scheme: moduleScheme(subject.palette),
      onChange(change, manner) {
        // A late reply or search must not lead back to a tab that has been left.
        if (view.element.isConnected) navigate({ ...route, ...change }, manner);
      },
      onMenu: (frame, at) =>
        menus.use(({ openFrameMenu }) =>
          openFrameMenu(frame, at, { ...route, event: event ?? route.event }, subject),
        ),
      whenEmpty: () => nothingToShow(route),
    },
    signal,
  );

  function toggleInlines() {
    let { zoom } = route;
    if (route.inlines) {
      zoom = view.zoomedFrames().flatMap(({ inlined, key }) => (inlined ? [] : [key]));
      hiddenZoom = { before: route.zoom, after: zoom.join() };
    } else if (hiddenZoom?.after === zoom.join()) zoom = hiddenZoom.before;
    navigate({ ...route, zoom, inlines: !route.inlines });
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    v: () => navigate({ ...route, invert: !route.invert, zoom: [] }),
    r: () => navigate({ ...route, fold: !route.fold, zoom: [] }),
    i: toggleInlines,
  };
  const invert = toggle("Invert", keys.v);
  const fold = toggle("Fold recursion", keys.r);
  const hideInlines = toggle("Hide inlines", keys.i);
  const toggles = [invert, fold, hideInlines].map(({ element }) => element);

  return {
    element: view.element,
    controls: el("div", { className: "controls" }, ...toggles, view.searchField),
    async show(next) {
      route = next;
      invert.input.checked = route.invert;
      fold.input.checked = route.fold;
      hideInlines.input.checked = !route.inlines;
      const query = flameQuery({ ...route, event: event ?? route.event });
      await view.show({ query, zoom: route.zoom, search: route.search });
      menus.fetch();
    },
    onKey(key) {
      keys[key]?.();
      return key in keys || view.onKey(key);
    },
  };
}

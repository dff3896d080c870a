// The flame graph tab: turns the URL into a graph, and what the user does into URLs.

import { createPalette } from "../lib/colour.js";
import { FlameCache } from "../lib/flame-cache.js";
import { FlameTree, ROOT } from "../lib/flame-tree.js";
import { formatRoute } from "../lib/routes.js";
import { getFlame } from "../ui/api.js";
import { button, el, fill } from "../ui/dom.js";
import { explain, loading, notice, toast } from "../ui/notices.js";
import { navigate } from "../ui/router.js";
import { createFooter } from "./footer.js";
import { FlameGraph } from "./graph.js";
import { createSearchBox } from "./search-box.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { ProfileDetail } from "../lib/types.js" */
/** @import { Tab } from "../profile/screen.js" */

/** @param {ProfileDetail} profile @param {AbortSignal} signal @returns {Tab} */
export function createFlameTab(profile, signal) {
  /** @type {ProfileRoute} */
  let route;
  /** What is drawn, which lags behind `route` while a reply is awaited. @type {{tree: FlameTree, zoomed: number} | undefined} */
  let drawn;
  /** The zoom before inlined frames were taken out of it. @type {{before: string[], after: string} | undefined} */
  let hiddenZoom;
  let request = new AbortController();

  const cache = new FlameCache();
  const palette = createPalette(profile.modules.map(({ path }) => path));
  const graph = new FlameGraph(palette, zoomTo, signal);
  const footer = createFooter(palette, () => zoomTo([]));
  const search = createSearchBox(signal, {
    // One search is one step of Back, however many keys it took.
    onSearch: (text) =>
      navigate({ ...route, search: text }, { replace: Boolean(route.search && text) }),
    onEnter: () => graph.selectNextMatch(),
    onLeave: () => graph.focus(),
  });
  const hideInlines = el("input", { type: "checkbox", onchange: toggleInlines });
  const cover = el("div", { className: "flame-cover" }, loading("Building the flame graph…"));
  const element = el("div", { className: "flame" }, graph.element, cover, footer.element);

  /** @param {string[]} zoom */
  function zoomTo(zoom) {
    navigate({ ...route, zoom });
  }

  function toggleInlines() {
    let { zoom } = route;
    if (route.inlines && drawn) {
      const { tree, zoomed } = drawn;
      const frames = tree.path(zoomed).map((node) => tree.frame(node));
      zoom = frames.filter(({ inlined }) => !inlined).map(({ key }) => key);
      hiddenZoom = { before: route.zoom, after: zoom.join() };
    } else if (hiddenZoom?.after === zoom.join()) zoom = hiddenZoom.before;
    navigate({ ...route, zoom, inlines: !route.inlines });
  }

  /** @param {FlameTree} tree */
  function draw(tree) {
    const zoomed = tree.follow(route.zoom);
    drawn = { tree, zoomed };
    if (!tree.nodes.total[ROOT]) {
      const advice =
        "It was recorded, but it never fired or has no weight. Pick another event above.";
      return coverWith(notice("Nothing to draw for this event", advice));
    }
    coverWith(null);
    graph.show(tree, zoomed);
    footer.show(tree, zoomed);
    search.showMatches(tree, zoomed);
  }

  /** @param {HTMLElement | null} message */
  function coverWith(message) {
    fill(cover, message);
    cover.hidden = !message;
    graph.element.inert = Boolean(message);
  }

  async function load() {
    request.abort();
    request = new AbortController();
    const wanted = AbortSignal.any([signal, request.signal]);
    const query = formatRoute({ ...route, zoom: [] });
    const known = cache.find(query, route.zoom);
    if (known) draw(known.tree);
    element.ariaBusy = String(!known?.final);
    if (known?.final) return;
    try {
      const tree = new FlameTree(await getFlame(route, wanted));
      cache.add(query, tree);
      if (tree.depth[tree.detailed] < route.zoom.length) {
        toast("The zoomed frame is not in this view, so this is its nearest caller.");
        navigate({ ...route, zoom: tree.keys(tree.detailed) }, { replace: true });
      } else draw(tree);
    } catch (error) {
      if (wanted.aborted) return;
      const reset = el("a", { className: "button", href: `/p/${route.id}` }, "Reset the view");
      coverWith(
        notice(
          "The flame graph could not be loaded",
          explain(error),
          button("Try again", load),
          reset,
        ),
      );
    }
    element.ariaBusy = "false";
  }

  function goOut() {
    if (route.zoom.length) zoomTo(route.zoom.slice(0, -1));
    else if (route.search) navigate({ ...route, search: "" });
    else graph.deselect();
  }

  /** @type {Record<string, () => void>} */
  const keys = { "/": search.focus, i: toggleInlines, Escape: goOut, Home: () => zoomTo([]) };

  return {
    element,
    controls: el(
      "div",
      { className: "flame-controls" },
      el("label", { className: "toggle" }, hideInlines, "Hide inlines"),
      search.element,
    ),
    show(next) {
      route = next;
      hideInlines.checked = !route.inlines;
      search.showText(route.search);
      load();
    },
    onKey(key) {
      keys[key]?.();
      return key in keys || graph.onKey(key);
    },
  };
}

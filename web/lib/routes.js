// Every view is a URL. Defaults are left out, so that links stay short.

/** @typedef {{screen: "archive", cursor: string}} ArchiveRoute */
/**
 * @typedef {object} ProfileRoute
 * @property {"profile"} screen
 * @property {string} id
 * @property {string} tab Empty for the first.
 * @property {string} event Empty for the profile's default.
 * @property {string[]} zoom Frame keys, from below the root down to the zoomed frame.
 * @property {string} search
 * @property {boolean} inlines
 */
/** @typedef {ArchiveRoute | ProfileRoute} Route */

/** @param {{pathname: string, search: string}} url @returns {Route} */
export function parseRoute({ pathname, search }) {
  const query = new URLSearchParams(search);
  const text = (/** @type {string} */ name) => query.get(name) ?? "";
  const id = /^\/p\/([^/]+)/.exec(pathname)?.[1];
  if (!id) return { screen: "archive", cursor: text("cursor") };
  return {
    screen: "profile",
    id,
    tab: text("tab"),
    event: text("event"),
    zoom: text("zoom").split(".").filter(Boolean),
    search: text("search"),
    inlines: text("inline") !== "0",
  };
}

/** @param {string} path @param {Record<string, string>} parameters Empty ones are left out. */
export function withQuery(path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${path}?${query}` : path;
}

/** The parameters that choose samples and frames; the API spells them alike. @param {ProfileRoute} route */
export function sampleParameters(route) {
  return { event: route.event, inline: route.inlines ? "" : "0" };
}

/** @param {Route} route */
export function formatRoute(route) {
  if (route.screen === "archive") return withQuery("/", { cursor: route.cursor });
  return withQuery(`/p/${route.id}`, {
    tab: route.tab,
    ...sampleParameters(route),
    search: route.search,
    zoom: route.zoom.join("."),
  });
}

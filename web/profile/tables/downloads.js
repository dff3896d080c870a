// What can be taken away from a profile: its exports, and the bytes that were uploaded.

import { activeFilters, sampleQuery } from "../../lib/filters.js";
import { covers } from "../../lib/roles.js";
import { formatBytes, formatCount } from "../../lib/units.js";
import { apiUrl } from "../../ui/api.js";
import { el } from "../../ui/dom.js";
import { session } from "../../ui/session.js";

/** @import { ProfileRoute } from "../../lib/routes.js" */
/** @import { Profile } from "../../lib/types.js" */
/** @import { Subject } from "../subject.js" */

const FORMATS = [
  ["svg", "SVG", "A flame graph, for a pull request"],
  ["folded", "Folded stacks", "For FlameGraph and text tools"],
  ["pprof", "pprof", "For go tool pprof, with inlines and lines"],
  ["speedscope", "speedscope", "A profile for each thread name"],
  ["perf-script", "perf script", "Every sample, for Firefox Profiler; large"],
  ["csv", "CSV", "Totals by function, for a spreadsheet"],
  ["text", "Text", "Totals by function, for a terminal"],
];

/** @param {string} href @param {string} title @param {string} purpose */
function download(href, title, purpose) {
  return el(
    "li",
    {},
    el("a", { href, download: "" }, title),
    el("span", { className: "muted" }, purpose),
  );
}

/** @param {ProfileRoute} route @param {Subject} subject */
export function exportLinks(route, { defaultEvent }) {
  const filters = activeFilters(route, String).length;
  const scope = [
    filters
      ? `with the ${filters === 1 ? "filter" : formatCount(filters, "filter")} above`
      : "unfiltered",
    !route.inlines && "without inlined frames",
  ];
  const links = FORMATS.map(([format, title, purpose]) =>
    download(apiUrl("/export", { ...sampleQuery(route), format }), title, purpose),
  );
  return [
    el(
      "p",
      {},
      `Each holds ${route.event || defaultEvent}, ${scope.filter(Boolean).join(" and ")}.`,
    ),
    el("ul", { className: "downloads" }, ...links),
  ];
}

/** @param {Profile} profile */
export function originalLink({ id, size, format, has_original }) {
  if (!has_original)
    return [
      el(
        "p",
        { className: "muted" },
        "It was not kept, so this profile cannot be refreshed with new symbols.",
      ),
    ];
  if (!covers(session.role, "write"))
    return [el("p", { className: "muted" }, "Downloading it needs a token with the role write.")];
  const link = download(
    apiUrl(`/profiles/${id}/original`),
    "Download",
    `${formatBytes(size)}, exactly as uploaded`,
  );
  const caution =
    "If recorded with DWARF stacks, it holds stack memory, and so perhaps secrets and the " +
    "environment. Share an export instead.";
  return [
    el("ul", { className: "downloads" }, link),
    format === "perf" && el("p", { className: "caution" }, caution),
  ];
}

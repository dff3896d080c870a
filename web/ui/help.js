// The dialog that lists the keys of the screen in view.

import { parseRoute } from "../lib/routes.js";
import { button, el } from "./dom.js";

/** @import { Route } from "../lib/routes.js" */

/** @typedef {[title: string, keys: Record<string, string>]} Section Keys are separated by spaces; LAST is the number of tabs. */

/** @type {Section} */
const EVERYWHERE = ["Everywhere", { y: "Copy the link to this view", "?": "Show these keys" }];
/** @type {Section} */
const GRAPH = [
  "Flame graph",
  {
    "↑ ↓ ← →": "Move between frames",
    Enter: "Zoom to the frame",
    Esc: "Zoom out, then clear the search",
    Home: "Zoom all the way out",
    "/ n": "Search; go to the next match",
    m: "Open the frame’s menu",
    c: "Copy the frame’s full name",
  },
];

/** @type {Section} */
const CALL_TREE = [
  "Call tree",
  {
    "→ ←": "Expand or collapse; go to the child or the parent",
    "h x": "Expand the hot path; collapse all",
    v: "Switch top-down and bottom-up",
    "/ n": "Search; go to the next match",
  },
];

/** @type {Section} */
const ASSEMBLY = [
  "Assembly",
  {
    a: "Show a function’s assembly, or its callers",
    "h n N": "Go to the hottest instruction, the next, the previous",
    "↑ ↓ ← →": "Move; switch between source and instructions",
    Enter: "Follow the jump or the call",
    f: "Shrink or expand the panel",
  },
];

/** @type {Section} */
const TIME = ["Time", { t: "Pick or type a time", "[ ]": "Go earlier or later", "-": "Zoom out" }];

/** One service's page in Explore. @type {Section[]} */
const SERVICE = [
  [
    "Service",
    {
      "j k": "Compare across the next and the previous mark",
      p: "Compare with the time before",
      b: "Pick a baseline on the chart",
      z: "Zoom in to the selection",
      x: "Stop comparing, then clear the selection",
      "l e s": "Go to the labels, the event or the lines",
      "1 to LAST": "Open a tab by its number",
      u: "Go up to all services",
    },
  ],
  [
    "Chart",
    {
      g: "Go to the chart",
      "← →": "Move; with Shift, extend",
      Enter: "Select; with Shift, as the baseline",
      Esc: "Leave the cursor, then clear",
    },
  ],
  TIME,
  GRAPH,
  CALL_TREE,
  ASSEMBLY,
];

/** @type {Record<Route["screen"], Section[]>} */
const SECTIONS = {
  home: [],
  explore: [
    [
      "Services",
      {
        "/": "Search",
        "↑ ↓": "Move between services",
        Enter: "Open the service",
        "s d": "Open its spike; compare its deploy",
      },
    ],
    TIME,
  ],
  archive: [
    [
      "Archive",
      {
        "/": "Search",
        "↑ ↓": "Move between profiles",
        "← →": "Move between a row’s labels and links",
        Enter: "Open the profile or group, or filter by the label",
        "n o": "Show the newer page, or the older",
        g: "Choose the grouping",
        "x X a": "Tick the row, a range, or all",
        m: "Merge the ticked profiles",
        "b c": "Make them the baseline, or the candidate",
        d: "Compare",
        Esc: "Untick, then clear the search",
      },
    ],
    TIME,
  ],
  profile: [
    [
      "Profile",
      {
        "1 to LAST": "Open a tab by its number",
        "[ ]": "Move the time range",
        "+ - 0": "Narrow, widen or clear it",
        i: "Hide or show inlined frames",
        "v r": "Invert the graph; fold its recursion",
      },
    ],
    GRAPH,
    [
      "Tables",
      {
        "↑ ↓": "Move between rows",
        Enter: "Open the row",
        m: "Open the function’s menu",
        "→ ←": "Go to its callers, and back",
        "/": "Filter the functions",
        Esc: "Close it, then clear the filter",
      },
    ],
    CALL_TREE,
    ASSEMBLY,
    [
      "Flame chart",
      {
        "← → ↑ ↓": "Move the view, or the picked sample",
        "+ - 0": "Zoom in, out, or all the way out",
        Enter: "Pick the sample in the middle",
        "/ n": "Search; pick the next match",
        c: "Collapse or expand the threads",
        Esc: "Close the sample, then clear the search",
      },
    ],
    ["Heat map, once focused", { "↑ ↓ ← →": "Move; with Shift, extend", Enter: "Pick the range" }],
  ],
  compare: [
    [
      "Compare",
      {
        b: "Edit the baseline",
        s: "Swap the sides",
        f: "Fold or unfold the noise",
        "↑ ↓": "Move between functions",
        Enter: "Open the function over time",
        w: "Switch the side that sets the graph’s widths",
        d: "Copy as Markdown",
      },
    ],
    GRAPH,
  ],
  history: [
    [
      "History",
      {
        "/": "Find a function",
        l: "Edit the labels",
        "j k": "Show the next and the previous change",
        "← →": "Move between dots",
        "↑ ↓": "Move in the table",
        Enter: "Open the profile",
        "x X": "Pick the profile; extend the pick to it",
        z: "Zoom to the picks",
        d: "Compare the two picks, or before and after the change",
        "s %": "Switch self and total; amount and share",
        Esc: "Leave the dot, then drop the picks",
      },
    ],
    TIME,
  ],
  symbols: [
    ["Symbols", { "↑ ↓": "Move between files", Enter: "Copy the command", o: "Open the profile" }],
  ],
};

/**
 * LAST stands for the number of tabs, since merged profiles have fewer than a single one.
 * @param {string} key
 */
function keyCap(key) {
  if (key === "to") return key;
  return el(
    "kbd",
    {},
    key === "LAST" ? String(document.querySelectorAll(".tabs a").length || 1) : key,
  );
}

/** @param {Section} section */
function list([title, keys]) {
  const rows = Object.entries(keys).flatMap(([names, meaning]) => [
    el("dt", {}, ...names.split(" ").map(keyCap)),
    el("dd", {}, meaning),
  ]);
  return el("section", {}, el("h3", {}, title), el("dl", {}, ...rows));
}

export function showKeys() {
  const route = parseRoute(location);
  const isService = route.screen === "explore" && route.service;
  const sections = [...(isService ? SERVICE : SECTIONS[route.screen]), EVERYWHERE];
  const dialog = el(
    "dialog",
    { className: "keys", ariaLabel: "Keys", onclose: () => dialog.remove() },
    el(
      "header",
      {},
      el("h2", {}, "Keys"),
      button("Close", () => dialog.close(), "quiet"),
    ),
    el("div", { className: sections.length > 2 ? "two-columns" : "" }, ...sections.map(list)),
  );
  document.body.append(dialog);
  dialog.showModal();
}

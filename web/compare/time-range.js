// The picker for the time range of one side's runs.

import { button, el, fill } from "../ui/dom.js";
import { openModal } from "../ui/modal.js";

/** @typedef {{from: string, to: string}} TimeRange Each end is as the API takes it, or empty. */

/** Each period is followed by the one before it, so that the two sides can take one each. */
const PRESETS = [
  { title: "Any time", from: "", to: "" },
  { title: "Last hour", from: "now-1h", to: "" },
  { title: "The hour before", from: "now-2h", to: "now-1h" },
  { title: "Last 24 hours", from: "now-24h", to: "" },
  { title: "The 24 hours before", from: "now-48h", to: "now-24h" },
  { title: "Last 7 days", from: "now-7d", to: "" },
  { title: "The 7 days before", from: "now-14d", to: "now-7d" },
];
const CUSTOM = "Choose times…";

/** "2026-12-25 11:30:45" in the local time zone, or "" for a relative time. @param {string} time */
function localTime(time) {
  const date = new Date(/^\d+$/.test(time) ? 1000 * Number(time) : time);
  return /^\d/.test(time) && date.getTime() >= 0 ? date.toLocaleString("sv-SE") : "";
}

/** @param {TimeRange} range */
function describeRange({ from, to }) {
  const [first, last] = [from, to].map((time) => localTime(time) || time);
  if (!first || !last) return first ? `From ${first}` : `Up to ${last}`;
  const [day] = first.split(" ");
  return `${first} to ${last.replace(`${day} `, "")}`;
}

/** @param {string} title @param {TimeRange} range @param {(range: TimeRange) => void} onPick */
function askForRange(title, range, onPick) {
  const [from, to] = [range.from, range.to].map((time) =>
    el("input", { className: "field", type: "datetime-local", step: "1", value: localTime(time) }),
  );
  const form = el(
    "form",
    {},
    el("h2", {}, title),
    el("p", { className: "muted" }, "In your time zone, ends included. An empty end is open."),
    el("label", { className: "labelled" }, "From", from),
    el("label", { className: "labelled" }, "To", to),
    el(
      "footer",
      { className: "actions" },
      button("Cancel", () => dialog.close()),
      el("button", { className: "button primary" }, "Apply"),
    ),
  );
  const dialog = openModal(title, form);
  from.oninput = () => (to.min = from.value);
  to.min = from.value;
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    const [first, last] = [from, to].map(
      ({ value }) => value && new Date(value).toISOString().replace(".000", ""),
    );
    onPick({ from: first, to: last });
  };
}

/** @param {string} label @param {(range: TimeRange) => void} onPick */
export function createRangePicker(label, onPick) {
  /** @type {TimeRange} */
  let range = PRESETS[0];
  const element = el("select", { className: "field", ariaLabel: label });

  /** @param {TimeRange} next */
  function show(next) {
    range = next;
    const preset = PRESETS.find(({ from, to }) => from === range.from && to === range.to);
    const current = preset?.title ?? describeRange(range);
    const titles = new Set([...PRESETS.map(({ title }) => title), current, CUSTOM]);
    fill(element, ...[...titles].map((title) => el("option", {}, title)));
    element.value = element.title = current;
  }

  element.onchange = () => {
    const preset = PRESETS[element.selectedIndex];
    if (preset) return onPick({ from: preset.from, to: preset.to });
    show(range);
    askForRange(label, range, onPick);
  };
  return { element, show };
}

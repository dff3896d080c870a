// The picker for one side's runs, with a summary of what it selects.

import { orderLabels } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatAge, formatCount, formatDuration } from "../lib/units.js";
import { el, fill } from "../ui/dom.js";
import { createMatchEditor } from "../ui/match-editor.js";
import { removableChip } from "./settings.js";
import { isChosen, NO_SIDE } from "./sides.js";
import { createRangePicker } from "./time-range.js";

/** @import { ProfilePage } from "../lib/types.js" */
/** @import { SideFacts } from "./comparison.js" */
/** @import { Side } from "./sides.js" */

const MOST_VALUES = 3;

/** @param {ProfilePage} page @param {string[]} tags @param {SideFacts} [compared] */
function factsOf({ profiles, next }, tags, compared) {
  if (!profiles.length) return [el("span", { className: "failure" }, "No runs match")];
  const href = formatRoute({ screen: "profile", ids: profiles.map(({ id }) => id), tags });
  const count = compared?.runs ?? profiles.length;
  const runs = `${next && !compared ? "Over " : ""}${formatCount(count, "run")}`;
  return [
    next ? runs : el("a", { href }, runs),
    compared?.duration ? ` of ${formatDuration(compared.duration)}` : "",
    profiles.length === 1 && profiles[0].name && ` · ${profiles[0].name}`,
    ` · ${count > 1 ? "newest " : ""}${formatAge(compared?.to ?? profiles[0].time, Date.now())}`,
  ];
}

/**
 * Makes a chip for each label that the side's matches do not state. Those on which the sides differ
 * come first.
 * @param {SideFacts} own @param {SideFacts} other @param {string[]} matches
 */
function labelChips(own, other, matches) {
  const text = (/** @type {string[]} */ values) =>
    (values.length > MOST_VALUES ? [...values.slice(0, MOST_VALUES), "…"] : values).join(", ");
  const others = new Map(Object.entries(other.labels));
  const labels = Object.entries(own.labels).map(([key, values]) => [key, text(values.toSorted())]);
  return orderLabels(Object.fromEntries(labels))
    .filter(({ key, value }) => !matches.includes(`${key}=${value}`))
    .map(({ key, value, automatic }) => {
      const same = String(own.labels[key].toSorted()) === String(others.get(key)?.toSorted());
      return { key, value, same, hidden: same && automatic && key !== "host" };
    })
    .filter(({ hidden }) => !hidden)
    .sort((a, b) => Number(a.same) - Number(b.same))
    .map(({ key, value, same }) =>
      el(
        "li",
        { className: same ? "chip automatic" : "chip", title: `${key}=${value}` },
        el("span", { className: "muted" }, `${key}=`),
        value,
      ),
    );
}

/** @param {string} title @param {(side: Side) => void} onChange @param {AbortSignal} signal */
export function createSidePicker(title, onChange, signal) {
  let side = NO_SIDE;
  /** A side that the user edits selects among all uploads again. @param {Partial<Side>} change */
  const edit = (change) => onChange({ ...side, asOf: "", ...change });
  const editor = createMatchEditor(
    `${title} labels`,
    {
      placeholder: "Choose by label, as in commit=4f2a",
      // The first label replaces the ticked runs, since it would seldom match among them.
      onChange: (matches) => edit({ ids: side.matches.length ? side.ids : [], matches }),
    },
    signal,
  );
  const range = createRangePicker(`${title} time range`, edit);
  const pins = el("span", { className: "match-chips" });
  editor.element.prepend(pins);
  const facts = el("p", { className: "muted clip" });
  const labels = el("ul", { className: "side-labels", ariaLabel: `Labels of the runs` });

  /** @param {string} text @param {string} label @param {Partial<Side>} removal */
  const pin = (text, label, removal) =>
    removableChip("", text, label, () => {
      edit(removal);
      editor.focus();
    });

  return {
    element: el(
      "div",
      { className: "side", role: "group", ariaLabel: title },
      el("header", {}, el("h2", {}, title), facts),
      el("div", { className: "side-fields" }, editor.element, range.element),
      labels,
    ),
    focus: editor.focus,
    /** @param {Side} next */
    show(next) {
      if (JSON.stringify(next) !== JSON.stringify(side) || !isChosen(next)) {
        fill(facts, !isChosen(next) && "No runs chosen");
        fill(labels);
      }
      side = next;
      editor.show(side.matches);
      range.show(side);
      const { length } = side.ids;
      fill(
        pins,
        length > 0 && pin(formatCount(length, "ticked run"), "Remove the ticked runs", { ids: [] }),
        side.asOf && pin("no later uploads", "Include later uploads", {}),
      );
    },
    /**
     * @param {ProfilePage} page What the side selects.
     * @param {string[]} tags Its filters on tags, which the link to its runs keeps.
     * @param {SideFacts[]} [compared] What was compared: this side, and then the other.
     */
    describe(page, tags, compared) {
      fill(facts, ...factsOf(page, tags, compared?.[0]));
      fill(labels, ...(compared ? labelChips(compared[0], compared[1], side.matches) : []));
    },
  };
}

// The picker for one side's runs, with a summary of what it selects.

import { formatRoute } from "../lib/routes.js";
import { formatAge, formatCount } from "../lib/units.js";
import { el, fill } from "../ui/dom.js";
import { createMatchEditor } from "../ui/match-editor.js";
import { isChosen } from "./sides.js";

/** @import { ProfilePage } from "../lib/types.js" */
/** @import { Side } from "./sides.js" */

/** @param {ProfilePage} page */
function factsOf({ profiles, next }) {
  if (!profiles.length) return [el("span", { className: "failure" }, "No runs match")];
  const href = formatRoute({ screen: "profile", ids: profiles.map(({ id }) => id) });
  const runs = formatCount(profiles.length, "run");
  const hosts = [...new Set(profiles.flatMap(({ labels }) => labels.host ?? []))];
  return [
    next ? `Over ${runs}` : el("a", { href }, runs),
    profiles.length === 1 && profiles[0].name && ` · ${profiles[0].name}`,
    ` · ${profiles.length > 1 ? "newest " : ""}${formatAge(profiles[0].time, Date.now())}`,
    hosts.length > 0 && ` · on ${hosts.join(", ")}`,
  ];
}

/** @param {string} title @param {(side: Side) => void} onChange @param {AbortSignal} signal */
export function createSidePicker(title, onChange, signal) {
  /** @type {Side} */
  let side = { ids: [], matches: [] };
  const editor = createMatchEditor(
    `${title} labels`,
    {
      placeholder: "Choose by label, as in commit=4f2a",
      // The first label replaces the ticked runs, since it would seldom match among them.
      onChange: (matches) => onChange({ ids: side.matches.length ? side.ids : [], matches }),
    },
    signal,
  );
  const count = el("span", { className: "clip" });
  const onclick = () => {
    onChange({ ...side, ids: [] });
    editor.focus();
  };
  const ticked = el(
    "span",
    { className: "chip removable" },
    count,
    el("button", { type: "button", ariaLabel: "Remove the ticked runs", onclick }, "×"),
  );
  editor.element.prepend(ticked);
  const facts = el("p", { className: "muted clip" });

  return {
    element: el(
      "div",
      { className: "side", role: "group", ariaLabel: title },
      el("h2", {}, title),
      facts,
      editor.element,
    ),
    focus: editor.focus,
    /** @param {Side} next */
    show(next) {
      if (JSON.stringify(next) !== JSON.stringify(side) || !isChosen(next))
        fill(facts, !isChosen(next) && "No runs chosen");
      side = next;
      editor.show(side.matches);
      ticked.hidden = !side.ids.length;
      fill(count, formatCount(side.ids.length, "ticked run"));
    },
    /** @param {ProfilePage} page What the side selects. */
    describe: (page) => fill(facts, ...factsOf(page)),
  };
}

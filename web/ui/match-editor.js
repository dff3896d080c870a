// An input for label matches, which shows them as chips and suggests the archive's labels.

import { compatibleMatches, parseMatch, parseTypedMatch, suggestMatches } from "../lib/matches.js";
import { get } from "./api.js";
import { el, fill } from "./dom.js";

const MAX_SUGGESTIONS = 10;
let editors = 0;

/** @param {string} match */
function matchText(match) {
  const { key = "", operator = "", value = match } = parseMatch(match) ?? {};
  return el(
    "span",
    { className: "clip" },
    el("span", { className: "muted" }, key + operator),
    value,
  );
}

/**
 * The editor only reports changes. The caller puts the matches in the URL, and then calls `show`.
 * @param {string} label
 * @param {{onChange: (matches: string[]) => void, placeholder: string}} config
 *   The placeholder says what having no matches means.
 * @param {AbortSignal} signal
 */
export function createMatchEditor(label, { onChange, placeholder }, signal) {
  /** @type {string[]} */
  let matches = [];
  /** @type {string[]} */
  let suggestions = [];
  let active = -1;
  /**
   * Caches each selection's labels until the field loses the focus.
   * @type {Map<string, Promise<Record<string, string[]>>>}
   */
  const labelCache = new Map();

  const id = `match-suggestions-${++editors}`;
  const list = el("ul", { id, role: "listbox", ariaLabel: "Suggestions" });
  const hint = el("p", { className: "muted", role: "status" });
  const popup = el("div", { className: "suggestions", hidden: true }, list, hint);
  const chips = el("span", { className: "match-chips" });
  const input = el("input", {
    role: "combobox",
    ariaLabel: label,
    ariaExpanded: "false",
    ariaAutoComplete: "list",
    autocomplete: "off",
    spellcheck: false,
  });
  input.setAttribute("aria-controls", id);
  const element = el("div", { className: "field match-editor" }, chips, input, popup);

  /** @param {string[]} selection */
  function labelsOf(selection) {
    const key = JSON.stringify(selection);
    // Without suggestions the field still works, and the screen reports a selection that fails.
    const labels =
      labelCache.get(key) ??
      get("/labels", { match: selection }, signal).then(
        (reply) => reply.labels,
        () => ({}),
      );
    labelCache.set(key, labels);
    return labels;
  }

  /** @param {number} index */
  function activate(index) {
    active = index;
    [...list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  /** @param {boolean} open */
  function setOpen(open) {
    popup.hidden = !open;
    input.ariaExpanded = String(open);
    activate(-1);
  }

  async function suggest() {
    const typed = input.value;
    activate(-1); // Enter must not take a suggestion for earlier text
    const labels = await labelsOf(compatibleMatches(matches, typed));
    if (typed !== input.value || document.activeElement !== input) return;
    suggestions = suggestMatches(labels, typed, matches, MAX_SUGGESTIONS);
    const options = suggestions.map((match, i) =>
      el("li", { id: `${id}-${i}`, role: "option", onclick: () => add(match) }, matchText(match)),
    );
    fill(list, ...options);
    if (parseMatch(typed)) fill(hint, "Enter adds the match as it is typed");
    else if (suggestions.length) fill(hint, "Or type label=value, label!=value or label=~regex");
    else fill(hint, "No label to suggest. Type a match as label=value.");
    setOpen(true);
    // Preselect the first suggestion while the text is not a complete match.
    if (typed && !parseMatch(typed) && suggestions.length) activate(0);
  }

  /** @param {string | null} match */
  function add(match) {
    if (!match) return;
    input.value = "";
    setOpen(false);
    onChange([...compatibleMatches(matches, match), match]);
  }

  /** @param {string} match */
  function chip(match) {
    const onclick = () => {
      onChange(matches.filter((other) => other !== match));
      input.focus();
    };
    const remove = el("button", { type: "button", ariaLabel: `Remove ${match}`, onclick }, "×");
    return el("span", { className: "chip removable", title: match }, matchText(match), remove);
  }

  input.onfocus = input.oninput = suggest;
  input.onblur = () => {
    setOpen(false);
    labelCache.clear();
  };
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && popup.hidden) suggest();
    else if (step)
      activate(
        active < 0 && step < 0
          ? suggestions.length - 1
          : (active + step + suggestions.length) % suggestions.length,
      );
    else if (event.key === "Enter") add(suggestions[active] ?? parseTypedMatch(input.value));
    else if (event.key === "Escape") input.blur();
    else if (event.key === "Backspace" && !input.value && matches.length && !event.repeat)
      onChange(matches.slice(0, -1));
    else return;
    event.preventDefault();
  };
  // A press on a suggestion, or on the field's margin, must leave the focus in the input.
  element.onmousedown = (event) => {
    if (event.target !== input) event.preventDefault();
  };
  element.onclick = ({ target }) => {
    if (target !== element && target !== input) return;
    input.focus();
    if (popup.hidden) suggest();
  };

  return {
    element,
    focus: () => input.focus(),
    /** @param {string[]} next */
    show(next) {
      input.placeholder = next.length ? "Add a label" : placeholder;
      if (JSON.stringify(next) === JSON.stringify(matches)) return;
      matches = next;
      fill(chips, ...matches.map(chip));
      if (!popup.hidden) suggest();
    },
  };
}

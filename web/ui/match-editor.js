// An input for matches, which shows them as chips and suggests more: by default, the archive's labels.

import {
  compatibleMatches,
  LABEL_MATCH,
  parseMatch,
  parseTypedMatch,
  suggestMatches,
} from "../lib/matches.js";
import { get } from "./api.js";
import { el, fill } from "./dom.js";

/**
 * @typedef {object} Choices
 * @property {Record<string, string[]>} values By key.
 * @property {Record<string, string>} [notes] What to show beside a suggestion, by its match.
 */
/**
 * @typedef {object} MatchSource
 * @property {string} noun What is matched.
 * @property {RegExp} syntax
 * @property {(matches: string[]) => Promise<Choices>} load What there is where these hold.
 */

const MAX_SUGGESTIONS = 10;
let editors = 0;

/** @param {AbortSignal} signal @returns {MatchSource} */
const archiveLabels = (signal) => ({
  noun: "label",
  syntax: LABEL_MATCH,
  load: async (match) => ({ values: (await get("/labels", { match }, signal)).labels }),
});

/** @param {string} match @param {RegExp} syntax */
function matchText(match, syntax) {
  const { key = "", operator = "", value = match } = parseMatch(match, syntax) ?? {};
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
 * @param {object} config
 * @param {(matches: string[]) => void} config.onChange
 * @param {string} config.placeholder Says what having no matches means.
 * @param {MatchSource} [config.source]
 * @param {boolean} [config.withChips] False if the caller shows the matches itself.
 * @param {AbortSignal} signal
 */
export function createMatchEditor(label, config, signal) {
  const { onChange, placeholder, source = archiveLabels(signal), withChips = true } = config;
  const { noun, syntax } = source;
  /** @type {string[]} */
  let matches = [];
  /** @type {string[]} */
  let suggestions = [];
  let active = -1;
  /**
   * Caches each selection's choices until the field loses the focus.
   * @type {Map<string, Promise<Choices>>}
   */
  const cache = new Map();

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
  function choicesOf(selection) {
    const key = JSON.stringify(selection);
    // Without suggestions the field still works, and the screen reports a selection that fails.
    const choices = cache.get(key) ?? source.load(selection).catch(() => ({ values: {} }));
    cache.set(key, choices);
    return choices;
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
    /** @type {Choices} */
    const { values, notes = {} } = await choicesOf(compatibleMatches(matches, typed, syntax));
    if (typed !== input.value || document.activeElement !== input) return;
    suggestions = suggestMatches(values, typed, matches, MAX_SUGGESTIONS, syntax);
    const options = suggestions.map((match, i) =>
      el(
        "li",
        { id: `${id}-${i}`, role: "option", onclick: () => add(match) },
        matchText(match, syntax),
        notes[match] && el("span", { className: "muted" }, notes[match]),
      ),
    );
    fill(list, ...options);
    const isComplete = parseMatch(typed, syntax);
    if (isComplete) fill(hint, "Enter adds the match as it is typed");
    else if (suggestions.length)
      fill(hint, `Or type ${noun}=value, ${noun}!=value or ${noun}=~regex`);
    else fill(hint, `No ${noun} to suggest. Type a match as ${noun}=value.`);
    setOpen(true);
    // Preselect the first suggestion while the text is not a complete match.
    if (typed && !isComplete && suggestions.length) activate(0);
  }

  /** @param {string | null} match */
  function add(match) {
    if (!match) return;
    input.value = "";
    setOpen(false);
    onChange([...compatibleMatches(matches, match, syntax), match]);
  }

  /** @param {string} match */
  function chip(match) {
    const onclick = () => {
      onChange(matches.filter((other) => other !== match));
      input.focus();
    };
    const remove = el("button", { type: "button", ariaLabel: `Remove ${match}`, onclick }, "×");
    const text = matchText(match, syntax);
    return el("span", { className: "chip removable", title: match }, text, remove);
  }

  input.onfocus = input.oninput = suggest;
  input.onblur = () => {
    setOpen(false);
    cache.clear();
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
    else if (event.key === "Enter")
      add(suggestions[active] ?? parseTypedMatch(input.value, syntax));
    else if (event.key === "Escape") input.blur();
    else if (event.key === "Backspace" && !input.value && chips.firstChild && !event.repeat)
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
      input.placeholder = next.length && withChips ? `Add a ${noun}` : placeholder;
      if (JSON.stringify(next) === JSON.stringify(matches)) return;
      matches = next;
      if (withChips) fill(chips, ...matches.map(chip));
      if (!popup.hidden) suggest();
    },
  };
}

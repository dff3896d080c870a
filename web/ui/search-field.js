// A debounced search box, whose text is kept in the URL.

import { el } from "./dom.js";

const DEBOUNCE_MILLISECONDS = 120;

/**
 * Enter and Escape (which clears it) search at once, and then call `onLeave`.
 * @param {string} label
 * @param {{onSearch: (text: string) => void, onLeave: (key: string) => void}} handlers
 * @param {AbortSignal} signal
 */
export function createSearchField(label, { onSearch, onLeave }, signal) {
  const input = el("input", {
    type: "search",
    placeholder: label,
    ariaLabel: label,
    spellcheck: false,
    autocomplete: "off",
  });
  const result = el("output", { className: "muted" });
  let timer = 0;
  let searched = "";

  function submit() {
    clearTimeout(timer);
    if (input.value !== searched) onSearch((searched = input.value));
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(submit, DEBOUNCE_MILLISECONDS);
  };
  input.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    if (event.key === "Escape") input.value = "";
    submit();
    input.blur();
    onLeave(event.key);
  };
  signal.addEventListener("abort", () => clearTimeout(timer));

  const hint = el("kbd", { ariaHidden: "true" }, "/");
  return {
    element: el("label", { className: "field search" }, input, result, hint),
    /** The element for a summary of the results. */
    result,
    focus() {
      input.focus();
      input.select();
    },
    /**
     * Shows the URL's search text, without overwriting what is being typed.
     * @param {string} text
     */
    show(text) {
      if (text !== searched) input.value = searched = text;
    },
  };
}

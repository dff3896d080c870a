import { ROOT } from "../lib/flame-tree.js";
import { formatCount, formatShare } from "../lib/units.js";
import { el, fill } from "../ui/dom.js";

/** @import { FlameTree } from "../lib/flame-tree.js" */

const TYPING_PAUSE_MILLISECONDS = 120;

/**
 * @param {AbortSignal} signal
 * @param {{onSearch: (text: string) => void, onEnter: () => void, onLeave: () => void}} handlers
 */
export function createSearchBox(signal, { onSearch, onEnter, onLeave }) {
  const input = el("input", {
    type: "search",
    placeholder: "Search functions",
    ariaLabel: "Search functions",
    spellcheck: false,
    autocomplete: "off",
  });
  const result = el("output", { className: "muted" });
  let timer = 0;
  let searched = "";
  let awaitingReply = false;
  let enterWaits = false;

  function submit() {
    clearTimeout(timer);
    if (input.value === searched) return;
    awaitingReply = true;
    onSearch(input.value);
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(submit, TYPING_PAUSE_MILLISECONDS);
  };
  input.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    if (event.key === "Escape") input.value = "";
    submit();
    onLeave();
    if (event.key === "Escape") return;
    if (awaitingReply) enterWaits = true;
    else onEnter();
  };
  signal.addEventListener("abort", () => clearTimeout(timer));

  return {
    element: el(
      "label",
      { className: "field search" },
      input,
      result,
      el("kbd", { ariaHidden: "true" }, "/"),
    ),
    focus() {
      input.focus();
      input.select();
    },
    /** @param {string} text */
    showText(text) {
      if (text !== searched) input.value = searched = text;
    },
    /** @param {FlameTree} tree @param {number} zoomed */
    showMatches({ matches, nodes: { matched, total } }, zoomed) {
      if (!matched) fill(result);
      else if (!matches) fill(result, "No matches");
      else {
        const share = (/** @type {number} */ node) => formatShare(matched[node], total[node]);
        const here =
          zoomed !== ROOT && el("span", { className: "here" }, ` (${share(zoomed)} here)`);
        fill(result, `${formatCount(matches, "match", "matches")}, ${share(ROOT)}`, here);
      }
      if (enterWaits) onEnter();
      awaitingReply = enterWaits = false;
    },
  };
}

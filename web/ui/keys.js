// The keyboard, and the dialog that explains it.

import { button, el } from "./dom.js";
import { copy } from "./notices.js";

/** @type {[keys: string[], meaning: string][]} */
const KEYS = [
  [["↑", "↓"], "Move to the caller or callee, or between profiles"],
  [["←", "→"], "Move along a row of frames"],
  [["Enter"], "Zoom to the frame, or open the profile"],
  [["Esc"], "Zoom out one frame, then clear the search"],
  [["Home"], "Zoom all the way out"],
  [["/"], "Search; Enter goes to the heaviest match"],
  [["n"], "Go to the next match"],
  [["i"], "Hide or show inlined frames"],
  [["c"], "Copy the frame’s full name"],
  [["1"], "Open a tab by its number"],
  [["y"], "Copy the link to this view"],
  [["?"], "Show these keys"],
];

export function showKeys() {
  const dialog = el(
    "dialog",
    { className: "keys", ariaLabel: "Keys", onclose: () => dialog.remove() },
    el(
      "header",
      {},
      el("h2", {}, "Keys"),
      button("Close", () => dialog.close(), "quiet"),
    ),
    el(
      "dl",
      {},
      ...KEYS.flatMap(([keys, meaning]) => [
        el("dt", {}, ...keys.map((key) => el("kbd", {}, key))),
        el("dd", {}, meaning),
      ]),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function copyLink() {
  copy(location.href, "Link");
}

/** Whether the focused control has its own use for the key. @param {KeyboardEvent} event */
function belongsToControl({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog, textarea, input:not([type=checkbox])")) return true;
  if (target.matches("select")) return key.length > 1;
  return key === "Enter" && target.matches("a, button, summary");
}

/** @param {(key: string) => boolean} offerToScreen */
export function listenToKeys(offerToScreen) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
    if (event.key === "?") showKeys();
    else if (event.key === "y") copyLink();
    else if (!offerToScreen(event.key)) return;
    event.preventDefault();
  });
}

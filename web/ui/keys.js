// The keyboard. Keys that work everywhere are here, and screens are offered the others.

import { copy, toastImportFailure } from "./notices.js";

export function showKeys() {
  import("./help.js").then((help) => help.showKeys(), toastImportFailure);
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

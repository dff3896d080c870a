// Modal dialogs, including the confirmation of an action that cannot be undone.

import { button, el } from "./dom.js";
import { ignoreRepeats } from "./repeats.js";

/**
 * Opens a dialog that closes on Back, and is removed from the DOM when it closes.
 * @param {string} label @param {HTMLElement} content
 */
export function openModal(label, content) {
  const dialog = el("dialog", { className: "modal", ariaLabel: label }, content);
  const close = () => dialog.close();
  addEventListener("popstate", close);
  dialog.addEventListener("close", () => {
    removeEventListener("popstate", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Resolves to true if the user confirms. The focus starts on the cancel button, and the confirm
 * button is at the right. Open this from a button at the left, so that a repeated press cannot
 * confirm.
 * @param {{question: string, consequence: string, refuse: string, agree: string}} words
 * @returns {Promise<boolean>}
 */
export function confirmDestructive({ question, consequence, refuse, agree }) {
  const cancelButton = button(refuse, () => dialog.close());
  const confirmButton = button(agree, () => dialog.close("agreed"), "danger");
  cancelButton.autofocus = true;
  const dialog = openModal(
    question,
    el(
      "form",
      {},
      el("h2", {}, question),
      el("p", {}, consequence),
      el("footer", { className: "actions" }, cancelButton, confirmButton),
    ),
  );
  dialog.role = "alertdialog";
  ignoreRepeats(dialog);
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "agreed")),
  );
}

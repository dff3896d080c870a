// Modal dialogs, and the question before something that cannot be undone.

import { button, el } from "./dom.js";
import { ignoreRepeats } from "./repeats.js";

/** It leaves the page when it closes, and closes on Back. @param {string} label @param {HTMLElement} content */
export function openSheet(label, content) {
  const dialog = el("dialog", { className: "sheet", ariaLabel: label }, content);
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
 * Whether the user agrees. The focus starts on the refusal, and the button that agrees is at the
 * right, so open this from a button at the left: then no repeat of that press can agree, however slow.
 * @param {{question: string, consequence: string, refuse: string, agree: string}} words
 * @returns {Promise<boolean>}
 */
export function confirmLoss({ question, consequence, refuse, agree }) {
  const refusal = button(refuse, () => dialog.close());
  const agreement = button(agree, () => dialog.close("agreed"), "danger");
  refusal.autofocus = true;
  const dialog = openSheet(
    question,
    el(
      "form",
      {},
      el("h2", {}, question),
      el("p", {}, consequence),
      el("footer", { className: "actions" }, refusal, agreement),
    ),
  );
  dialog.role = "alertdialog";
  ignoreRepeats(dialog);
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "agreed")),
  );
}

// Loading, empty and error states, and toasts.

import { BadRequest } from "./api.js";
import { button, el } from "./dom.js";

/** @import { Child } from "./dom.js" */

const TOAST_MILLISECONDS = 2500;
const MOST_ROWS_TO_COPY = 12;
/** A command in backticks, or a bare option. */
const CODE = /(`[^`]*`|(?<= )--?[a-z][\w-]*)/i;

/**
 * Renders a server message as a sentence: capitalized, with a full stop, and with commands as code.
 * @param {string} text
 */
export function sentence(text) {
  const ended = /[.!?]$/.test(text) ? text : `${text}.`;
  const parts = ended.replace(
    /^(?!perf\b)[a-z]+ /,
    (word) => word[0].toUpperCase() + word.slice(1),
  );
  return el(
    "span",
    {},
    ...parts
      .split(CODE)
      .map((part, i) => (i % 2 ? el("code", {}, part.replaceAll("`", "")) : part)),
  );
}

/** @param {unknown} error */
export function explain(error) {
  return sentence(error instanceof Error ? error.message : String(error));
}

/** @param {string} title @param {Child} text @param {...Child} actions */
export function notice(title, text, ...actions) {
  return el(
    "div",
    { className: "notice", role: "alert" },
    el("h2", {}, title),
    el("p", {}, text),
    el("div", { className: "actions" }, ...actions),
  );
}

/**
 * Returns a "Try again" button, or false if retrying cannot help.
 * @param {unknown} error @param {() => void} retry
 */
export function retryButton(error, retry) {
  return !(error instanceof BadRequest) && button("Try again", retry);
}

/** @param {string} what As in "the functions". @param {unknown} error @param {() => void} retry */
export function loadFailure(what, error, retry) {
  return notice(`Could not load ${what}`, explain(error), retryButton(error, retry));
}

/** A browser remembers a failed import, so only a reload tries it again. @param {string} what */
export function importFailure(what) {
  const reload = button("Reload", () => location.reload());
  return notice(`Could not load ${what}`, "Check that stackyard is running.", reload);
}

/** @param {string} text */
export function loading(text) {
  return el("p", { className: "notice loading", role: "status" }, text);
}

/** @param {string} text */
export function toast(text) {
  const element = el("div", { className: "toast", role: "status" }, text);
  document.querySelector(".toast")?.remove();
  document.body.append(element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}

/**
 * Shows the text, selected, for the user to copy. Only https and localhost pages have a clipboard.
 * @param {string} text @param {string} what
 */
async function showToCopy(text, what) {
  const { openModal } = await import("./modal.js");
  const rows = Math.min(MOST_ROWS_TO_COPY, text.split("\n").length + 2);
  const field = el("textarea", { className: "field", ariaLabel: what, readOnly: true, rows }, text);
  const close = button("Close", () => dialog.close());
  const dialog = openModal(
    `${what} to copy`,
    el(
      "form",
      {},
      el("h2", {}, `${what} to copy`),
      el("p", {}, "The browser does not let this page copy. Press Ctrl+C or ⌘C."),
      field,
      el("footer", { className: "actions" }, close),
    ),
  );
  field.select();
  field.scrollTop = 0;
}

/** @param {string} text @param {string} what */
export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${what} copied`);
  } catch {
    showToCopy(text, what);
  }
}

export function copyLink() {
  copy(location.href, "Link");
}

// Uploads from this browser: files dropped anywhere or picked, each with a card for its progress.

import { formatBytes, formatCount } from "../lib/units.js";
import { apiUrl, SYMBOLS_STORED } from "./api.js";
import { button, el, fill } from "./dom.js";
import { explain } from "./notices.js";
import { Cancelled, putFile } from "./put-file.js";
import { ignoreRepeats } from "./repeats.js";
import { navigate } from "./router.js";

const tray = el("div", { className: "upload-tray" });
const picker = el("input", { type: "file", multiple: true, hidden: true });
const dropOverlay = el(
  "div",
  { className: "drop-overlay", hidden: true },
  el("p", {}, "Drop to upload"),
);

/** @param {number} refreshing */
function describeSymbols(refreshing) {
  if (refreshing === 0) return "Symbols stored; no profile was waiting for them.";
  return `Symbols stored; ${formatCount(refreshing, "profile is", "profiles are")} being refreshed.`;
}

/**
 * @param {File} file @param {boolean} openWhenDone Whether to open the profile when it is ready.
 */
async function upload(file, openWhenDone) {
  const url = apiUrl(`/profiles/${encodeURIComponent(file.name)}`);
  const startedAt = location.href;
  const cancel = new AbortController();
  const bar = el("progress", {
    max: file.size || 1,
    value: 0,
    ariaLabel: `Uploading ${file.name}`,
  });
  const status = el("p", { className: "muted" }, "Waiting…");
  const stop = button("Cancel", () => cancel.abort(), "quiet");
  const title = el("strong", { className: "clip", title: file.name }, file.name);
  const card = el("section", { className: "upload" }, el("header", {}, title, stop), bar, status);
  tray.append(card);
  cancel.signal.addEventListener("abort", () => {
    stop.disabled = true;
    fill(status, "Cancelling…");
  });

  /** @param {number} sent */
  function showProgress(sent) {
    if (sent < file.size) {
      bar.value = sent;
      fill(status, `${formatBytes(sent)} of ${formatBytes(file.size)}`);
    } else {
      bar.removeAttribute("value");
      fill(status, "Naming the frames…");
    }
  }

  try {
    const reply = await putFile(url, file, showProgress, cancel.signal);
    const tooLate = cancel.signal.aborted;
    if (tooLate)
      status.before(
        el("p", { className: "failure", role: "alert" }, "Too late to cancel: it is stored."),
      );
    if ("symbols" in reply) {
      fill(status, describeSymbols(reply.refreshing.length));
      dispatchEvent(new CustomEvent(SYMBOLS_STORED, { detail: reply }));
    } else {
      const link = `/p/${reply.id}`;
      fill(status, el("a", { href: link, onclick: () => card.remove() }, "Open the flame graph"));
      // Open the profile only if the user has not navigated since.
      if (openWhenDone && !tooLate && location.href === startedAt) {
        card.remove();
        navigate(link);
      }
    }
  } catch (error) {
    if (error instanceof Cancelled) fill(status, "Cancelled. Nothing was stored.");
    else status.replaceWith(el("p", { className: "failure", role: "alert" }, explain(error)));
  }
  bar.remove();
  stop.replaceWith(button("Dismiss", () => card.remove(), "quiet"));
}

/** @param {File[]} files */
export function uploadAll(files) {
  dropOverlay.hidden = true;
  for (const file of files) upload(file, files.length === 1);
}

export function pickFiles() {
  picker.click();
}

/** Called while files are dragged over the page. */
export function showDropOverlay() {
  // The overlay must not cover a page's own drop targets, which handle their drops themselves.
  dropOverlay.hidden = Boolean(document.querySelector(".drop-target"));
}

picker.onchange = () => {
  uploadAll([...(picker.files ?? [])]);
  picker.value = "";
};
// A drag may have left before this module loaded, so a click also hides the overlay.
dropOverlay.ondragleave = dropOverlay.onclick = () => (dropOverlay.hidden = true);
ignoreRepeats(tray); // when a card goes, the next one's Cancel takes the place of its Dismiss
document.body.append(tray, picker, dropOverlay);

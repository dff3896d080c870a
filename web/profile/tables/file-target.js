// Takes one file for one profile, by a drop or a button, and shows how it fares.

import { formatBytes } from "../../lib/units.js";
import { apiUrl, get, putFile, SYMBOLS_STORED } from "../../ui/api.js";
import { button, el, fill } from "../../ui/dom.js";
import { explain } from "../../ui/notices.js";

/** @import { Child } from "../../ui/dom.js" */

/**
 * @typedef {object} Transfer
 * @property {HTMLElement} status
 * @property {() => void} onAttached That of the target now on the page.
 * @property {AbortController} [running]
 */

const POLL_MILLISECONDS = 500;

/**
 * By URL. A refresh rebuilds the page, and the files that are on their way must outlive that.
 * @type {Map<string, Transfer>}
 */
const transfers = new Map();

/** @param {string} id @param {AbortSignal} signal */
async function untilRefreshed(id, signal) {
  const isRefreshing = async () =>
    (await get("/profiles", { profile: id }, signal)).profiles[0].state === "refreshing";
  while (await isRefreshing()) await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
}

/** @param {string} id @param {string} url @param {File} file @param {Transfer} transfer */
async function attach(id, url, file, transfer) {
  transfer.running?.abort();
  const running = (transfer.running = new AbortController());
  const { signal } = running;
  const report = (/** @type {Child[]} */ ...parts) =>
    signal.aborted || fill(transfer.status, ...parts);
  const bar = el("progress", { max: file.size || 1, value: 0, ariaLabel: `Sending ${file.name}` });
  const text = el("span", { className: "muted" }, `Sending ${file.name}…`);
  report(
    bar,
    text,
    button("Cancel", () => (report(), running.abort()), "quiet small"),
  );

  /** @param {number} sent */
  function showProgress(sent) {
    bar.value = sent;
    fill(text, `${file.name}: ${formatBytes(sent)} of ${formatBytes(file.size)}`);
  }

  try {
    await putFile(url, file, showProgress, signal);
    bar.removeAttribute("value");
    fill(text, `Refreshing the profile with ${file.name}…`);
    report(bar, text);
    dispatchEvent(new Event(SYMBOLS_STORED));
    await untilRefreshed(id, signal);
    // Only a target that is still wanted stays on the page to show this.
    report(
      el(
        "span",
        { className: "outcome muted" },
        `${file.name} is attached, but did not have all that is missing.`,
      ),
    );
    dispatchEvent(new Event(SYMBOLS_STORED));
    transfer.onAttached();
  } catch (error) {
    report(
      el(
        "span",
        { className: "failure", role: "alert" },
        `Could not use ${file.name}. `,
        explain(error),
      ),
    );
  }
}

/**
 * @param {string} id The profile's.
 * @param {string} path Where the recording knows the file.
 * @param {string} what As in "Drop or choose the binary".
 * @param {() => void} [onAttached] Called when the refresh has ended.
 */
export function createFileTarget(id, path, what, onAttached = () => {}) {
  const url = apiUrl(`/profiles/${id}/files`, { path });
  const status = el("div", { className: "transfer", role: "status" });
  /** @type {Transfer} */
  const transfer = transfers.get(url) ?? { status, onAttached };
  // Targets that share a path, as kernel modules do, each need an element of their own.
  if (transfer.status !== status) status.append(...transfer.status.childNodes);
  Object.assign(transfer, { status, onAttached });

  /** @param {File | undefined} file */
  function send(file) {
    if (!file) return;
    if (transfer.status !== status) fill(transfer.status);
    transfers.set(url, Object.assign(transfer, { status, onAttached }));
    attach(id, url, file, transfer);
  }

  // It is on no page, so it must be held here to outlive its dialog.
  const picker = el("input", { type: "file" });
  picker.onchange = () => {
    send(picker.files?.[0]);
    picker.value = "";
  };

  const chooser = button("", () => picker.click(), "drop-target needs-upload");
  chooser.title = path;
  chooser.append(
    el("span", { className: "clip" }, el("span", { className: "how" }, "Drop or choose "), what),
  );
  return {
    button: chooser,
    status,
    /** @param {HTMLElement} area */
    acceptDropsOn(area) {
      area.ondragover = (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        area.classList.add("dropping");
      };
      area.ondragleave = () => area.classList.remove("dropping");
      area.ondrop = (event) => {
        event.preventDefault();
        event.stopPropagation(); // or the window would upload it too
        area.classList.remove("dropping");
        send(event.dataTransfer?.files[0]);
      };
    },
  };
}

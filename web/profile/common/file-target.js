// A drop target that attaches one file to a profile, and shows the upload's progress.

import { mayAttach, session } from "../../lib/session.js";
import { formatBytes } from "../../lib/units.js";
import { apiUrl, get, SYMBOLS_STORED } from "../../ui/api.js";
import { button, el, fill } from "../../ui/dom.js";
import { explain, toast } from "../../ui/notices.js";
import { Cancelled, putFile } from "../../ui/put-file.js";

/** @import { Child } from "../../ui/dom.js" */

/**
 * @typedef {object} Transfer
 * @property {HTMLElement} status
 * @property {() => void} onAttached The callback of the target now on the page.
 * @property {AbortController} [running] Aborted when another file takes its place.
 * @property {Promise<unknown>} [sent] Resolves when all uploads so far have ended.
 */

const POLL_MILLISECONDS = 500;

/**
 * Transfers by URL. They are kept here because a refresh rebuilds the page during an upload.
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
  const showStatus = (/** @type {Child[]} */ ...parts) =>
    signal.aborted || fill(transfer.status, ...parts);
  const bar = el("progress", { max: file.size || 1, value: 0, ariaLabel: `Sending ${file.name}` });
  const text = el("span", { className: "muted" }, `Sending ${file.name}…`);
  const cancel = new AbortController();
  const stop = button("Cancel", () => cancel.abort(), "quiet small");
  cancel.signal.addEventListener("abort", () =>
    showStatus(bar, el("span", { className: "muted" }, "Cancelling…")),
  );
  showStatus(bar, text, stop);

  /** @param {number} sent */
  function showProgress(sent) {
    bar.value = sent;
    fill(text, `${file.name}: ${formatBytes(sent)} of ${formatBytes(file.size)}`);
  }

  // Wait for the previous upload, or the file that this one replaces could be stored last.
  const put = () => putFile(url, file, showProgress, AbortSignal.any([signal, cancel.signal]));
  const sent = Promise.resolve(transfer.sent).then(put);
  transfer.sent = sent.catch(() => {});
  try {
    await sent;
    // Use a toast, because this target is removed once its module has all its files.
    if (cancel.signal.aborted) toast(`Too late to cancel: ${file.name} is attached`);
    bar.removeAttribute("value");
    fill(text, `Refreshing the profile with ${file.name}…`);
    showStatus(bar, text);
    dispatchEvent(new Event(SYMBOLS_STORED));
    await untilRefreshed(id, signal);
    // This is seen only if the module still lacks a file, since the target is removed otherwise.
    showStatus(
      el(
        "span",
        { className: "outcome muted" },
        `${file.name} is attached, but did not have all that is missing.`,
      ),
    );
    dispatchEvent(new Event(SYMBOLS_STORED));
    transfer.onAttached();
  } catch (error) {
    if (error instanceof Cancelled)
      return showStatus(
        el("span", { className: "muted" }, `Cancelled. ${file.name} was not attached.`),
      );
    showStatus(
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
 * Returns null if this session may not attach files to the profile.
 * @param {{id: string, uploader: string | null}} profile
 * @param {string} path The file's path in the recording.
 * @param {string} what As in "Drop or choose the binary".
 * @param {() => void} [onAttached] Called when the refresh has ended.
 */
export function createFileTarget(profile, path, what, onAttached = () => {}) {
  if (!mayAttach(session, profile)) return null;
  const { id } = profile;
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

  // The input is not in the DOM, so this reference keeps it alive while its dialog is open.
  const picker = el("input", { type: "file" });
  picker.onchange = () => {
    send(picker.files?.[0]);
    picker.value = "";
  };

  const chooser = button("", () => picker.click(), "drop-target");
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

// Uploads a file, with a cancellation that the server confirms. Closing the connection is not
// enough, because the server keeps what has arrived.

import { apiUrl, httpError } from "./api.js";

/**
 * A browser opens at most six connections to a server, and one must stay free for cancellations.
 */
const MAX_CONCURRENT_UPLOADS = 3;
const RETRY_MILLISECONDS = 200;
const NO_ANSWER =
  "No answer came, so some or all of it may be stored. Check that this is a readable file and that stackyard is running.";

/** The server has stored nothing, and will not. */
export class Cancelled extends Error {}

let freeSlots = MAX_CONCURRENT_UPLOADS;
/** @type {Set<() => void>} */
const waiting = new Set();

/** @param {AbortSignal} cancel @returns {Promise<void>} */
function acquireSlot(cancel) {
  return new Promise((resolve, reject) => {
    if (cancel.aborted) return reject(new Cancelled());
    if (freeSlots > 0) return (freeSlots--, resolve());
    waiting.add(resolve);
    cancel.addEventListener("abort", () => waiting.delete(resolve) && reject(new Cancelled()));
  });
}

function releaseSlot() {
  const [next] = waiting;
  if (waiting.delete(next)) next();
  else freeSlots++;
}

/** `crypto.randomUUID` exists only on https and localhost pages. */
function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * Resolves to true if the server confirms that it stores nothing.
 * @param {string} key @param {XMLHttpRequest} request
 */
async function requestCancellation(key, request) {
  while (request.readyState !== XMLHttpRequest.DONE) {
    const reply = await fetch(apiUrl(`/uploads/${key}`), { method: "DELETE" }).catch(() => null);
    if (reply?.status === 204) return true;
    if (reply?.status === 409) break; // it is being committed
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS)); // it may not have begun
  }
  return false;
}

/**
 * @param {string} url
 * @param {File} file
 * @param {(sent: number) => void} onProgress
 * @param {AbortSignal} cancel
 */
async function transfer(url, file, onProgress, cancel) {
  const key = randomKey();
  const target = new URL(url, location.href);
  target.searchParams.set("_key", key);
  const request = new XMLHttpRequest(); // fetch reports no progress
  request.open("PUT", target);
  request.responseType = "json";
  request.upload.onprogress = (event) => cancel.aborted || onProgress(event.loaded);
  let confirmed = Promise.resolve(false);
  cancel.addEventListener("abort", () => {
    confirmed = requestCancellation(key, request);
    confirmed.then((isConfirmed) => isConfirmed && request.abort());
  });
  await new Promise((resume) => {
    request.onloadend = resume;
    request.send(file);
  });
  const { status, response } = request;
  if (status === 201) return response;
  if (response?.error?.code === "cancelled" || (await confirmed)) throw new Cancelled();
  throw status ? httpError(status, response) : new Error(NO_ANSWER);
}

/**
 * Resolves to the reply if the file was stored, even after a late `cancel`. Rejects with
 * `Cancelled` if the cancellation was in time.
 * @param {string} url
 * @param {File} file
 * @param {(sent: number) => void} onProgress Not called after `cancel`.
 * @param {AbortSignal} cancel
 * @returns {Promise<any>}
 */
export async function putFile(url, file, onProgress, cancel) {
  await acquireSlot(cancel);
  return transfer(url, file, onProgress, cancel).finally(releaseSlot);
}

// Sends a file, and cancels that in a way that the server confirms. Breaking the connection would
// not do: the server keeps what has arrived.

import { apiUrl, refusal } from "./api.js";

/** A browser has six connections to a server, and a cancellation must not wait for one. */
const MOST_AT_ONCE = 3;
const RETRY_MILLISECONDS = 200;
const NO_ANSWER =
  "No answer came, so some or all of it may be stored. Check that this is a readable file and that stackyard is running.";

/** The server has stored nothing, and will not. */
export class Cancelled extends Error {}

let freeTurns = MOST_AT_ONCE;
/** @type {Set<() => void>} */
const waiting = new Set();

/** @param {AbortSignal} cancel @returns {Promise<void>} */
function takeTurn(cancel) {
  return new Promise((resolve, reject) => {
    if (cancel.aborted) return reject(new Cancelled());
    if (freeTurns > 0) return (freeTurns--, resolve());
    waiting.add(resolve);
    cancel.addEventListener("abort", () => waiting.delete(resolve) && reject(new Cancelled()));
  });
}

function passTurnOn() {
  const [next] = waiting;
  if (waiting.delete(next)) next();
  else freeTurns++;
}

/** `crypto.randomUUID` is only for https and localhost. */
function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Whether the server agrees to store nothing. @param {string} key @param {XMLHttpRequest} request */
async function askToCancel(key, request) {
  while (request.readyState !== XMLHttpRequest.DONE) {
    const reply = await fetch(apiUrl(`/uploads/${key}`), { method: "DELETE" }).catch(() => null);
    if (reply?.status === 204) return true;
    if (reply?.status === 409) break; // it is being committed
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS)); // it may not have begun
  }
  return false;
}

/** @param {string} url @param {File} file @param {(sent: number) => void} onProgress @param {AbortSignal} cancel */
async function transfer(url, file, onProgress, cancel) {
  const key = randomKey();
  const target = new URL(url, location.href);
  target.searchParams.set("_key", key);
  const request = new XMLHttpRequest(); // fetch reports no progress
  request.open("PUT", target);
  request.responseType = "json";
  request.upload.onprogress = (event) => cancel.aborted || onProgress(event.loaded);
  let agreed = Promise.resolve(false);
  cancel.addEventListener("abort", () => {
    agreed = askToCancel(key, request);
    agreed.then((isAgreed) => isAgreed && request.abort());
  });
  await new Promise((resume) => {
    request.onloadend = resume;
    request.send(file);
  });
  const { status, response } = request;
  if (status === 201) return response;
  if (response?.error?.code === "cancelled" || (await agreed)) throw new Cancelled();
  throw status ? refusal(status, response) : new Error(NO_ANSWER);
}

/**
 * Gives the reply if the file was stored, even if `cancel` came and was too late. Fails with
 * `Cancelled` if it was in time.
 * @param {string} url
 * @param {File} file
 * @param {(sent: number) => void} onProgress Not called after `cancel`.
 * @param {AbortSignal} cancel
 * @returns {Promise<any>}
 */
export async function putFile(url, file, onProgress, cancel) {
  await takeTurn(cancel);
  return transfer(url, file, onProgress, cancel).finally(passTurnOn);
}

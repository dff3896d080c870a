// Follows the profiles on screen: their names can improve, and others can edit or delete them.

import { getQuietly, isRefusal } from "../ui/api.js";
import { createPoll } from "../ui/poll.js";
import { loadSubject } from "./common/profile-set.js";

/** @import { Subject } from "./common/profile-set.js" */

/**
 * @typedef {object} Listeners
 * @property {(latest: Subject) => void} onRefreshed The page must be built anew, which ends the watch.
 * @property {(latest: Subject) => void} onUnchanged Except perhaps by edits.
 * @property {() => void} onDeleted Any one of the profiles has gone.
 */

const POLL_MILLISECONDS = { refreshing: 700, one: 5000, merged: 30_000 };

/** What a refresh can change. @param {Subject} subject */
function fingerprint({ profiles, detail }) {
  const states = profiles.map(({ state, hottest, warnings }) => [state, hottest, warnings]);
  return JSON.stringify([states, detail?.modules, detail?.files]);
}

/** @param {Subject} subject */
function pauseFor({ profiles, detail }) {
  if (profiles.some(({ state }) => state === "refreshing")) return POLL_MILLISECONDS.refreshing;
  return detail ? POLL_MILLISECONDS.one : POLL_MILLISECONDS.merged;
}

/**
 * Gives a function that asks at once.
 * @param {Subject} subject As it is shown.
 * @param {Listeners} listeners
 * @param {AbortSignal} signal
 */
export function watchSubject(subject, { onRefreshed, onUnchanged, onDeleted }, signal) {
  const ids = subject.profiles.map(({ id }) => id);
  const pause = pauseFor(subject);
  const deletion = new AbortController();

  /** @param {AbortSignal} signal */
  async function round(signal) {
    const latest = await loadSubject(ids, signal, getQuietly).catch((error) => {
      if (!isRefusal(error, "not-found")) return;
      deletion.abort();
      onDeleted();
    });
    if (latest && !signal.aborted)
      (fingerprint(latest) === fingerprint(subject) ? onUnchanged : onRefreshed)(latest);
    return pause;
  }

  return createPoll(round, AbortSignal.any([signal, deletion.signal]), pause);
}

// Polls the profiles on screen for refreshes, and for other users' edits and deletions.

import { getQuietly, hasErrorCode } from "../ui/api.js";
import { createPoll } from "../ui/poll.js";
import { loadProfileSet } from "./common/profile-set.js";

/** @import { ProfileSet } from "./common/profile-set.js" */

/**
 * @typedef {object} Listeners
 * @property {(latest: ProfileSet) => void} onRefreshed The page must be rebuilt, which stops polling.
 * @property {(latest: ProfileSet) => void} onUnchanged There was no refresh, but perhaps an edit.
 * @property {() => void} onDeleted One of the profiles was deleted.
 */

const POLL_MILLISECONDS = { refreshing: 700, one: 5000, merged: 30_000 };

/** Serializes the fields that a refresh can change. @param {ProfileSet} profileSet */
function fingerprint({ profiles, detail }) {
  const states = profiles.map(({ state, hottest, warnings }) => [state, hottest, warnings]);
  return JSON.stringify([states, detail?.modules, detail?.files]);
}

/** @param {ProfileSet} profileSet */
function pollInterval({ profiles, detail }) {
  if (profiles.some(({ state }) => state === "refreshing")) return POLL_MILLISECONDS.refreshing;
  return detail ? POLL_MILLISECONDS.one : POLL_MILLISECONDS.merged;
}

/**
 * Starts polling. Returns a function that polls at once.
 * @param {ProfileSet} profileSet The state on screen.
 * @param {Listeners} listeners
 * @param {AbortSignal} signal
 */
export function watchProfileSet(profileSet, { onRefreshed, onUnchanged, onDeleted }, signal) {
  const ids = profileSet.profiles.map(({ id }) => id);
  const interval = pollInterval(profileSet);
  const deletion = new AbortController();

  /** @param {AbortSignal} signal */
  async function poll(signal) {
    const latest = await loadProfileSet(ids, signal, getQuietly).catch((error) => {
      if (!hasErrorCode(error, "not-found")) return;
      deletion.abort();
      onDeleted();
    });
    if (latest && !signal.aborted)
      (fingerprint(latest) === fingerprint(profileSet) ? onUnchanged : onRefreshed)(latest);
    return interval;
  }

  return createPoll(poll, AbortSignal.any([signal, deletion.signal]), interval);
}

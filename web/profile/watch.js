// Follows profiles whose names can improve while they are on screen.

import { loadSubject } from "./subject.js";

/** @import { Subject } from "./subject.js" */

const POLL_MILLISECONDS = 700;

/** What a refresh can change. Edits are left out: the header shows its own. @param {Subject} subject */
function fingerprint({ profiles, detail }) {
  const states = profiles.map(({ state, hottest, warnings }) => [state, hottest, warnings]);
  return JSON.stringify([states, detail?.modules, detail?.files]);
}

/**
 * Asks again for as long as a refresh runs. Gives a function that asks at once.
 * @param {Subject} subject As it is shown.
 * @param {(subject: Subject) => void} onChange Called once, with the first difference.
 * @param {AbortSignal} signal
 */
export function watchSubject(subject, onChange, signal) {
  async function check() {
    const ids = subject.profiles.map(({ id }) => id);
    const latest = await loadSubject(ids, signal).catch(() => subject);
    if (signal.aborted) return;
    if (fingerprint(latest) !== fingerprint(subject)) onChange(latest);
    else schedule();
  }

  let timer = 0;
  function schedule() {
    clearTimeout(timer);
    if (subject.profiles.some(({ state }) => state === "refreshing"))
      timer = setTimeout(check, POLL_MILLISECONDS);
  }

  schedule();
  return check;
}

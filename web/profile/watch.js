// Follows a profile whose names can improve while it is on screen.

import { getProfile } from "../ui/api.js";
import { SYMBOLS_STORED } from "../ui/uploader.js";

/** @import { ProfileDetail } from "../lib/types.js" */

const POLL_MILLISECONDS = 700;

/**
 * Asks again while a refresh runs, when symbols are dropped on the page, and when its reader comes
 * back, perhaps from running a fix in a terminal.
 * @param {ProfileDetail} profile As it is shown.
 * @param {(profile: ProfileDetail) => void} onChange Called once, with the first difference.
 * @param {AbortSignal} signal
 */
export function watchProfile(profile, onChange, signal) {
  async function check() {
    const latest = await getProfile(profile.id, signal).catch(() => profile);
    if (signal.aborted) return;
    if (JSON.stringify(latest) !== JSON.stringify(profile)) onChange(latest);
    else schedule();
  }

  let timer = 0;
  function schedule() {
    clearTimeout(timer);
    if (profile.state === "refreshing") timer = setTimeout(check, POLL_MILLISECONDS);
  }

  addEventListener(SYMBOLS_STORED, check, { signal });
  addEventListener("focus", check, { signal });
  schedule();
}

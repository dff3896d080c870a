// Who is using this page.

import { covers } from "../lib/roles.js";

/** @import { Session } from "../lib/roles.js" */

/** The server's own user, until `sign-in.js` learns otherwise. @type {Session} */
export const session = { mode: "personal", name: null, role: "admin", anonymous: "admin" };

/** How an upload from a terminal starts: with a token, if this user needs one. */
export function curlCommand() {
  return covers(session.anonymous, "upload") ? "curl" : 'curl --oauth2-bearer "$STACKYARD_TOKEN"';
}

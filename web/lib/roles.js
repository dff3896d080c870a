// What a session may do. The server decides; this only keeps refusals from being offered.

/**
 * @typedef {object} Session
 * @property {"personal" | "team"} mode
 * @property {string | null} name The token's.
 * @property {string} role
 * @property {string} anonymous The role that this caller has without a token.
 */

const ROLES = ["none", "read", "upload", "write", "admin"];

/** @param {string} role @param {string} needed */
export function covers(role, needed) {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

/** @param {Session} session @param {{uploader: string | null}} profile */
export function mayAttach({ name, role }, { uploader }) {
  return covers(role, "write") || (role === "upload" && uploader === name);
}

// The server's replies, as far as the dashboard reads them.

/** @typedef {{name: string, recorded_name: string, unit: string, samples: number, weight: number}} ProfileEvent */
/** @typedef {{code: string, message: string, fix: string | null}} Warning */
/** @typedef {{name: string, bytes: number, samples: number}} UploadInFlight */

/**
 * @typedef {object} Profile
 * @property {string} id
 * @property {string} name
 * @property {string} state
 * @property {string} time
 * @property {string | null} command
 * @property {number | null} duration In seconds.
 * @property {number} size Of the original, in bytes.
 * @property {boolean} has_original
 * @property {string | null} hottest
 * @property {string} default_event
 * @property {Record<string, string>} labels
 * @property {ProfileEvent[]} events
 * @property {Warning[]} warnings
 */

/** @typedef {Profile & {modules: {path: string}[]}} ProfileDetail */
/** @typedef {{symbols: {name: string}[], refreshing: string[]}} StoredSymbols */
/** @typedef {{profiles: Profile[], next: string | null}} ProfilePage */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} module
 * @property {string} key Stands for the name in a zoom path.
 * @property {"root" | "thread" | "user" | "kernel" | "jit"} kind
 * @property {boolean} inlined
 * @property {boolean} unnamed
 * @property {boolean} matches
 */

/**
 * Columns, with a row per node. Node 0 is the root, parents precede their children, and siblings
 * come heaviest first.
 * @typedef {object} FlameNodes
 * @property {number[]} parent
 * @property {number[]} frame
 * @property {number[]} self
 * @property {number[]} total
 * @property {number[]} self_samples
 * @property {number[]} samples
 * @property {number[]} [matched] Weight in or under frames that match the search.
 */

/** @typedef {{unit: string, zoomed: number, matches?: number, frames: Frame[], nodes: FlameNodes}} FlameReply */

export {};

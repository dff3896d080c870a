// Module paths and missing files, as the profile and Symbols screens show them.

/** @type {Record<string, string>} */
const FILES = {
  executable: "binary",
  debuginfo: "debug file",
  kallsyms: "kallsyms",
  "jit-map": "perf map",
  jitdump: "jitdump",
};

/** @param {string} path */
export function splitPath(path) {
  const cut = path.lastIndexOf("/") + 1;
  return { folder: path.slice(0, cut), base: path.slice(cut) };
}

/** @param {string} needs */
export function neededFile(needs) {
  return FILES[needs] ?? needs;
}

/**
 * Whether the command `fix` attaches a file to this profile, rather than storing it for all
 * profiles.
 * @param {string} fix @param {string} id
 */
export function attachesTo(fix, id) {
  return fix.includes(`/profiles/${id}/files`);
}

// What the Modules tab and the Symbols screen say of a module.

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

/** Whether a fix attaches a file to that profile, rather than storing it for all. @param {string} fix @param {string} id */
export function attachesTo(fix, id) {
  return fix.includes(`/profiles/${id}/files`);
}

// What the Modules tab and the Symbols screen say of a module.

/** @import { Module } from "./types.js" */

const KERNEL = "[kernel.kallsyms]";

/** @type {Record<string, string>} */
const ORIGINS = {
  attachment: "Attached file",
  "attachment-unverified": "Attached, unverified",
  store: "Symbol store",
  debuginfod: "debuginfod",
  "symbol-path": "Symbol folder",
  host: "This host",
  recording: "The recording",
};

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

/** @param {Pick<Module, "symbols" | "samples" | "unnamed_samples">} module @param {string} format The profile's. */
export function symbolOrigin({ symbols, samples, unnamed_samples }, format) {
  if (symbols) return ORIGINS[symbols] ?? symbols;
  const namedByProfiler = format !== "perf" && (!samples || unnamed_samples < samples);
  return namedByProfiler ? "The profiler" : "None";
}

/** @param {string} needs */
export function neededFile(needs) {
  return FILES[needs] ?? needs;
}

/**
 * The path to attach its file at. The kernel's own takes vmlinux as well as kallsyms.
 * @param {Pick<Module, "path" | "needs">} module
 */
export function attachmentPath({ path, needs }) {
  return needs === "kallsyms" && path !== KERNEL ? "/proc/kallsyms" : path;
}

/** The one whose file would name or unwind the most samples. @param {Module[]} modules */
export function neediest(modules) {
  const harm = (/** @type {Module} */ module) =>
    Math.max(module.unnamed_samples, module.cut_samples);
  return modules
    .filter((module) => module.needs && harm(module))
    .sort((a, b) => harm(b) - harm(a))[0];
}

/** Whether a fix attaches a file to that profile, rather than storing it for all. @param {string} fix @param {string} id */
export function attachesTo(fix, id) {
  return fix.includes(`/profiles/${id}/files`);
}

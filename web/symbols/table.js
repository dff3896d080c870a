// The files that profiles and series lack, each with the command that sends it.

import { attachesTo, neededFile, splitPath } from "../lib/module-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount, formatNumber } from "../lib/units.js";
import { shellCommand } from "../ui/controls.js";
import { el } from "../ui/dom.js";

/**
 * @typedef {object} MissingFile
 * @property {string} path
 * @property {string | null} build_id
 * @property {string} kind
 * @property {number} samples Those without a name.
 * @property {number} cut_samples Those whose stacks stop in it.
 * @property {number} profiles
 * @property {string | null} profile The newest one's id.
 * @property {string[]} services Those whose series lack it.
 * @property {string} needs
 * @property {string} fix
 */

const HEADINGS = [
  ["module", "Module"],
  ["build-id", "Build-id"],
  ["needs", "Needs"],
  ["number", "Unnamed samples"],
  ["number", "Cut stacks"],
  ["number", "Affects"],
];

/** @param {MissingFile} file */
function keyOf({ build_id, path }) {
  return build_id ?? path;
}

/** @param {number} count */
function countCell(count) {
  return el("td", { className: count ? "number" : "number muted" }, formatNumber(count));
}

/** @param {MissingFile} file */
function affectsCell({ profile, profiles, services }) {
  const href = profile && formatRoute({ screen: "profile", ids: [profile], tab: "modules" });
  return el(
    "td",
    { className: "number" },
    href ? el("a", { href, title: "Open the newest" }, formatCount(profiles, "profile")) : null,
    services.length > 0 &&
      el("div", { title: services.join(", ") }, formatCount(services.length, "service")),
  );
}

/** @param {MissingFile} file */
function entry(file) {
  const { path, build_id, profile, profiles, fix } = file;
  const { folder, base } = splitPath(path);
  const attaches = profile !== null && attachesTo(fix, profile);
  return el(
    "tbody",
    { id: `missing ${keyOf(file)}`.replaceAll(" ", "_") },
    el(
      "tr",
      {},
      el(
        "td",
        { title: path },
        el("strong", {}, base),
        " ",
        el("span", { className: "muted" }, folder),
      ),
      el(
        "td",
        { className: "build-id muted", title: build_id ?? "" },
        build_id ? el("code", {}, build_id) : "none recorded",
      ),
      el("td", {}, neededFile(file.needs)),
      countCell(file.samples),
      countCell(file.cut_samples),
      affectsCell(file),
    ),
    el(
      "tr",
      { className: "fix" },
      el(
        "td",
        { colSpan: HEADINGS.length },
        shellCommand(fix),
        attaches &&
          profiles > 1 &&
          el(
            "p",
            { className: "muted" },
            "This attaches the file to the newest of these profiles.",
          ),
      ),
    ),
  );
}

/** @param {MissingFile[]} files */
export function missingTable(files) {
  const headings = HEADINGS.map(([className, heading]) =>
    el("th", { className, scope: "col" }, heading),
  );
  return el(
    "table",
    { className: "table missing-files", ariaLabel: "Missing files" },
    el("thead", {}, el("tr", {}, ...headings)),
    ...files.map(entry),
  );
}

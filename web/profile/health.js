// One line on how far to trust the profile, shown only when something limits that.

import { orderWarnings, warningsThatMatter, warningTitle } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount } from "../lib/units.js";
import { button, el, fill } from "../ui/dom.js";
import { copy, sentence } from "../ui/notices.js";

/** @import { Profile, Warning } from "../lib/types.js" */
/** @import { Subject } from "./subject.js" */

/** A fix is either a sentence or a whole command. @param {Warning} warning */
function line({ code, message, fix }) {
  const command = fix && /^(curl|sudo|stackyard) /.test(fix) ? fix : null;
  const advice = command
    ? el("span", {}, "Where it was recorded, run ", el("code", {}, command))
    : fix && sentence(fix);
  return el(
    "li",
    {},
    el("span", { className: "badge warning" }, warningTitle({ code })),
    el("p", {}, sentence(message), " ", el("span", { className: "muted" }, advice)),
    command && button("Copy the fix", () => copy(command, "Command"), "quiet"),
  );
}

/** For a merge: which profiles have each warning. @param {Profile[]} profiles */
function mergedLines(profiles) {
  const warnings = orderWarnings(profiles.flatMap(({ warnings }) => warnings));
  return [...new Set(warnings.map(({ code }) => code))].map((code) => {
    const affected = profiles.filter(({ warnings }) =>
      warnings.some((other) => other.code === code),
    );
    const href = formatRoute({ screen: "profile", ids: [affected[0].id] });
    return el(
      "li",
      {},
      el("span", { className: "badge warning" }, warningTitle({ code })),
      el(
        "p",
        {},
        `In ${affected.length} of ${formatCount(profiles.length, "profile")}. `,
        el("a", { href }, "Open the newest of them"),
      ),
    );
  });
}

/** @param {Subject} subject */
export function healthLine({ detail, profiles }) {
  const [first, ...others] = detail
    ? orderWarnings(warningsThatMatter(detail)).map(line)
    : mergedLines(profiles);
  if (!first) return null;
  const list = el("ul", { className: "health-lines", ariaLabel: "Health" }, first);
  const folded = others.length ? `${others.length} more` : "More";
  const more = button(folded, unfold, "quiet");
  more.ariaExpanded = "false";

  function unfold() {
    const open = list.classList.toggle("unfolded");
    more.ariaExpanded = String(open);
    fill(more, open ? "Less" : folded);
    fill(list, first, ...(open ? others : []));
  }

  return el("div", { className: "health-box" }, list, more);
}

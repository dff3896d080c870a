// The empty archive: how to make the first profile.

import { button, el } from "../ui/dom.js";
import { copy } from "../ui/notices.js";
import { pickFiles } from "../ui/uploader.js";

/** @param {string} title @param {string} command */
function step(title, command) {
  const action = button("Copy", () => copy(command, "Command"), "quiet");
  action.ariaLabel = `Copy ${command}`;
  return el(
    "li",
    {},
    el("h2", {}, title),
    el("div", { className: "shell" }, el("code", {}, command), action),
  );
}

export function welcome() {
  return el(
    "section",
    { className: "welcome" },
    el("h1", {}, "No profiles yet"),
    el("p", { className: "muted" }, "Two commands take you from a program to its flame graph."),
    el(
      "ol",
      {},
      step("Record your program", "perf record --call-graph dwarf -- ./your-program"),
      step("Send the recording here", `curl -T perf.data ${location.origin}/`),
    ),
    el(
      "div",
      { className: "drop-hint" },
      el("p", { className: "muted" }, "Have a profile already? Drop it anywhere on this page."),
      button("Choose a file", pickFiles, "primary"),
    ),
  );
}

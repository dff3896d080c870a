// In the edit dialog: a value that someone else has changed too, and the choice between the two.

import { button, el } from "../ui/dom.js";
import { ignoreRepeats } from "../ui/repeats.js";

/** @import { Conflict } from "../lib/edits.js" */

/**
 * It takes the focus itself, so that the Enter that saved cannot also choose.
 * @param {Conflict} conflict
 * @param {(conflict: Conflict, useTheirs: boolean) => void} onChosen Called once it has left the page.
 */
export function conflictChoice(conflict, onChosen) {
  const { theirs } = conflict;
  const what = conflict.field === "labels" ? `the label ${conflict.key}` : `the ${conflict.field}`;
  const deed = theirs
    ? `changed ${what} to:`
    : `${theirs === null ? "removed" : "emptied"} ${what}.`;
  /** @param {boolean} useTheirs */
  const choose = (useTheirs) => () => (element.remove(), onChosen(conflict, useTheirs));
  const element = el(
    "section",
    { className: "conflict", tabIndex: -1 },
    el("p", {}, `Not saved: someone else has ${deed}`),
    theirs && el("blockquote", {}, theirs),
    el(
      "div",
      { className: "actions" },
      button("Use theirs", choose(true)),
      button("Keep mine", choose(false)),
    ),
  );
  ignoreRepeats(element);
  return element;
}

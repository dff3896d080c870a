// The dialog that edits a profile's name, labels and note, pins it or deletes it.

import { formatLabels, labelChanges } from "../lib/label-text.js";
import { send } from "../ui/api.js";
import { button, el, fill } from "../ui/dom.js";
import { explain, toast } from "../ui/notices.js";
import { navigate } from "../ui/router.js";

/** @import { Profile } from "../lib/types.js" */

/** @param {string} title @param {HTMLElement} control @param {string} [hint] */
function field(title, control, hint) {
  const heading = el("span", {}, title, hint && el("span", { className: "muted" }, ` ${hint}`));
  return el("label", { className: "labelled" }, heading, control);
}

/** @param {Profile} profile @param {(edited: Profile) => void} onSaved */
export function editProfile(profile, onSaved) {
  const path = `/profiles/${profile.id}`;
  const name = el("input", { className: "field", value: profile.name, required: true });
  const labels = el("textarea", {
    className: "field",
    rows: 5,
    spellcheck: false,
    value: formatLabels(profile.labels),
  });
  const note = el("textarea", { className: "field", rows: 4, value: profile.note });
  const pinned = el("input", { type: "checkbox", checked: profile.pinned });
  const failure = el("p", { className: "failure", role: "alert" });

  /** A failure leaves the dialog open, with what was typed. @param {() => Promise<void>} action */
  const attempt = (action) => action().catch((error) => fill(failure, explain(error)));

  async function save() {
    const edited = await send("PATCH", path, {
      name: name.value,
      note: note.value,
      pinned: pinned.checked,
      labels: labelChanges(profile.labels, labels.value),
    });
    dialog.close();
    onSaved(edited);
  }

  async function remove() {
    if (!deleter.classList.contains("danger")) {
      deleter.classList.replace("quiet", "danger");
      return fill(deleter, "Delete for good");
    }
    await send("DELETE", path);
    dialog.close();
    navigate("/", { replace: true });
    toast("Profile deleted");
  }

  const deleter = button("Delete…", () => attempt(remove), "quiet");
  const form = el(
    "form",
    {},
    el("h2", {}, "Edit the profile"),
    field("Name", name),
    field("Labels", labels, "one key=value a line"),
    field("Note", note),
    el("label", { className: "toggle" }, pinned, "Pinned"),
    failure,
    el(
      "footer",
      { className: "actions" },
      deleter,
      button("Cancel", () => dialog.close()),
      el("button", { className: "button primary" }, "Save"),
    ),
  );
  form.onsubmit = (event) => (event.preventDefault(), attempt(save));
  const dialog = el(
    "dialog",
    { className: "sheet", ariaLabel: "Edit the profile", onclose: () => dialog.remove() },
    form,
  );
  addEventListener("popstate", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
}

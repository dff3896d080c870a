// The account display, and the sign-in form that exchanges a token for a cookie. The server's owner
// never loads this.

import { covers, session } from "../lib/session.js";
import { get, send, SIGNED_IN, UNAUTHORIZED } from "./api.js";
import { button, byId, el, fill } from "./dom.js";
import { openModal } from "./modal.js";
import { explain, notice, toast } from "./notices.js";

/** @import { Session } from "../lib/session.js" */

const account = el("div", { className: "account" });

/** @param {Session} latest */
function showAccount(latest) {
  const { name, role } = Object.assign(session, latest);
  document.documentElement.dataset.role = role; // the style sheets hide what it may not do
  const signOut = () =>
    send("DELETE", "/session").then(
      () => location.reload(),
      (error) => toast(error.message),
    );
  if (name)
    fill(
      account,
      el("span", { className: "clip", title: `This token may ${role}` }, name),
      button("Sign out", signOut, "quiet"),
    );
  else fill(account, covers(role, "read") && button("Sign in", openDialog, "quiet"));
}

function tokenHelp() {
  const command = el("code", {}, "stackyard token add");
  const words =
    session.mode === "team"
      ? [
          "An admin of this server makes tokens with ",
          command,
          ". The first admin’s is the file ",
          el("code", {}, "admin-token"),
          " in its data folder.",
        ]
      : ["This is another user’s personal server. They can make you a token with ", command, "."];
  return el("p", { className: "muted" }, ...words);
}

/** @param {() => void} onSignedIn @param {...Node} actions */
function signInForm(onSignedIn, ...actions) {
  const token = el("input", {
    className: "field",
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const failure = el("p", { className: "failure", role: "alert" });
  const form = el(
    "form",
    { className: "sign-in" },
    el("h1", {}, "Sign in"),
    tokenHelp(),
    el("label", { className: "labelled" }, "Token", token),
    failure,
    el(
      "div",
      { className: "actions" },
      el("button", { className: "button primary" }, "Sign in"),
      ...actions,
    ),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      // A header holds only bytes.
      const bytes = String.fromCharCode(...new TextEncoder().encode(token.value.trim()));
      showAccount(await send("POST", "/session", undefined, { Authorization: `Bearer ${bytes}` }));
      onSignedIn();
      dispatchEvent(new Event(SIGNED_IN));
    } catch (error) {
      fill(failure, explain(error));
      token.select();
    }
  };
  return form;
}

/** Opens the form in a dialog, so that the page keeps its state. */
function openDialog() {
  if (document.querySelector(".sign-in")) return;
  const close = () => dialog.close();
  const dialog = openModal("Sign in", signInForm(close, button("Cancel", close)));
}

/**
 * Resolves once the user may read. The URL is unchanged, so a shared link opens after signing in.
 */
export async function requireSession() {
  byId("help").after(account);
  /** @type {Session} */
  const first = await get("/session").catch((error) => {
    const retry = button("Try again", () => location.reload());
    fill(byId("screen"), notice("Could not reach the archive", explain(error), retry));
    return new Promise(() => {});
  });
  showAccount(first);
  if (!covers(session.role, "read"))
    await new Promise((resolve) => {
      document.title = "Sign in · stackyard";
      fill(
        byId("screen"),
        signInForm(() => resolve(undefined)),
      );
      byId("screen").querySelector("input")?.focus();
    });
  addEventListener(UNAUTHORIZED, openDialog);
}

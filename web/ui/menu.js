// A function's context menu. It restores the focus when it closes.

import { functionName } from "./controls.js";
import { el } from "./dom.js";
import { copy } from "./notices.js";

/** @typedef {{label: string, hint?: string, href: string}} MenuLink */
/** @typedef {{x: number, y: number}} Position In viewport coordinates. */

const MARGIN = 8;
const NAME_LENGTH = 36;

/** @param {string} name @param {MenuLink[]} links @param {Position} at */
export function openMenu(name, links, { x, y }) {
  const entries = [
    ...links.map(({ label, hint, href }) =>
      el("a", { role: "menuitem", href }, label, hint && el("span", { className: "muted" }, hint)),
    ),
    el(
      "button",
      { role: "menuitem", type: "button", onclick: () => copy(name, "Name") },
      "Copy name",
    ),
  ];
  const close = () => menu.close();
  const menu = el(
    "dialog",
    { className: "menu", onclick: close },
    el("header", { className: "clip" }, functionName(name, NAME_LENGTH)),
    el("div", { role: "menu" }, ...entries),
  );
  menu.oncontextmenu = (event) => event.preventDefault();
  menu.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const at = entries.findIndex((entry) => entry === document.activeElement);
    entries.at((at + step) % entries.length)?.focus();
  };
  addEventListener("popstate", close);
  menu.onclose = () => {
    removeEventListener("popstate", close);
    menu.remove();
  };
  document.body.append(menu);
  menu.showModal();
  menu.style.left = `${Math.max(MARGIN, Math.min(x, innerWidth - menu.offsetWidth - MARGIN))}px`;
  menu.style.top = `${Math.max(MARGIN, Math.min(y, innerHeight - menu.offsetHeight - MARGIN))}px`;
}

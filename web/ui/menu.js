// A menu that opens at a point, and gives the focus back when it closes.

import { el } from "./dom.js";

/** @typedef {{label: string, hint?: string} & ({href: string} | {run: () => void})} MenuItem */

const MARGIN = 8;

/** @param {Node} heading @param {MenuItem[]} items @param {{x: number, y: number}} at In the window. */
export function openMenu(heading, items, { x, y }) {
  const entries = items.map((item) => {
    const parts = [item.label, item.hint && el("span", { className: "muted" }, item.hint)];
    return "href" in item
      ? el("a", { role: "menuitem", href: item.href }, ...parts)
      : el("button", { role: "menuitem", type: "button", onclick: item.run }, ...parts);
  });
  const close = () => menu.close();
  const menu = el(
    "dialog",
    { className: "menu", onclick: close },
    el("header", { className: "clip" }, heading),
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

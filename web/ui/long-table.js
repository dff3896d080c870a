// A sortable table that scrolls by itself and builds only the rows near its view.

import { nextSort, rowWindow, sortRows } from "../lib/sorting.js";
import { el, fill } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name Its class, and its name in a sort.
 * @property {string} heading
 * @property {boolean} [number] Aligns it right.
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => string | null | undefined} [title] What the cell may have to cut short.
 * @property {(row: Row) => number | string} [value] Makes it sortable.
 */
/**
 * @template Row
 * @typedef {object} Contents
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows Pass the same array while it has not changed, so it is not sorted again.
 * @property {string} [sort] A column's name, with a leading "-" to reverse it.
 * @property {(row: Row) => boolean} [isOpen]
 */

/** As in table.css. */
const ROW_HEIGHT = 28;

/**
 * @template Row
 * @param {string} label
 * @param {{onSort?: (sort: string) => void, onOpen?: (row: Row) => void}} handlers
 * @param {AbortSignal} signal
 */
export function createLongTable(label, { onSort, onOpen }, signal) {
  const head = el("tr");
  const body = el("tbody");
  const table = el("table", { className: "table", ariaLabel: label }, el("thead", {}, head), body);
  const element = el("div", { className: "long-table", tabIndex: 0 }, table);
  /** @type {Contents<Row>} */
  let contents = { columns: [], rows: [] };
  /** @type {Row[]} */
  let rows = [];
  /** The row that the keys are on. */
  let current = -1;
  let built = "";

  /** @param {Column<Row>} column */
  const classOf = ({ name, number }) => (number ? `${name} number` : name);

  /** @param {Column<Row>} column */
  function heading(column) {
    const { sort = "" } = contents;
    const cell = el("th", { className: classOf(column), scope: "col" }, column.heading);
    if (!column.value || !onSort) return cell;
    const onclick = () => onSort(nextSort(sort, column.name));
    fill(cell, el("button", { type: "button", name: column.name, onclick }, column.heading));
    if (sort.replace(/^-/, "") === column.name)
      cell.ariaSort = Boolean(column.number) === sort.startsWith("-") ? "ascending" : "descending";
    return cell;
  }

  /** @param {number} index */
  function buildRow(index) {
    const row = rows[index];
    const cells = contents.columns.map((column) =>
      el("td", { className: classOf(column), title: column.title?.(row) ?? "" }, column.cell(row)),
    );
    const line = el("tr", { ariaRowIndex: String(index + 2) }, ...cells);
    line.classList.toggle("current", index === current);
    line.classList.toggle("open", Boolean(contents.isOpen?.(row)));
    line.onclick = ({ target }) => {
      const onControl = target instanceof Element && target.closest("a, button, input, label");
      if (onControl || getSelection()?.type === "Range") return;
      current = index;
      onOpen?.(row);
    };
    return line;
  }

  /** @param {number} count */
  function spacer(count) {
    const line = el("tr", { className: "spacer", ariaHidden: "true" });
    line.style.height = `${count * ROW_HEIGHT}px`;
    return count > 0 && line;
  }

  function draw(changed = false) {
    const { first, end } = rowWindow(
      rows.length,
      element.scrollTop / ROW_HEIGHT,
      innerHeight / ROW_HEIGHT,
    );
    if (!changed && built === `${first} ${end}`) return;
    built = `${first} ${end}`;
    const lines = Array.from({ length: end - first }, (_, i) => buildRow(first + i));
    fill(body, spacer(first), ...lines, spacer(rows.length - end));
  }

  /** @param {number} index */
  function moveTo(index) {
    current = Math.max(0, Math.min(index, rows.length - 1));
    const top = current * ROW_HEIGHT;
    const lowest = top + 2 * ROW_HEIGHT - element.clientHeight; // the heading covers a row
    element.scrollTop = Math.max(lowest, Math.min(element.scrollTop, top));
    element.focus();
    draw(true);
  }

  element.classList.toggle("openable", Boolean(onOpen));
  element.onscroll = () => draw();
  // Also when it comes back to the page, which resets its scrolling without an event.
  const observer = new ResizeObserver(() => draw());
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());

  return {
    element,
    /** @param {Contents<Row>} next */
    show(next) {
      const reordered = next.rows !== contents.rows || next.sort !== contents.sort;
      const focused = head.querySelector(":focus")?.getAttribute("name");
      contents = next;
      if (reordered) {
        const { columns, sort = "" } = next;
        const valueOf = columns.find(({ name }) => name === sort.replace(/^-/, ""))?.value;
        rows = valueOf ? sortRows(next.rows, valueOf, sort.startsWith("-")) : next.rows;
        current = -1;
        element.scrollTop = 0;
      }
      table.ariaRowCount = String(rows.length + 1);
      fill(head, ...next.columns.map(heading));
      [...head.querySelectorAll("button")].find(({ name }) => name === focused)?.focus();
      draw(true);
    },
    /** @param {string} key */
    onKey(key) {
      const page = Math.floor(element.clientHeight / ROW_HEIGHT) - 1;
      /** @type {Record<string, number>} */
      const moves = {
        ArrowUp: -1,
        ArrowDown: 1,
        PageUp: -page,
        PageDown: page,
        Home: -Infinity,
        End: Infinity,
      };
      if (!element.isConnected) return false;
      if (key in moves) moveTo(current + moves[key]);
      else if (key === "Enter" && rows[current] && onOpen) onOpen(rows[current]);
      else return false;
      return true;
    },
  };
}

// A sortable, virtualized table: only the rows near the viewport are in the DOM.

import { el, fill } from "./dom.js";
import { createTallScroll } from "./tall-scroll.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name The cells' CSS class, and the sort key.
 * @property {string | HTMLElement} heading
 * @property {string} [hint] The heading's tooltip.
 * @property {boolean} [number] Aligns it right.
 * @property {(row: Row, width: number) => Child} cell `width` is the column's, in pixels.
 * @property {(row: Row) => string | null | undefined} [title] The cell's tooltip.
 * @property {(row: Row) => number | string} [value] Makes it sortable.
 */
/**
 * @template Row
 * @typedef {object} Contents
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows Pass the same array while it has not changed, so it is not sorted again.
 * @property {string} [sort] A column's name, with a leading "-" to reverse it.
 * @property {(row: Row) => boolean} [isOpen]
 * @property {{subject: string, keyOf: (row: Row) => string}} [identity] New rows of the same
 *   `subject`, in the same sort, keep the scroll position and the current row.
 */

/**
 * @template Row
 * @typedef {object} Handlers
 * @property {(sort: string) => void} [onSort]
 * @property {(row: Row) => void} [onOpen] On a click, or Enter.
 * @property {(row: Row, at: {x: number, y: number}) => void} [onMenu] On a right-click, or `m`.
 * @property {(row: Row) => void} [onCurrent] When it becomes the current row.
 * @property {(row: Row, element: HTMLElement) => void} [onBuild] Adds to a row's new element.
 * @property {(rows: Row[]) => void} [onDraw] Gets the rows that are in view.
 * @property {number} [rowHeight] In pixels, if a style sheet changes it.
 */

/** Must match table.css. The heading has this height too. */
const ROW_HEIGHT = 28;

/**
 * Sorts numbers descending and text ascending, unless `reversed`. The sort is stable.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | string} valueOf
 * @param {boolean} reversed
 */
export function sortRows(rows, valueOf, reversed) {
  const keyed = rows.map((row) => ({ row, value: valueOf(row) }));
  const sign = (typeof keyed[0]?.value === "number") === reversed ? 1 : -1;
  keyed.sort((a, b) => sign * (Number(a.value > b.value) - Number(a.value < b.value)));
  return keyed.map(({ row }) => row);
}

/**
 * Returns the sort order after a click on a column's heading.
 * @param {string} sort @param {string} column
 */
export function nextSort(sort, column) {
  return sort === column ? `-${column}` : column;
}

/**
 * Returns the range of rows to render: the visible ones and a few on each side, in multiples of
 * four.
 * @param {number} count @param {number} firstInView @param {number} inView
 */
export function rowWindow(count, firstInView, inView) {
  const step = 4;
  const first = Math.max(0, (Math.floor(Math.min(firstInView, count) / step) - 1) * step);
  return { first, end: Math.min(count, first + Math.ceil(inView) + 3 * step) };
}

/**
 * @template Row
 * @param {string} label
 * @param {Handlers<Row>} handlers
 * @param {AbortSignal} signal
 */
export function createLongTable(label, handlers, signal) {
  const { onSort, onOpen, onMenu, onCurrent, onBuild, onDraw, rowHeight = ROW_HEIGHT } = handlers;
  const head = el("tr", { role: "row" });
  const body = el("tbody");
  const table = el("table", { className: "table", role: "none" }, el("thead", {}, head), body);
  // Rows are removed as they scroll away, so the container holds the focus and names the current
  // row to screen readers.
  const element = el(
    "div",
    { className: "long-table", role: "grid", ariaLabel: label, tabIndex: 0 },
    table,
  );
  const scroll = createTallScroll(element);
  /** @type {Contents<Row>} */
  let contents = { columns: [], rows: [] };
  /** @type {Row[]} */
  let rows = [];
  /** The index of the row selected by keyboard. */
  let current = -1;
  /** The rendered rows, by index. @type {Map<number, HTMLElement>} */
  let rowElements = new Map();
  const [above, below] = [0, 1].map(() => el("tr", { ariaHidden: "true" }));
  /** @type {number[]} */
  let widths = [];

  /** @param {Column<Row>} column */
  const classOf = ({ name, number }) => (number ? `${name} number` : name);

  /** @param {Column<Row>} column */
  function heading(column) {
    const { sort = "" } = contents;
    const cell = el("th", { className: classOf(column), role: "columnheader" }, column.heading);
    if (column.hint) cell.title = column.hint;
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
    const cells = contents.columns.map((column, i) =>
      el(
        "td",
        { className: classOf(column), role: "gridcell", title: column.title?.(row) ?? "" },
        column.cell(row, widths[i]),
      ),
    );
    const rowElement = el("tr", { role: "row", ariaRowIndex: String(index + 2) }, ...cells);
    rowElement.classList.toggle("current", index === current);
    rowElement.classList.toggle("open", Boolean(contents.isOpen?.(row)));
    rowElement.onclick = ({ target }) => {
      const onControl = target instanceof Element && target.closest("a, button, input, label");
      if (onControl || getSelection()?.type === "Range") return;
      setCurrent(index);
      onOpen?.(row);
    };
    rowElement.oncontextmenu = (event) => {
      if (!onMenu) return;
      event.preventDefault();
      setCurrent(index);
      onMenu(row, { x: event.clientX, y: event.clientY });
    };
    onBuild?.(row, rowElement);
    return rowElement;
  }

  function draw(changed = false) {
    if (changed) {
      widths = [...head.cells].map((cell) => cell.clientWidth);
      rowElements = new Map();
    }
    const height = scroll.fit(rows.length * rowHeight);
    const { top } = scroll;
    const { scrollTop, clientHeight } = element;
    const { first, end } = rowWindow(rows.length, top / rowHeight, clientHeight / rowHeight);
    // Rows that stay are not touched, so they are neither styled nor laid out again.
    for (const [index, rowElement] of rowElements)
      if (index < first || index >= end) (rowElement.remove(), rowElements.delete(index));
    if (!rowElements.size) fill(body, above, below);
    for (let index = first; index < end; index++) {
      if (rowElements.has(index)) continue;
      const rowElement = buildRow(index);
      (rowElements.get(index - 1) ?? above).after(rowElement);
      rowElements.set(index, rowElement);
    }
    const placeOf = (/** @type {number} */ index) => Math.max(0, index * rowHeight - top + scrollTop);
    above.style.height = `${placeOf(first)}px`;
    below.style.height = `${Math.max(0, height - placeOf(end))}px`;
    element.ariaActiveDescendantElement = rowElements.get(current) ?? null;
    onDraw?.(rows.slice(top / rowHeight, Math.ceil((top + clientHeight) / rowHeight)));
  }

  /** @param {number} index */
  function setCurrent(index) {
    rowElements.get(current)?.classList.remove("current");
    current = index;
    rowElements.get(current)?.classList.add("current");
    element.ariaActiveDescendantElement = rowElements.get(current) ?? null;
    if (rows[current]) onCurrent?.(rows[current]);
  }

  /** @param {number} index */
  function moveTo(index) {
    setCurrent(Math.max(0, Math.min(index, rows.length - 1)));
    const top = current * rowHeight;
    const lowest = top + rowHeight + ROW_HEIGHT - element.clientHeight; // the heading covers a row
    scroll.top = Math.min(top, Math.max(lowest, scroll.top));
    draw();
  }

  function openMenuOfCurrent() {
    moveTo(current);
    const rowElement = body.querySelector(".current") ?? body;
    const { left, bottom } = (
      rowElement.querySelector(".name") ?? rowElement
    ).getBoundingClientRect();
    onMenu?.(rows[current], { x: left, y: bottom });
  }

  element.classList.toggle("openable", Boolean(onOpen));
  element.onscroll = () => draw();
  // This also fires when the table is reattached, which resets its scroll position without a scroll
  // event.
  const observer = new ResizeObserver(() =>
    draw([...head.cells].some((cell, i) => cell.clientWidth !== widths[i])),
  );
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());

  return {
    element,
    /** The row that the keys have reached. @returns {Row | undefined} */
    current: () => rows[current],
    /** @param {Contents<Row>} next */
    show(next) {
      const reordered = next.rows !== contents.rows || next.sort !== contents.sort;
      const focused = head.querySelector(":focus")?.getAttribute("name");
      const { identity } = next;
      const stays =
        identity && identity.subject === contents.identity?.subject && next.sort === contents.sort;
      const currentKey = stays && rows[current] && identity.keyOf(rows[current]);
      contents = next;
      if (reordered) {
        const { columns, sort = "" } = next;
        const valueOf = columns.find(({ name }) => name === sort.replace(/^-/, ""))?.value;
        rows = valueOf ? sortRows(next.rows, valueOf, sort.startsWith("-")) : next.rows;
        current = stays ? rows.findIndex((row) => identity.keyOf(row) === currentKey) : -1;
        if (!stays) scroll.top = 0;
      }
      element.ariaRowCount = String(rows.length + 1);
      fill(head, ...next.columns.map(heading));
      [...head.querySelectorAll("button")]
        .find(({ name }) => name === focused)
        ?.focus({ preventScroll: true });
      draw(true);
    },
    /**
     * Selects the first matching row, and scrolls it into view.
     * @param {(row: Row) => boolean} isWanted
     */
    reveal(isWanted) {
      const index = rows[current] && isWanted(rows[current]) ? current : rows.findIndex(isWanted);
      if (index < 0) return;
      const offset = index * rowHeight - scroll.top;
      // Centre a row that is out of view.
      if (offset < -rowHeight || offset > element.clientHeight)
        scroll.top = (index + 1) * rowHeight - element.clientHeight / 2;
      moveTo(index);
    },
    /** @param {string} key */
    onKey(key) {
      const page = Math.floor(element.clientHeight / rowHeight) - 1;
      /** @type {Record<string, number>} */
      const moves = {
        ArrowUp: -1,
        ArrowDown: 1,
        PageUp: -page,
        PageDown: page,
        Home: -Infinity,
        End: Infinity,
      };
      if (!element.isConnected || !rows.length) return false;
      if (key in moves) {
        moveTo(current + moves[key]);
        element.focus();
      } else if (key === "Enter" && rows[current] && onOpen) onOpen(rows[current]);
      else if (key === "m" && onMenu) openMenuOfCurrent();
      else return false;
      return true;
    },
  };
}

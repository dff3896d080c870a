// Lists that are taller than a browser lets an element be.
import assert from "node:assert/strict";

import { scriptOf } from "../support/charts.js";
import { becomes, openDashboard, sees } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

/** Runs in the page. Covers it with a table of so many rows, which as a profile would be slow to make. */
async function showTable(count) {
  const { createLongTable } = await import("/assets/ui/long-table.js");
  const table = createLongTable("Numbers", {}, new AbortController().signal);
  document.body.replaceChildren(table.element);
  table.show({ columns: [{ name: "name", heading: "Number", cell: String }], rows: Array.from({ length: count }, (_, i) => i) });
  window.table = table;
}

/** Runs in the page. Returns the numbers of the first and the last row that are drawn in the view. */
function rowsInView() {
  const [head, view] = ["th", ".long-table"].map((selector) => document.querySelector(selector).getBoundingClientRect());
  return [head.bottom + 2, view.bottom - 2].map((y) => Number(document.elementFromPoint(50, y)?.closest("td")?.textContent));
}

mainPath("of two million rows any can be reached, by the keys and by the scroll bar", async (t) => {
  const { page } = await openDashboard(t, { viewport: { width: 600, height: 28 * 21 } }); // a heading and 20 rows
  await page.goto("/symbols");
  await page.evaluate(showTable, 2e6);
  const shows = (first) => becomes(() => page.evaluate(rowsInView), [first, first + 19]);
  const key = (key) => page.evaluate((key) => window.table.onKey(key), key);
  const scrollTo = (part) => page.locator(".long-table").evaluate((table, part) => (table.scrollTop = part * table.scrollHeight), part);

  await shows(0);
  await key("End");
  await shows(2e6 - 20);
  await page.evaluate(() => window.table.reveal((row) => row === 1_234_567));
  await sees(page, "tr.current", "1234567");
  await key("PageDown");
  await shows(1_234_568);
  await key("ArrowDown");
  await shows(1_234_569);

  await scrollTo(0.5);
  await becomes(async () => (await page.evaluate(rowsInView)).map((row) => Math.round(row / 100)), [10_000, 10_000]);
  await scrollTo(1);
  await shows(2e6 - 20);
  await scrollTo(0);
  await shows(0);
});

/** Runs in the page. Edits the flame chart's replies to have a copy of the one thread at each of `count` ranks. */
function copyThread(count) {
  const { fetch } = window;
  window.fetch = async (path, options) => {
    const url = new URL(path, location.href);
    if (!url.pathname.endsWith("/flamechart")) return fetch(path, options);
    const [offset, length] = ["offset", "lanes"].map((key) => Number(url.searchParams.get(key)));
    url.searchParams.set("offset", 0);
    const reply = await (await fetch(url, options)).json();
    const lanes = Array.from({ length: Math.min(length, count - offset) }, (_, i) => ({ ...reply.lanes[0], tid: offset + i + 1 }));
    return Response.json({ ...reply, lanes, thread_count: count });
  };
}

test("a flame chart of 400,000 threads scrolls to its last", async (t) => {
  const { server, page } = await openDashboard(t);
  const { url } = await server.upload(scriptOf([1e9, 2e9].map((time) => ({ time, weight: 1e6, stack: "main;work" }))));
  await page.addInitScript(copyThread, 400_000);
  await page.goto(`${url}?tab=chart&lane=350000`);
  await becomes(async () => (await page.locator(".lane-name strong").allInnerTexts())[0], "app 350001");
  await page.locator(".chart-scroller").evaluate((scroller) => (scroller.scrollTop = scroller.scrollHeight));
  await sees(page, ".lane-name", "app 400000");
  assert.ok((await page.locator(".lane-name").count()) < 20);
});

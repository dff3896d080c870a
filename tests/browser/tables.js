// What the tests of the table tabs share.
import { isDeepStrictEqual } from "node:util";

import { until } from "../support/process.js";
import { openDashboard } from "./browser.js";

export const MARKUP = "<img src=x onerror=alert(1)>";

/** Uploads `input`, and opens its page with this query. */
export async function openTab(t, input, query, options) {
  const { server, page } = await openDashboard(t, options);
  const profile = await server.upload(input);
  await page.goto(`${profile.url}?${query}`);
  return { server, page, profile };
}

/** Waits until a column of the table shows these texts, with one space between a cell's parts. */
export async function showsColumn(page, table, column, expected) {
  const cells = page.getByLabel(table, { exact: true }).locator(`td.${column}`);
  let texts;
  await until(`${column} to be ${expected}`, async () => {
    texts = (await cells.allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
    return isDeepStrictEqual(texts, expected);
  }).catch((error) => Promise.reject(new Error(`${error.message}; it is ${JSON.stringify(texts)}`)));
}

/** Drags a file in from the window's edge, and lets it go on whatever is on top at `target`. */
export async function dropFile(target, name, bytes) {
  await target.scrollIntoViewIfNeeded();
  await target.evaluate((element, [name, base64]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
    const { x, y, width, height } = element.getBoundingClientRect();
    const fire = (type, ...at) =>
      document.elementFromPoint(...at).dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
    fire("dragover", 1, 1);
    for (const type of ["dragover", "drop"]) fire(type, x + width / 2, y + height / 2);
  }, [name, Buffer.from(bytes).toString("base64")]);
}

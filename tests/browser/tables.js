// What the tests of the table tabs share.
import { becomes, openDashboard } from "./browser.js";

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
  await becomes(async () => (await cells.allInnerTexts()).map((text) => text.replace(/\s+/g, " ")), expected);
}

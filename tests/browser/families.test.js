// A function that compilers split or rename is one function on every screen.
import assert from "node:assert/strict";
import { test } from "node:test";

import { openDashboard, sees } from "./browser.js";
import { openTab, showsColumn } from "./tables.js";

async function openTwoBuilds(t) {
  const { server, page } = await openDashboard(t);
  await server.upload("main;parse.isra.0 3\n", { build: "old" });
  await server.upload("main;parse.constprop.0 5\n", { build: "new" });
  return page;
}

test("a comparison's row leads to the history of all its recorded names", async (t) => {
  const page = await openTwoBuilds(t);
  await page.goto("/compare?base.match=build%3Dold&match=build%3Dnew");
  await page.getByRole("link", { name: "parse", exact: true }).click();
  await showsColumn(page, "Profiles", "total", ["5 samples", "3 samples"]);
});

test("a search for a recorded name finds its family, and says why", async (t) => {
  const page = await openTwoBuilds(t);
  await page.goto("/history?q=isra");
  await showsColumn(page, "Functions", "function", ["parse recorded as parse.isra.0 and 1 more"]);
});

test("a function's panel names the variants that its figures include", async (t) => {
  const { page } = await openTab(t, "main;parse 4\nmain;parse.isra.0 1\nmain;parse.cold 2\n", "tab=functions&function=parse");
  await sees(page, ".figures", "7 samples");
  assert.equal(await page.textContent(".variants"), "Includes parse.cold, parse.isra.0");
  await page.getByLabel("Callers").getByRole("link").click();
  await sees(page, ".function-panel h2", "main");
  assert.equal(await page.locator(".variants").count(), 0);
});

test("the history of one recorded name links to its family's", async (t) => {
  const page = await openTwoBuilds(t);
  await page.goto("/history?name=parse.isra.0");
  await showsColumn(page, "Profiles", "total", ["absent", "3 samples"]);
  const link = page.getByRole("link", { name: "Show every variant of parse" });
  await link.click();
  await showsColumn(page, "Profiles", "total", ["5 samples", "3 samples"]);
  assert.equal(await link.count(), 0);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { pprofOf } from "../support/pprof-writer.js";
import { parseFolded } from "../support/server.js";
import { becomes, openDashboard, parameter, press, sees } from "./browser.js";
import { MARKUP, openTab, showsColumn } from "./tables.js";

const shop = (pay = 500) => pprofOf([
  ["main;pay", pay, { route: "/pay", "tenant id": "acme" }],
  ["main;home", 250, { route: "/home", "tenant id": MARKUP }],
  ["main;user", 100, { route: "~bob" }],
  ["main;gc", 150],
], { event: "samples", unit: "count" });
const shows = (page, column, expected) => showsColumn(page, "Functions", column, expected);
const field = (page) => page.getByRole("combobox", { name: "Filter by tag" });
const suggests = (page, expected) => becomes(() => page.locator(".tag-editor [role=option]:visible").allTextContents(), expected);

test("tags are suggested with their shares, and filter the tabs and the exports", async (t) => {
  const { server, page } = await openTab(t, shop(), "tab=functions");
  await field(page).click();
  await suggests(page, ["route=/pay50.0%", "route=/home25.0%", "route=~~bob10.0%", "tenant id=acme50.0%", `tenant id=${MARKUP}25.0%`]);
  await page.getByRole("option", { name: "onerror" }).click();
  await shows(page, "name", ["home", "main"]);
  await sees(page, ".filters .chip", "tag tenant id=<img");
  await page.getByRole("link", { name: "Remove the filter tag" }).click();

  await field(page).fill("tenant id != acme");
  await press(page, "Enter");
  await shows(page, "name", ["home", "gc", "user", "main"]);
  assert.deepEqual(await parameter(page, "tag"), ["tenant id!=acme"]);
  await page.getByRole("link", { name: "Details" }).click();
  const href = await page.getByRole("link", { name: "Folded stacks" }).getAttribute("href");
  assert.deepEqual(parseFolded((await server.request("GET", href)).text), { "main;home": 250, "main;user": 100, "main;gc": 150 });
});

test("Functions groups by a tag, and a row opens its functions", async (t) => {
  const { page } = await openTab(t, shop(), "tab=functions");
  await page.getByRole("button", { name: "Tag", exact: true }).click();
  await shows(page, "name", ["/pay", "/home", "No route", "~bob"]);
  await shows(page, "self", ["500 50.0%", "250 25.0%", "150 15.0%", "100 10.0%"]);
  assert.deepEqual(await parameter(page, "by"), ["tag:route"]);
  for (const [row, leaf] of [["~bob", "user"], ["No route", "gc"]]) {
    await page.locator("td.name", { hasText: row }).click();
    await shows(page, "name", [leaf, "main"]);
    await page.goBack();
  }
  await page.getByLabel("Tag", { exact: true }).selectOption("tenant id");
  await shows(page, "name", ["acme", "No tenant id", MARKUP]);
});

test("a profile without tags offers none", async (t) => {
  const { server, page } = await openDashboard(t);
  const { url } = await server.upload(pprofOf({ "main;work": 1 }));
  await Promise.all([page.waitForResponse(/\/tags\?/), page.goto(`${url}?tab=functions&by=tag:`)]);
  await shows(page, "name", ["work", "main"]);
  await page.locator(".tag-editor").waitFor({ state: "attached" });
  assert.deepEqual([await field(page).count(), await page.getByRole("button", { name: "Tag", exact: true }).count()], [0, 0]);
});

test("a tag filter goes to Compare, changes there, and comes back", async (t) => {
  const { server, page } = await openDashboard(t);
  for (const pay of [500, 501, 502]) await server.upload(shop(pay), { build: "old" });
  const ids = [];
  for (const pay of [900, 901, 902]) ids.push((await server.upload(shop(pay), { build: "new" })).id);
  await page.goto(`/merged?${ids.map((id) => `profile=${id}`).join("&")}&tag=route=/pay`);
  await page.getByRole("link", { name: "Compare…" }).click();
  await page.getByRole("combobox", { name: "Baseline labels" }).fill("build=old");
  await press(page, "Enter");
  await sees(page, ".options .chip", "tag=route=/pay");
  await sees(page, ".compare td", "pay");

  await field(page).fill("route=/h");
  await page.getByRole("option", { name: "/home" }).click();
  await sees(page, ".compare", "No function changed");
  assert.deepEqual(await parameter(page, "tag"), ["route=/home"]);
  await page.getByRole("group", { name: "Baseline" }).getByRole("link", { name: "3 runs" }).click();
  await sees(page, ".filters .chip", "tag route=/home");
});

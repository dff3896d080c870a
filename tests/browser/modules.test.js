import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";

import { PerfWriter } from "../support/perf-writer.js";
import { buildApp } from "../support/symbols.js";
import { chooseFiles, copied, dropFile, sees } from "./browser.js";
import { MARKUP, openTab, showsColumn } from "./tables.js";

const shows = (page, column, expected) => showsColumn(page, "Modules", column, expected);

async function openNameless(t, options) {
  const app = await buildApp();
  rmSync(app.path);
  const opened = await openTab(t, app.recording, "tab=modules", options);
  await shows(opened.page, "origin", ["None"]);
  return { ...opened, app };
}

test("a wrong binary is refused, and the right one makes names appear", async (t) => {
  const { page, app } = await openNameless(t, { refusals: [422] });
  const target = page.getByRole("button", { name: "Drop or choose binary" });
  await dropFile(target, "rebuilt", (await buildApp("changed")).full);
  await sees(page, ".modules .failure", `the recording has build-id ${app.buildId}`);

  await dropFile(target, "app", app.full);
  await shows(page, "origin", ["Attached file"]);
  assert.equal(await page.locator(".drop-target, .upload, .drop-overlay:visible").count(), 0);
  await page.keyboard.press("2");
  await showsColumn(page, "Functions", "name", ["work", "main"]);
});

test("a stripped binary, chosen by keyboard, leaves the debug file to ask for", async (t) => {
  const { page, app } = await openNameless(t);
  for (const [wanted, buffer] of [["binary", app.stripped], ["debug file", app.debug]]) {
    // The end of a refresh rebuilds the page, and would take the button from under the key.
    const target = page.locator("main:not(:has(.refreshing))").getByRole("button", { name: `Drop or choose ${wanted}` });
    await chooseFiles(page, () => target.press("Enter"), { app: buffer });
    if (wanted === "binary") await sees(page, ".transfer", "did not have all that is missing");
  }
  await shows(page, "origin", ["Attached file"]);
});

test("a module's command and build-id can be copied", async (t) => {
  const { server, page, app } = await openNameless(t);
  await page.getByRole("button", { name: "Copy the build-id" }).click();
  assert.equal(await copied(page, "Build-id"), app.buildId);
  await page.locator(".modules .shell").getByRole("button").click();
  assert.equal(await copied(page, "Command"), `curl -T ${app.path} ${server.url}/`);
});

test("hundreds of modules come in portions, and their paths stay text", async (t) => {
  const writer = new PerfWriter().comm(7, "app");
  for (let i = 0; i < 250; i++) {
    const address = 0x10000 * (i + 1);
    writer.mmap({ pid: 7, path: `/absent/${i}${MARKUP}`, address, size: 0x1000 }).sample({ pid: 7, user: [address] });
  }
  const { page } = await openTab(t, writer.file(), "tab=modules");
  await page.getByRole("button", { name: "Show 50 more" }).click();
  await shows(page, "share", Array(250).fill("0.4%"));
  await sees(page, "td.name", `249${MARKUP}`);
  assert.equal(await page.locator("main img").count(), 0);
});

test("a profile without modules says so", async (t) => {
  const { page } = await openTab(t, "main;work 3\n", "tab=modules");
  await sees(page, ".notice", "No modules");
});

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { graphIsDrawn, openDashboard, sees } from "./browser.js";

async function download(page, name) {
  const started = page.waitForEvent("download");
  await page.getByRole("link", { name }).click();
  return readFile(await (await started).path());
}

test("the event picker changes the graph and the export", async (t) => {
  const { server, page } = await openDashboard(t);
  const recording = recordingOf({
    "cpu-clock": { work: 3 },
    "page-faults": { touch: 2 },
    cycles: {},
  });
  await page.goto((await server.upload(recording)).url);
  await graphIsDrawn(page);
  assert.deepEqual(await page.locator("option").allTextContents(), [
    "cpu-clock · 3.00 µs, 3 samples",
    "page-faults · 2,000 events, 2 samples",
    "cycles · 0 samples",
  ]);
  await page.getByLabel("Event").selectOption("page-faults");
  await graphIsDrawn(page);
  await page.locator("canvas").hover({ position: { x: 50, y: 50 } });
  await sees(page, ".full-name", "touch");
  assert.equal(String(await download(page, "Folded stacks")), "app;touch 2000\n");
  assert.deepEqual(await download(page, "Original"), recording);
  await page.getByLabel("Event").selectOption("cycles");
  await sees(page, ".notice", "Nothing to draw");
});

test("missing symbols show in the archive, and on the profile with their fix", async (t) => {
  const { server, page } = await openDashboard(t);
  const writer = new PerfWriter().comm(7, "app");
  writer.mmap({
    pid: 7,
    path: "/gone/app",
    address: 0x1000,
    size: 0x1000,
    buildId: "ab".repeat(20),
  });
  const { warnings } = await server.upload(
    writer.sample({ pid: 7, user: [0x1100, 0x1200] }).file(),
  );
  await page.goto("/");
  await page.getByText("missing symbols").click();
  await graphIsDrawn(page);
  const health = await page.getByLabel("Health").textContent();
  assert.match(health, /100% of samples are in app \(abababab\)/);
  assert.ok(health.includes(warnings[0].fix), health);
  assert.deepEqual(await page.locator(".legend li").allTextContents(), ["app", "unnamed"]);
});

test("uploaded text is only ever text", async (t) => {
  const { server, page } = await openDashboard(t);
  const markup = "<img src=x onerror=alert(1)>";
  const recording = recordingOf({ [markup]: 1 }, { command: [markup] });
  await server.upload(recording, { _name: markup, note: markup });
  await page.goto("/");
  await page.getByRole("link", { name: markup }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  await page.getByRole("link", { name: markup }).click();
  await graphIsDrawn(page);
  await page.locator("canvas").hover({ position: { x: 50, y: 50 } });
  for (const place of ["h1", ".chip", ".facts", ".full-name"]) await sees(page, place, markup);
  assert.equal(await page.locator("main img").count(), 0);
});

test("a wrong link says what is wrong and offers a way on", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [400, 404, 422] });
  await page.goto("/p/nosuchid");
  await sees(page, ".notice", 'no profile with the id "nosuchid"');
  await page.getByRole("link", { name: "Go to the archive" }).click();
  await sees(page, "h1", "No profiles yet");

  const { url } = await server.upload(recordingOf({ work: 1 }));
  await page.goto(`${url}?event=nosuchevent`);
  await page.getByRole("link", { name: "Reset the view" }).click();
  await graphIsDrawn(page);
  assert.equal(page.url(), url);

  await page.goto(`${url}?zoom=00000000`);
  await sees(page, ".toast", "not in this view");
  assert.equal(page.url(), url);
});

test("nothing overflows a window 800 pixels wide", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 800, height: 600 } });
  const long = "long".repeat(60);
  const { url } = await server.upload(recordingOf({ [long]: 1 }, { command: [long] }), {
    _name: long,
    label: long,
  });
  for (const [link, ready] of [
    ["/", "tbody tr"],
    [url, "canvas[width]"],
  ]) {
    await page.goto(link);
    await page.locator(ready).waitFor();
    assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 800);
  }
});

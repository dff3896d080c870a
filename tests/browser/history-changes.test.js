// History's list of changes, and their marks on its charts.
import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { becomes, holdRequests, openDashboard, parameter, press, sees } from "./browser.js";

const DAY = 86400;
const FIRST_NIGHT = Date.parse("2026-01-01T03:00:00Z") / 1000;
const MARKUP = "<img src=x onerror=alert(1)>";

/** Twelve functions that vary a little from night to night, and those of `more`. */
function stacksOf(night, more) {
  const steady = Array.from({ length: 12 }, (_, i) => [`main;work_${i}`, 100 + ((night * 7 + i * 5) % 3)]);
  return { ...Object.fromEntries(steady), ...more };
}

/** `encode` doubles on night 10, and on night 16 `render` calls `copy` more. */
const twoSteps = (night) => ({
  "main;encode": night < 10 ? 200 : 400,
  "main;render;copy": night < 16 ? 100 : 160,
  "main;render;blend": night < 16 ? 100 : 160,
  "main;load;copy": 100,
});

async function openNights(t, count, more, options) {
  const { server, page } = await openDashboard(t, { timezoneId: "UTC", ...options });
  const ids = [];
  for (let night = 0; night < count; night++) {
    const about = { _time: FIRST_NIGHT + night * DAY, service: "api", commit: `c${night}` };
    ids.push((await server.upload(recordingOf(stacksOf(night, more(night)), { period: 1e6 }), about)).id);
  }
  return { server, page, ids };
}

const texts = (page, selector) => page.locator(selector).allTextContents();

test("History opens on the changes, and one leads to its chart and to the runs around it", async (t) => {
  const { page, ids } = await openNights(t, 24, twoSteps);
  await page.goto("/history");
  await sees(page, ".changes h2", "2 changes");
  assert.deepEqual(await texts(page, ".step h3"), ["commit c10", "commit c16"]);
  assert.deepEqual(await texts(page, ".finding:not(.under) .clip"), ["encode", "render with callees"]);
  assert.deepEqual((await texts(page, ".finding.under .clip")).sort(), ["blend", "copy"]);
  assert.deepEqual(await texts(page, ".step-mark .origin"), ["encode", "render"]);

  await page.locator(".finding", { hasText: "encode" }).click();
  await sees(page, ".change-summary", /encode got slower: \+\d+\.\d%.*commit c10 \(after c9\), in the run of 2026-01-11 03:00.*from 200 ms to 400 ms a run/);
  assert.deepEqual(await texts(page, ".step-mark text"), ["200 ms", "400 ms", "commit c10"]);
  const numbers = async (selector) => (await page.getAttribute(selector, "d")).match(/[\d.]+/g).map(Number);
  const [dots, [edge], [, before, , , after]] = await Promise.all([".dots", ".edge", ".levels"].map(numbers));
  const [[lastX, lastY], [firstX, firstY]] = [9, 10].map((night) => dots.slice(3 * night));
  assert.ok(lastX < edge && edge < firstX);
  assert.ok(Math.abs(before - lastY) < 0.1 && Math.abs(after - firstY) < 0.1);

  await page.getByRole("link", { name: "Compare before and after" }).click();
  await page.waitForURL(/\/compare/);
  const [base, candidate] = [await parameter(page, "base.profile"), await parameter(page, "profile")];
  assert.ok(base.includes(ids[9]) && base.every((id) => ids.indexOf(id) < 10));
  assert.ok(candidate.includes(ids[10]) && candidate.every((id) => ids.indexOf(id) >= 10));
  await page.locator(".overview").waitFor({ state: "detached" });
  await sees(page, "main", /encode got slower: \+\d/);
});

test("the keys go through the changes, each in the weight that it was found in, and a link keeps the choice", async (t) => {
  const { page, ids } = await openNights(t, 24, twoSteps);
  await page.goto("/history");
  await sees(page, ".changes h2", "2 changes");
  const weight = () => page.getByLabel("Weight").locator("[aria-pressed=true]").textContent();
  await press(page, "j");
  await sees(page, ".finding[aria-current=true]", "encode");
  assert.equal(await weight(), "Self");
  await press(page, "j");
  await sees(page, ".finding[aria-current=true]", "render");
  await page.reload();
  await sees(page, ".change-summary", /render and what it calls got slower.*from 200 ms to 320 ms/);
  assert.deepEqual([await weight(), await parameter(page, "step")], ["Total", [ids[16]]]);
  await press(page, "j");
  await sees(page, ".change-summary", "got slower under render");
  await press(page, "d");
  await page.waitForURL(/\/compare/);
});

test("a function's chart marks its own changes alone, and a time without the step has none", async (t) => {
  const { page } = await openNights(t, 24, twoSteps);
  await page.goto("/history?name=encode");
  await becomes(() => texts(page, ".step-mark .origin"), ["commit c10"]);
  await page.goto("/history?name=work_3");
  await sees(page, ".changes h2", "2 changes");
  assert.equal(await page.locator(".step-mark, .change-summary:visible").count(), 0);
  await page.goto(`/history?name=encode&from=${FIRST_NIGHT + 10 * DAY}&to=${FIRST_NIGHT + 15 * DAY}`);
  await page.locator(".changes h2").waitFor();
  assert.equal(await page.locator(".step-mark, .finding").count(), 0);
});

test("a slowdown of everything is a change of the total, with its levels on the total's chart", async (t) => {
  const { server, page } = await openDashboard(t);
  for (let night = 0; night < 20; night++)
    await server.upload(recordingOf(stacksOf(night, {}), { period: night < 10 ? 1e6 : 2e6 }), { _time: FIRST_NIGHT + night * DAY });
  await page.goto("/history");
  await page.locator(".finding", { hasText: "The total" }).click();
  await sees(page, ".change-summary", /The total got slower.*It came in the run of/);
  assert.deepEqual(await texts(page, ".step-mark text"), ["1.21 s", "2.42 s"]);
  assert.equal(await page.locator(".finding").count(), 1);
});

test("a spike is no change, and too few runs are not called unchanged", async (t) => {
  const { page } = await openNights(t, 20, (night) => ({ "main;encode": night === 9 ? 600 : 200 }));
  await page.goto("/history");
  await sees(page, ".changes h2", "No lasting changes");
  await page.goto(`/history?to=${FIRST_NIGHT + DAY}`);
  await sees(page, ".changes h2", "Too few runs");
});

test("a selection of several programs offers each, and scans none until one is chosen", async (t) => {
  const { server, page } = await openNights(t, 24, twoSteps);
  await server.upload(recordingOf({ "serve;route": 9 }), { service: "web" });
  await page.goto("/history");
  await becomes(() => texts(page, ".finding"), ["service=api24 runs", "service=web1 run"]);
  assert.equal(await page.locator(".step-mark").count(), 0);
  await page.getByRole("link", { name: "Scan them together" }).click();
  await sees(page, ".changes", "in 25 runs");
  await page.goBack();
  await page.locator(".finding", { hasText: "service=api" }).click();
  await sees(page, ".changes h2", "2 changes");
});

test("programs that record different events are offered too", async (t) => {
  const { server, page } = await openNights(t, 3, twoSteps);
  await server.upload("serve;route 9\n", { service: "web" });
  await page.goto("/history");
  await becomes(async () => (await texts(page, ".finding")).sort(), ["service=api", "service=web"]);
  await sees(page, ".trend", "3 profiles; 1 other lacks this event");
});

test("the chart works while the changes load or fail, and they can be tried again", async (t) => {
  const { page } = await openNights(t, 24, twoSteps, { refusals: [503] });
  const pattern = "**/api/v1/changes?*";
  await page.route(pattern, (route) => route.fulfill({ status: 503, json: { error: { message: "too busy" } } }), { times: 1 });
  await page.goto("/history");
  await sees(page, ".changes .notice", "Too busy");
  await sees(page, ".trend", "24 profiles");
  await page.getByRole("button", { name: "Try again" }).click();
  await sees(page, ".changes h2", "2 changes");
  // The levels of one measure must not stay on another's chart.
  const release = await holdRequests(page, pattern);
  await press(page, "%");
  await sees(page, ".trend-chart .value", "100%");
  assert.equal(await page.locator(".step-mark").count(), 0);
  release();
  await sees(page, ".finding", "larger");
});

test("a narrow window has it all without scrolling sideways, and markup stays text", async (t) => {
  const more = (night) => ({ [`main;${MARKUP}`]: night < 10 ? 200 : 400 });
  const { server, page } = await openDashboard(t, { viewport: { width: 400, height: 700 } });
  for (let night = 0; night < 20; night++) {
    const folded = Object.entries(stacksOf(night, more(night))).map((line) => `${line.join(" ")}\n`).join("");
    await server.upload(folded, { _time: FIRST_NIGHT + night * DAY, commit: night < 10 ? "old" : "<img src=x>" });
  }
  await page.goto("/history");
  await page.locator(".finding", { hasText: MARKUP }).click();
  await sees(page, ".change-summary", MARKUP);
  for (const place of [".step h3", ".step-mark .origin", "td.revision"]) await sees(page, place, "<img src=x>");
  assert.equal(await page.locator("main img").count(), 0);
  const [summary, list] = await Promise.all([".change-summary", ".changes"].map((part) => page.locator(part).boundingBox()));
  assert.ok(summary.y > 0 && summary.y + summary.height < 700 && summary.y < list.y);
  assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth), 0);
});

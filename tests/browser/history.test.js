import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { graphIsDrawn, openDashboard, parameter, press, sees } from "./browser.js";

const DAY = 86400;
const column = (page, name) => page.locator(`tbody td.${name}`).allTextContents();

/** Four nights of `api`, in the first of which there is no `encode`, and one of `web`. */
async function openNights(t, options) {
  const { server, page } = await openDashboard(t, options);
  const now = Math.floor(Date.now() / 1000);
  const nights = [
    [20, { main: 10 }],
    [10, { "main;encode;copy": 10, main: 30 }],
    [3, { "main;encode": 20, main: 20 }],
    [2, { "main;encode": 30, main: 10 }],
  ];
  const ids = [];
  for (const [i, [age, stacks]] of nights.entries()) {
    const about = { _name: `night-${i}`, _time: now - age * DAY, service: "api", commit: `c${i}` };
    ids.push((await server.upload(recordingOf(stacks, { period: 1e6 }), about)).id);
  }
  await server.upload(recordingOf({ "page-faults": { "main;encode_url": 1 } }), { service: "web" });
  return { server, page, ids };
}

async function openEncode(t) {
  const opened = await openNights(t);
  await opened.page.goto("/history?name=encode&match=service=api");
  await sees(opened.page, ".trend", "In 3 of 4 profiles");
  return opened;
}

/** In the window, oldest first. */
async function centres(page, kind) {
  const { x, y } = await page.locator(".trend-chart").boundingBox();
  const path = await page.getAttribute(`.trend-chart .${kind}`, "d");
  return [...path.matchAll(/M([\d.]+) ([\d.]+)/g)].map((at) => [x + +at[1], y + +at[2]]);
}

test("a frame's menu leads to its history, and two dots to their comparison", async (t) => {
  const { page, ids } = await openNights(t);
  await page.goto(`/p/${ids[3]}`);
  await graphIsDrawn(page);
  await page.locator("canvas").click({ button: "right", position: { x: 50, y: 70 } });
  await page.getByRole("menuitem", { name: "Show history" }).click();
  await sees(page, "h1", "History of encode");
  await sees(page, ".match-editor", "service=api");
  await sees(page, ".trend", "In 3 of 4 profiles");
  assert.deepEqual(await column(page, "total"), ["30.0 ms", "20.0 ms", "10.0 ms", "absent"]);

  const dots = await centres(page, "dots");
  await page.mouse.click(...dots[2]);
  await sees(page, ".tooltip", /75\.0%30\.0 ms.*night-3.*commit=c3/);
  await page.mouse.click(...dots[0]);
  await sees(page, ".tick-bar .baseline", "night-1");
  await page.getByRole("button", { name: "Compare" }).click();
  await page.waitForURL(/\/compare/);
  assert.deepEqual([await parameter(page, "base.profile"), await parameter(page, "profile")], [[ids[1]], [ids[3]]]);
  await page.goBack();
  await sees(page, ".tick-bar .candidate", "night-3");
});

test("the key m opens that menu too", async (t) => {
  const { page, ids } = await openNights(t);
  await page.goto(`/p/${ids[3]}`);
  await graphIsDrawn(page);
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "m");
  await page.getByRole("menuitem", { name: "Show history" }).press("Enter");
  await sees(page, "h1", "History of encode");
});

test("the keys find a function under any event, pick, and open a profile", async (t) => {
  const { page, ids } = await openNights(t);
  await page.goto("/history");
  await sees(page, ".notice", "Follow a function");
  await page.keyboard.type("encod");
  await press(page, "Enter");
  await page.locator("tr.current").waitFor();
  assert.deepEqual(await column(page, "function"), ["encode", "encode_url"]);
  assert.deepEqual(await column(page, "event"), ["cpu-clock", "page-faults"]);
  await press(page, "Enter");
  await sees(page, ".trend", "In 3 of 4 profiles; 1 other lacks this event");
  await press(page, "ArrowRight");
  await sees(page, ".tooltip", /Absent.*night-0/);
  await press(page, "ArrowRight", "x", "ArrowDown", "x");
  assert.deepEqual(await parameter(page, "pick"), [ids[1], ids[3]]);
  await press(page, "ArrowDown", "Enter");
  await graphIsDrawn(page);
  assert.equal(await page.textContent("h1"), "night-2");
});

test("a self weight of zero is on the axis, and an absent function under it", async (t) => {
  const { page } = await openEncode(t);
  await page.getByRole("button", { name: "Self", exact: true }).first().click();
  await page.getByRole("button", { name: "Share" }).click();
  await sees(page, ".trend-chart .value", "80%");
  assert.deepEqual(await column(page, "self"), ["30.0 ms", "20.0 ms", "0 s", "absent"]);
  const [zero, half, most] = (await centres(page, "dots")).map(([, y]) => y);
  const [[, absent]] = await centres(page, "crosses");
  assert.ok(absent > zero);
  assert.equal(((zero - most) / (zero - half)).toFixed(1), "1.5");
});

test("labels, times and a drag narrow the history, and Back widens it", async (t) => {
  const { page } = await openEncode(t);
  const [[first, y], [second]] = await centres(page, "dots");
  await page.mouse.move(first - 10, y);
  await page.mouse.down();
  await page.mouse.move(second + 10, y);
  await page.mouse.up();
  await sees(page, ".trend", "In 2 profiles");
  assert.deepEqual(await column(page, "name"), ["night-2", "night-1"]);
  await page.getByLabel("Time range").selectOption("Last 7 days");
  await sees(page, "tbody tr", "night-3");
  assert.deepEqual(await column(page, "name"), ["night-3", "night-2"]);
  await page.getByLabel("Time range").selectOption("Last 24 hours");
  await sees(page, ".notice", "No profile has these labels");
  await page.goBack();
  await page.getByLabel("Time range").selectOption("All time");
  await page.getByLabel("Labels of the profiles").click();
  await page.getByRole("option", { name: "commit=c0" }).click();
  await sees(page, ".notice", "in none of these profiles");
});

test("thousands of points of one second each have a dot, and few have a row", async (t) => {
  const { page } = await openDashboard(t);
  const time = "2026-01-01T00:00:00Z";
  const points = Array.from({ length: 5000 }, (_, i) => (
    { profile: `p${i}`, name: `run-${i}`, time, self: i, total: i + 1, weight: 5000 }
  ));
  const json = { event: "samples", unit: "count", skipped: 0, family: "f", points };
  await page.route("**/api/v1/trend?*", (route) => route.fulfill({ json }));
  await page.route("**/api/v1/profiles?*", (route) => route.fulfill({ json: { profiles: [] } }));
  await page.goto("/history?name=f");
  await sees(page, ".trend", "In 5,000 profiles");
  await press(page, "Home", "PageDown", "ArrowRight");
  await sees(page, ".tooltip", "run-501");
  assert.equal(new Set((await centres(page, "dots")).map(([x]) => x)).size, 5000);
  assert.ok((await page.locator("tbody tr").count()) < 100);
});

test("markup in a function, a name or a label stays text", async (t) => {
  const { server, page } = await openDashboard(t);
  const markup = '<img src=x onerror="alert(1)">';
  await server.upload(`main;${markup} 3\n`, { _name: markup, team: markup });
  await page.goto("/history?q=onerror");
  await page.getByRole("link", { name: markup }).click();
  await sees(page, ".trend", "In 1 profile");
  await press(page, "End", "x");
  for (const place of ["h1", "td.name", "td.labels", ".tooltip strong", ".tooltip .chip", ".tick-bar"])
    await sees(page, place, markup);
  assert.equal(await page.locator("main img").count(), 0);
});

test("profiles that lack the chosen event offer the one that they have", async (t) => {
  const { page } = await openNights(t, { refusals: [400] });
  for (const [query, found] of [["name=encode_url", ".trend"], ["q=encode", "td.function"]]) {
    await page.goto(`/history?${query}&event=cpu-clock&match=service=web`);
    await sees(page, ".notice", "None of these profiles recorded cpu-clock");
    await page.getByRole("link", { name: "Show page-faults" }).click();
    await page.locator(found).waitFor();
    assert.deepEqual(await parameter(page, "event"), ["page-faults"]);
  }
});

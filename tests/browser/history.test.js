import assert from "node:assert/strict";

import { recordingOf } from "../support/perf-writer.js";
import { becomes, graphIsDrawn, holdRequests, openDashboard, parameter, press, sees } from "./browser.js";
import { mainPath, test } from "./main-paths.js";
import { pickTime } from "./time-picker.js";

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

async function dragOver(page, [left, y], [right]) {
  await page.mouse.move(left - 10, y);
  await page.mouse.down();
  await page.mouse.move(right + 10, y);
  await page.mouse.up();
}

const comparedIds = async (page) => {
  await page.waitForURL(/\/compare/);
  return [await parameter(page, "base.profile"), await parameter(page, "profile")];
};

mainPath("a frame's menu leads to its history, and two dots to their comparison", async (t) => {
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
  await page.getByRole("button", { name: "Compare picks" }).click();
  assert.deepEqual(await comparedIds(page), [[ids[1]], [ids[3]]]);
  await page.goBack();
  await sees(page, ".tick-bar .candidate", "night-3");
});

test("an empty archive leads to the first upload", async (t) => {
  const { page } = await openDashboard(t);
  await page.goto("/history");
  await page.getByRole("link", { name: "Upload the first" }).click();
  await page.waitForURL("/archive");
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
  await sees(page, ".changes", "Choose what to follow");
  await press(page, "/");
  await page.keyboard.type("eNCod");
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
  await page.getByLabel("Measure").selectOption("Share of the total");
  await sees(page, ".trend-chart .value", "80%");
  assert.deepEqual(await column(page, "self"), ["30.0 ms", "20.0 ms", "0 s", "absent"]);
  const [zero, half, most] = (await centres(page, "dots")).map(([, y]) => y);
  const [[, absent]] = await centres(page, "crosses");
  assert.ok(absent > zero);
  assert.equal(((zero - most) / (zero - half)).toFixed(1), "1.5");
});

test("labels, times and a zoom narrow the history, and Back widens it", async (t) => {
  const { page } = await openEncode(t);
  const [first, second] = await centres(page, "dots");
  await dragOver(page, first, second);
  await page.getByRole("button", { name: "Zoom", exact: true }).click();
  await sees(page, ".trend", "In 2 profiles");
  assert.deepEqual(await column(page, "name"), ["night-2", "night-1"]);
  await pickTime(page, "Last 7 days");
  await sees(page, "tbody tr", "night-3");
  assert.deepEqual(await column(page, "name"), ["night-3", "night-2"]);
  await pickTime(page, "Last 24 hours");
  await sees(page, ".notice", "No profile has these labels");
  await page.goBack();
  await pickTime(page, "Any time");
  await page.getByLabel("Labels of the profiles").click();
  await page.getByRole("option", { name: "commit=c0" }).click();
  await sees(page, ".notice", "in none of these profiles");
});

test("two drags pick ranges of runs, which survive a reload and are compared", async (t) => {
  const { page, ids } = await openNights(t);
  await page.goto("/history?name=main&match=service=api&spacing=even&measure=share");
  await sees(page, ".trend", "In 4 profiles");
  const dots = await centres(page, "dots");
  await dragOver(page, dots[2], dots[3]);
  await dragOver(page, dots[0], dots[1]);
  await page.reload();
  await sees(page, ".tick-bar .candidate", "2 runs");
  assert.equal(await page.locator(".picked-range").count(), 2);
  await press(page, "d");
  assert.deepEqual(await comparedIds(page), [ids.slice(0, 2), ids.slice(2)]);
  assert.deepEqual(await parameter(page, "measure"), ["share"]);
});

test("Shift extends a pick, by key and by click, on the chart and in the table", async (t) => {
  const { page, ids } = await openEncode(t);
  const picksAre = (...ranges) => becomes(() => parameter(page, "pick"), ranges.map((ends) => ends.map((i) => ids[i]).join("..")));
  await press(page, "Home", "x", "ArrowRight", "Shift+X", "ArrowDown", "x", "ArrowDown", "Shift+X");
  await picksAre([0, 1], [2, 3]);
  await sees(page, ".tick-bar .candidate", "2 runs· mean 25.0 ms");
  await press(page, "Escape");
  await picksAre();
  await page.getByLabel("Pick night-0").click();
  await page.locator("td.time").nth(1).click({ modifiers: ["Shift"] });
  await picksAre([0, 2]);
  await page.keyboard.down("Shift");
  await page.mouse.click(...(await centres(page, "dots"))[2]);
  await picksAre([0, 3]);
});

test("the table has the commit in a column, and the labels that never vary are shown once", async (t) => {
  const { page } = await openEncode(t);
  assert.equal(await page.textContent("th.revision"), "commit");
  assert.deepEqual(await column(page, "revision"), ["c3", "c2", "c1", "c0"]);
  assert.equal(await page.locator(".trend .chip", { hasText: "service=api" }).count(), 1);
  assert.equal(await page.locator("tbody .chip").count(), 0);
});

test("a measure divides each run by its own label, and says how many runs lack it", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [422] });
  for (const [i, requests] of [10, 40, undefined].entries())
    await server.upload("main;work 20\n", { _time: 1 + i, ...(requests && { requests }) });
  await page.goto("/history?name=work&to=2");
  await page.getByLabel("Measure").selectOption("Per unit of requests");
  await becomes(() => column(page, "total"), ["0.5 samples", "2 samples"]);
  await pickTime(page, "Any time");
  await sees(page, ".trend", "In 2 profiles; 1 other lacks a number in requests");
  await sees(page, ".changes .notice", "requests");
  await page.goto("/history?name=work&measure=rate");
  await page.getByRole("link", { name: "Show absolute weights" }).click();
  await sees(page, ".trend", "In 3 profiles");
});

test("a recorded name's menu leads to its family's history", async (t) => {
  const { server, page } = await openDashboard(t);
  await server.upload("parse.constprop.0 5\n", { _time: 1 });
  const { url } = await server.upload("parse.isra.0 3\n");
  await page.goto(`${url}?tab=functions`);
  await page.locator("tbody tr", { hasText: "parse" }).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Show history" }).click();
  await becomes(() => page.textContent("h1"), "History of parse");
  await becomes(() => column(page, "total"), ["3 samples", "5 samples"]);
  await page.getByRole("link", { name: "Show only parse.isra.0" }).click();
  await becomes(() => column(page, "total"), ["3 samples", "absent"]);
});

test("thousands of points of one second each have a dot, and few have a row", async (t) => {
  const { page } = await openDashboard(t);
  const time = "2026-01-01T00:00:00Z";
  const points = Array.from({ length: 5000 }, (_, i) => (
    { profile: `p${i}`, name: `run-${i}`, time, duration: null, labels: {}, self: i, total: i + 1, weight: 5000 }
  ));
  const json = { event: "samples", unit: "count", skipped: 0, family: "f", points };
  await page.route("**/api/v1/trend?*", (route) => route.fulfill({ json }));
  await holdRequests(page, "**/api/v1/changes?*"); // the chart does not wait for the changes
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
  await server.upload("main 1\n", { _time: 1, owner: markup });
  await server.upload(`main;${markup} 3\n`, { _name: markup, commit: markup, team: markup, owner: markup });
  await page.goto("/history?q=onerror");
  await page.getByRole("link", { name: markup }).click();
  await sees(page, ".trend", "In 1 of 2 profiles");
  await press(page, "End", "x");
  for (const place of ["h1", "td.name", "td.revision", "td.labels", ".trend-controls", ".tooltip strong", ".tooltip .chip", ".tick-bar"])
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

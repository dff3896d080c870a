import assert from "node:assert/strict";

import { pushFleet } from "../support/fleet.js";
import { push, T0 } from "../support/series.js";
import { becomes, copied, graphIsDrawn, openDashboard, parameter, press, sees, seesAfterPoll, settled } from "./browser.js";
import { mainPath, test } from "./main-paths.js";
import { MARKUP } from "./tables.js";

const CORE = 1e10; // in a slice of ten seconds
const TEN_MINUTES = `/explore?service=app&from=${T0}&to=${T0 + 600}`;

/** Ten minutes from T0: two pods at half a core each, a gap in the third minute, and `burst` in the seventh. */
async function openTenMinutes(t, query = "", options = {}) {
  const { server, page } = await openDashboard(t, { timezoneId: "UTC", ...options });
  const starts = Array.from({ length: 60 }, (_, i) => 10 * i).filter((time) => time < 120 || time >= 180);
  await Promise.all(["a", MARKUP].map(async (pod) => {
    for (const time of starts) {
      const burst = pod === "a" && time >= 360 && time < 400 ? [["main;burst", 2 * CORE, { route: "/b" }]] : [];
      await push(server, { pod }, T0 + time, [["main;work", (CORE / 2) * (1 + 1e-4 * Math.sin(time)), { route: "/w" }], ...burst]);
    }
  }));
  await page.goto(TEN_MINUTES + query);
  return { server, page };
}

/** The point on the chart at a part of its range. */
async function at(page, part) {
  const axis = page.locator(".series-chart .axis").first();
  await axis.waitFor({ state: "attached" });
  const { x, y, width } = await page.evaluate(() => document.querySelector(".series-chart .axis").getBoundingClientRect().toJSON());
  return [x + part * width, y - 20];
}

async function drag(page, from, to) {
  await page.mouse.move(...(await at(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await at(page, to)), { steps: 2 });
  await page.mouse.up();
}

const rangeIn = async (page, prefix) =>
  Promise.all(["from", "to"].map(async (end) => (await parameter(page, prefix + end)).map((time) => time - T0))).then((ends) => ends.flat());
const hasRange = (page, prefix, expected) => becomes(() => rangeIn(page, prefix), expected);
const legend = (page) => page.locator(".legend-entry").allTextContents();

mainPath("the chart shows cores and gaps, and a click, a drag or a typed time selects for the tabs", async (t) => {
  const { page } = await openTenMinutes(t, "&tab=functions");
  await page.mouse.move(...(await at(page, 0.06)));
  await sees(page, ".readout", /00:00:30 – 00:00:40Total1\.00? ?0* cores/);
  await page.mouse.move(...(await at(page, 0.26)));
  await sees(page, ".readout", "Nothing was reported");
  assert.equal((await page.locator(".line .edge").getAttribute("d")).match(/M/g).length, 2);

  await sees(page, "td.name", "burst");
  await page.mouse.click(...(await at(page, 0.06)));
  await hasRange(page, "select.", [30, 40]);
  await becomes(() => page.locator("td.name").allTextContents(), ["work", "main"]);
  await drag(page, 0.66, 0.61);
  await hasRange(page, "select.", [360, 400]);
  await sees(page, "td.name", "burst");
  assert.match(await page.title(), /^app · .* 00:06:00 – 00:06:40 · stackyard$/);
  await page.getByRole("button", { name: "Zoom in" }).click();
  await hasRange(page, "", [360, 400]);
  await page.goBack();
  await hasRange(page, "select.", [360, 400]);

  await press(page, "t");
  await page.keyboard.type(`${new Date(1000 * T0).toISOString().slice(0, 10)} 00:08`);
  await press(page, "Enter");
  await hasRange(page, "select.", [480, 540]);
  await becomes(() => page.locator("td.name").allTextContents(), ["work", "main"]);
});

test("lines by a label or a tag have a legend that filters, and an opened function is a line", async (t) => {
  const { page } = await openTenMinutes(t);
  await page.getByLabel("Lines", { exact: true }).selectOption("label:pod");
  await becomes(() => legend(page), [MARKUP, "a"]);
  await page.mouse.move(...(await at(page, 0.61)));
  await sees(page, ".readout", "Total3.00 coresa2.50 cores<img");
  await page.locator(".legend-entry").first().click();
  await becomes(() => legend(page), [MARKUP]);
  assert.deepEqual(await parameter(page, "match"), [`pod=${MARKUP}`]);
  await page.locator(".legend-entry").click();
  await becomes(() => legend(page), [MARKUP, "a"]);

  await page.getByLabel("Lines", { exact: true }).selectOption("tag:route");
  await page.getByRole("link", { name: "/b" }).click();
  await becomes(() => legend(page), ["/b"]);
  await page.getByRole("link", { name: "Remove the filter tag route=/b" }).click();
  await becomes(() => legend(page), ["/b", "/w"]);

  await page.goto(`${TEN_MINUTES}&tab=functions&function=burst`);
  await page.mouse.move(...(await at(page, 0.61)));
  await sees(page, ".readout", "Total3.00 coresburst2.00 cores");
});

test("keys select a range, compare it with the time before, and pick another baseline", async (t) => {
  const { page } = await openTenMinutes(t, `&select.from=${T0 + 350}&select.to=${T0 + 360}`);
  await graphIsDrawn(page);
  await press(page, "g", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Enter");
  await hasRange(page, "select.", [360, 400]);
  await press(page, "p");
  await hasRange(page, "base.", [60, 360]);
  await sees(page, ".comparison", "burst used more CPU");
  await press(page, "b", "End", "Shift+PageUp", "Enter");
  await hasRange(page, "base.", [530, 600]);
  await page.keyboard.down("Shift");
  await drag(page, 0.01, 0.19);
  await page.keyboard.up("Shift");
  await hasRange(page, "base.", [0, 120]);
  await press(page, "x");
  await hasRange(page, "base.", []);
  await page.getByRole("link", { name: "Flame graph" }).waitFor();
  await press(page, "Escape");
  await hasRange(page, "select.", []);
  await press(page, "j");
  await hasRange(page, "select.", [360, 400]);
  await press(page, "?");
  await sees(page, ".keys", "Compare with the time before");
});

test("a deploy and a spike are named in the list, and one click gives each one's verdict", async (t) => {
  const { server, page } = await openDashboard(t);
  const { spike, recording } = await pushFleet(server);
  await page.goto("/explore?service=checkout");
  await sees(page, "a.mark.deploy", /version 1\.4\.0 → 1\.5\.0validate_coupon\+\d{3}\.\d%/);
  assert.equal(await page.locator("a.mark.recording").getAttribute("href"), `/p/${recording.id}`);
  await page.locator("a.flag.deploy").click();
  await sees(page, ".comparison", "validate_coupon used more CPU");
  assert.deepEqual([await parameter(page, "select.match"), await parameter(page, "base.match")], [["version=1.5.0"], ["version=1.4.0"]]);
  await sees(page, "a.mark[aria-current=true]", "Deploy");

  await page.getByRole("button", { name: "Stop comparing" }).click();
  await page.getByLabel("Event").selectOption("inuse_space");
  await sees(page, ".series-chart .value", "400 MB");

  await page.goto("/explore?service=search");
  await sees(page, "a.mark.spike", "compile_regex");
  await page.locator("a.mark.spike").click();
  await sees(page, ".comparison", "compile_regex used more CPU");
  assert.deepEqual([await parameter(page, "select.from"), await parameter(page, "select.to")], [[`${spike.start}`], [`${spike.end}`]]);

  await page.getByRole("button", { name: "Stop comparing" }).click();
  await page.getByLabel("Compare two values of a label").selectOption("label:pod");
  await becomes(() => legend(page), ["search-1", "search-2"]);
  await page.getByLabel("Candidate", { exact: true }).selectOption("pod=search-1");
  assert.deepEqual(await parameter(page, "base.match"), ["pod=search-2"]);
  await sees(page, ".comparison", "compile_regex");

  await page.goto("/explore?service=search&lines=tag:route");
  await page.getByLabel("Compare two values of a label").selectOption("tag:route");
  await sees(page, ".comparison", "score_document used less CPU");
  await page.getByLabel("Candidate", { exact: true }).selectOption("route=/query");
  assert.deepEqual([await parameter(page, "select.tag"), await parameter(page, "base.tag")], [["route=/query"], ["route=/suggest"]]);
  await sees(page, ".comparison", "score_document used more CPU");
});

test("a live view takes new slices, but not during a drag or in a hidden tab, and its link has fixed times", async (t) => {
  const { server, page } = await openDashboard(t, { fakeClock: true });
  const start = Math.floor(Date.now() / 10_000) * 10 - 200;
  const pushFrom = (pod) => push(server, { pod }, start, { [`main;in_${pod}`]: CORE });
  const pollsNothing = async () => {
    await settled();
    let requests = 0;
    page.on("request", (request) => (requests += request.url().includes("/api/v1/labels")));
    await page.clock.fastForward(60_000);
    await page.evaluate(() => fetch("/api/v1/labels"));
    await becomes(() => requests, 1);
  };
  await page.goto("/explore?service=app&from=now-5m&lines=label:pod&tab=functions");
  await sees(page, ".notice", "No such service");
  await pushFrom("a");
  await seesAfterPoll(page, "td.name", "in_a");
  await pushFrom("b");
  await seesAfterPoll(page, "td.name", "in_b");
  await seesAfterPoll(page, ".legend-entry", "b");

  await page.mouse.move(...(await at(page, 0.1)));
  await page.mouse.down();
  await page.mouse.move(...(await at(page, 0.6)));
  await pushFrom("c");
  await seesAfterPoll(page, ".live-state", "Paused");
  await pollsNothing();
  assert.deepEqual(await legend(page), ["a", "b"]);
  await page.mouse.up();
  await page.mouse.move(0, 0);
  const selected = await rangeIn(page, "select.");
  await seesAfterPoll(page, ".legend-entry", "c");
  assert.deepEqual([selected.length, await rangeIn(page, "select."), await parameter(page, "from")], [2, selected, ["now-5m"]]);

  await press(page, "y");
  const { searchParams } = new URL(await copied(page, "Link"));
  assert.equal(searchParams.get("to") - searchParams.get("from"), 300);

  const setHidden = (hidden) => page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
  await setHidden(true);
  await pollsNothing();
  await pushFrom("d");
  await setHidden(false);
  await sees(page, ".legend-entry", "d");
});

test("an empty range, a missing event and a failure each say so, and offer a way on", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [400, 503] });
  await push(server, { pod: "a" }, T0, { "main;work": CORE });
  await page.goto("/explore?service=app&match=pod=b");
  await sees(page, ".notice", "No series has these labels");
  await page.getByRole("link", { name: "Remove the filters" }).click();
  await page.getByRole("link", { name: "Show the hour up to then" }).click();
  await page.getByRole("button", { name: "Zoom to the data" }).click();
  await hasRange(page, "", [0, 20]);
  await graphIsDrawn(page);

  await page.goto(`${TEN_MINUTES}&event=wall`);
  await page.getByRole("link", { name: "Show the default event" }).click();
  await graphIsDrawn(page);
  await page.goto(`${TEN_MINUTES}&match=pod=~(`);
  await sees(page, ".notice", "Could not load the chart");
  await page.route("**/timeline?*", (route) => route.fulfill({ status: 503 }));
  await page.getByRole("button", { name: "Remove pod=~(" }).click();
  await sees(page, ".notice", "status 503");
  await page.unrouteAll();
  await page.evaluate(() => document.querySelector(".notice button")?.click()); // unless the page has retried by itself
  await graphIsDrawn(page);
});

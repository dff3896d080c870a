// The flame chart tab.
import assert from "node:assert/strict";

import { scriptOf } from "../support/charts.js";
import { becomes, graphIsDrawn, holdRequests, openDashboard, parameter, press, sees, seesToast } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

const MS = 1e6;
const running = (from, to, stack, more) =>
  Array.from({ length: to - from }, (_, i) => ({ time: 1e9 + (from + i) * MS, weight: MS, stack, cpu: 3, ...more }));
const waiting = (from, to, stack) => ({ time: 1e9 + from * MS, weight: (to - from) * MS, event: "off-cpu", stack });

/** Ten seconds of `app`, which parses, waits for a lock and for a CPU, and renders; and a lighter thread. */
const STORY = [
  ...running(0, 2001, "main;parse"),
  waiting(2000, 5000, "main;lock"),
  waiting(5000, 6000, "main;lock;[run queue]"),
  ...running(6001, 10_001, "main;<b>render</b>"),
  ...running(1000, 1100, "helper;tick", { tid: 2, comm: "helper" }),
].sort((a, b) => a.time - b.time);

const isDrawn = (page) => sees(page, '.flame-chart[aria-busy="false"] .lane-name');
const range = async (page) => [...(await parameter(page, "start")), ...(await parameter(page, "end"))].map(Number);

async function openChart(t, samples, query = "", options = {}) {
  const { server, page } = await openDashboard(t, options);
  const { url, id } = await server.upload(scriptOf(samples));
  await page.goto(`${url}?tab=chart&${query}`);
  await isDrawn(page);
  return { server, page, id };
}

/** The point at a fraction of the chart's width, in a row of its first lane. */
async function spot(page, fraction, depth) {
  const { x, y, width } = await page.locator(".flame-chart canvas").boundingBox();
  return [x + fraction * width, y + 23 + 17 * depth];
}

async function colourAt(page, fraction, depth) {
  const read = (canvas, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, Math.round(left - x), Math.round(top - y));
    return copy.getImageData(0, 0, 1, 1).data.join();
  };
  return page.locator(".flame-chart canvas").evaluate(read, await spot(page, fraction, depth));
}

test("threads come heaviest first, and running, blocked and runnable time look and read apart", async (t) => {
  const { page } = await openChart(t, STORY);
  await becomes(() => page.locator(".lane-name strong").allInnerTexts(), ["app 1", "helper 2"]);
  const colours = [];
  for (const [fraction, text] of [[0.1, /Sampled2\.00 s, 2,001 samples.*parse/], [0.4, /Blocked3\.00 s, 1 wait.*lock/], [0.58, /Runnable1\.00 s.*lock/], [0.9, /<b>render<\/b>/]]) {
    await page.mouse.move(...(await spot(page, fraction, 2)));
    await sees(page, ".flame-chart .tooltip", text);
    colours.push(await colourAt(page, fraction, 2));
  }
  assert.equal(new Set(colours.slice(0, 3)).size, 3);

  await page.mouse.click(...(await spot(page, 0.1, 2)), { button: "right" });
  await page.getByRole("menuitem", { name: "Ignore" }).click();
  await sees(page, ".lane-name", /app 14\.00 s/);
});

mainPath("the wheel and a drag move the view, which is one step for Back and the other tabs' range", async (t) => {
  const { page } = await openChart(t, STORY, "", { fakeClock: true });
  const entries = () => page.evaluate(() => history.length);
  const before = await entries();
  await page.clock.setFixedTime(0); // a slow machine's pauses are not the user's
  await page.mouse.move(...(await spot(page, 0.9, 1)));
  await page.keyboard.down("Control");
  for (let i = 0; i < 3; i++) await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  // Firefox reports a notch of a real wheel as three lines.
  await page.locator(".chart-surface").evaluate(
    (surface, [clientX]) => surface.dispatchEvent(new WheelEvent("wheel", { clientX, ctrlKey: true, deltaY: -3, deltaMode: WheelEvent.DOM_DELTA_LINE })),
    await spot(page, 0.9, 1),
  );
  await becomes(async () => (await range(page)).map(Math.round), [7, 9]);
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, 0.1, 1)), { steps: 4 });
  await page.mouse.up();
  await press(page, "1");
  await graphIsDrawn(page);
  assert.deepEqual((await range(page)).map(Math.round), [8, 10]);
  await page.locator(".timeline .selection").waitFor();
  assert.equal(await entries(), before + 2);
  await page.goBack();
  await sees(page, ".flame-chart .zoom", /2\.0\d s in view/);
  await page.goBack();
  await sees(page, ".flame-chart .zoom", "10.0 s in view");
});

test("a zoom is drawn before its detail arrives, and then single samples can be picked", async (t) => {
  const { page } = await openChart(t, STORY);
  const parsing = await colourAt(page, 0.1, 2);
  const release = await holdRequests(page, /flamechart\?/);
  const { y } = await page.locator(".chart-axis").boundingBox();
  await page.mouse.move((await spot(page, 0.1, 0))[0], y + 5);
  await page.mouse.down();
  await page.mouse.move((await spot(page, 0.11, 0))[0], y + 5);
  await page.mouse.up();
  await becomes(() => colourAt(page, 0.9, 2), parsing);
  assert.equal(await page.locator(".flame-chart").getAttribute("aria-busy"), "true");
  release();
  await isDrawn(page);

  await page.mouse.click(...(await spot(page, 0.505, 2)));
  await sees(page, ".chart-sample", /Time1\.05\d000 sWeight1\.00 ms \(cpu-clock\)Threadapp 1CPU3main.*parse/);
  const facts = await page.locator(".chart-sample .pane").textContent();
  await page.reload();
  await becomes(() => page.locator(".chart-sample .pane").textContent(), facts);
});

test("keys step through samples and waits, across threads, and to matches", async (t) => {
  const { page } = await openChart(t, STORY, "start=1.9981&end=2.0009");
  await press(page, "Enter");
  await sees(page, ".chart-sample", "Time2.000000 s");
  await press(page, "ArrowRight");
  await sees(page, ".chart-sample", /Wait.*2\.000000–5\.000000 sBlocked3\.00 s/);
  await press(page, "ArrowRight", "ArrowRight");
  await sees(page, ".chart-sample", /Time6\.001000 s.*render/);
  await press(page, "ArrowLeft");
  await sees(page, ".chart-sample", /Runnable1\.00 s/);
  await press(page, "0", "ArrowDown");
  await sees(page, ".chart-sample", /Time1\.099000 s.*helper 2/);
  await press(page, "ArrowRight");
  await seesToast(page, "last sample");
  await press(page, "ArrowLeft");
  await sees(page, ".chart-sample", "Time1.098000 s");

  await press(page, "Escape", "/");
  await page.keyboard.type("render");
  await press(page, "Enter");
  await sees(page, ".search output", "1 thread in view");
  await press(page, "n");
  await sees(page, ".chart-sample", /Time6\.0.*render/);
});

test("a step crosses a gap in either direction, and stops at the first sample", async (t) => {
  const { page } = await openChart(t, [...running(0, 1, "first"), ...running(500, 501, "second"), ...running(900, 901, "third")]);
  for (const [key, name] of [["Enter", "second"], ["ArrowRight", "third"], ["ArrowLeft", "second"], ["ArrowLeft", "first"]]) {
    await press(page, key);
    await sees(page, ".chart-sample ol", name);
  }
  await press(page, "ArrowLeft");
  await seesToast(page, "first sample");
});

test("of thousands of threads only those in view are fetched, and a link keeps the place", async (t) => {
  const threads = Array.from({ length: 3000 }, (_, i) => ({ tid: i + 1, time: 1e9 + i * MS, weight: (3000 - i) * 100, stack: "a;b" }));
  const { page } = await openChart(t, threads, "lane=2000");
  await sees(page, ".lane-name", "app 2001");
  assert.ok((await page.locator(".lane-name").count()) < 20);
  await press(page, "c");
  await page.getByRole("button", { name: "app 2002" }).click();
  await sees(page, '.lane-name[aria-expanded="true"]', "app 2002");
  await page.reload();
  await isDrawn(page);
  await becomes(() => page.locator('.lane-name[aria-expanded="true"] strong').allInnerTexts(), ["app 2002"]);
  assert.equal(await page.locator(".lane-name strong").first().innerText(), "app 2001");
});

test("in a merge each profile has its own lanes and samples", async (t) => {
  const { server, page, id } = await openChart(t, running(0, 20, "heavy"));
  const other = await server.upload(scriptOf(running(0, 10, "light")));
  await page.goto(`/merged?profile=${id}&profile=${other.id}&tab=chart`);
  await isDrawn(page);
  await press(page, "Enter");
  await sees(page, ".chart-sample ol", "heavy");
  await press(page, "ArrowDown");
  await sees(page, ".chart-sample ol", "light");
});

test("a deep lane opens on request", async (t) => {
  const stack = Array.from({ length: 50 }, (_, i) => `f${i + 1}`).join(";");
  const { page } = await openChart(t, [...running(0, 9, stack), ...running(9, 10, "b", { tid: 2 })], "", { viewport: { width: 1000, height: 1400 } });
  await page.getByRole("button", { name: "Show 34 deeper rows" }).click();
  await page.getByRole("button", { name: "Show fewer rows" }).waitFor();
  await page.mouse.move(...(await spot(page, 0.5, 50)));
  await sees(page, ".flame-chart .tooltip", "f50");
});

test("a pinch zooms on a phone", async (t) => {
  const { page } = await openChart(t, STORY, "", { viewport: { width: 375, height: 800 }, hasTouch: true });
  const devTools = await page.context().newCDPSession(page);
  for (const [type, fractions] of [["touchStart", [0.4, 0.6]], ["touchMove", [0.1, 0.9]], ["touchEnd", []]]) {
    const points = await Promise.all(fractions.map((fraction) => spot(page, fraction, 2)));
    await devTools.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
  }
  await becomes(async () => (await range(page)).map(Math.round), [4, 6]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

test("it recovers from filters that leave nothing and from a failure, and needs times", async (t) => {
  const { server, page } = await openChart(t, STORY, "tid=2", { refusals: [503] });
  // A change of the address also tries again, so requests fail until the click.
  await page.route(/flamechart\?/, async (route) =>
    (await page.evaluate(() => window.isDown)) ? route.fulfill({ status: 503 }) : route.continue());
  await page.evaluate(() => {
    window.isDown = true;
    addEventListener("click", () => (window.isDown = false), true);
  });
  await press(page, "i");
  await page.locator(".flame-chart .notice button").click();
  await page.locator(".flame-chart .flame-cover").waitFor({ state: "hidden" });
  await page.unrouteAll({ behavior: "wait" });
  await page.goto(`${page.url()}&focus=absent`);
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await sees(page, ".lane-name", "app 1");
  await sees(page, ".flame-chart .zoom", "10.0 s in view");

  await page.goto(`${(await server.upload("main;work 3\n")).url}?tab=chart`);
  await graphIsDrawn(page);
  assert.equal(await page.getByRole("link", { name: "Flame chart" }).count(), 0);
});

// Narrowing a profile by time, thread and function.
import assert from "node:assert/strict";

import { PerfWriter } from "../support/perf-writer.js";
import { graphIsDrawn, openDashboard, sees } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

/** Ten seconds, a sample every 100 ms: thread 1 loads for five, then thread 2 saves. */
function phases() {
  const writer = new PerfWriter().comm(1, "app").comm(1, "io", 2);
  for (let i = 0; i <= 100; i++)
    writer.stacks({ [i < 50 ? "main;load" : "main;save"]: 1 }, { pid: 1, tid: i < 50 ? 1 : 2, time: 2e9 + i * 1e8, period: 1e6 });
  return writer.file();
}

async function open(t, upload, query = "") {
  const { server, page } = await openDashboard(t);
  await page.goto((await server.upload(upload)).url + query);
  return page;
}

/** The tooltip of the leftmost frame in a row of the graph. */
async function frameAt(page, row) {
  await graphIsDrawn(page);
  await page.locator("canvas").hover({ position: { x: 20, y: 20 * row + 10 } });
  return page.locator(".tooltip").innerText();
}

/** Between two points, each given as fractions of the element. */
async function drag(page, selector, ...points) {
  const { x, y, width, height } = await page.locator(selector).boundingBox();
  const [from, to] = points.map(([across, down]) => [x + across * width, y + down * height]);
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
}

mainPath("dragging the timeline filters every tab, and its chip and Back undo that", async (t) => {
  const page = await open(t, phases());
  assert.match(await frameAt(page, 0), /101 samples/);
  const hidden = await page.locator(".timeline .lanes").evaluate((lanes) => lanes.scrollWidth - lanes.clientWidth);
  assert.equal(hidden, 0, "the scroll bar covers none of the lanes");
  await drag(page, ".timeline .track", [0.405, 0.4], [0.105, 0.4]);
  await sees(page, ".filters .chip", "time 1.05–4.05 s");
  assert.match(await frameAt(page, 3), /100%.*30 samples.*load/s);
  await page.keyboard.press("2");
  await sees(page, ".tab-body tbody tr", "load");
  assert.equal(await page.locator(".tab-body tbody tr", { hasText: "save" }).count(), 0);
  await page.getByLabel("Remove the filter time").click();
  await sees(page, ".tab-body tbody tr", "save");
  await page.goBack();
  await sees(page, ".filters .chip", "time 1.05–4.05 s");
});

test("a lane picks its thread, and keys step through time", async (t) => {
  const page = await open(t, phases());
  await page.locator(".lane button", { hasText: "io" }).click();
  await sees(page, ".filters .chip", "thread io 2");
  assert.match(await frameAt(page, 3), /100%.*51 samples.*save/s);
  await page.keyboard.press("]");
  await sees(page, ".notice", "No samples pass these filters");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  for (const key of "]]-") await page.keyboard.press(key);
  assert.match(await frameAt(page, 0), /20 samples/);
});

test("a range of the heat map gives its flame graph, by pointer or by keys", async (t) => {
  const page = await open(t, phases(), "?tab=heat");
  await drag(page, ".heat-field", [6.5 / 11, 0.55], [7.5 / 11, 0.15]);
  await sees(page, ".filters .chip", "time 6.50–7.20 s");
  assert.match(await frameAt(page, 3), /7 samples.*save/s);
  await page.locator(".heat-field").focus();
  for (const key of [...Array(5).fill("ArrowLeft"), "Shift+ArrowRight", "Enter"]) await page.keyboard.press(key);
  await sees(page, ".filters .chip", "time 2.10–3.20 s");
  assert.match(await frameAt(page, 3), /11 samples.*load/s);
});

test("input without times has no timeline, and says why there is no heat map", async (t) => {
  const page = await open(t, "main;work 3\n", "?tab=heat");
  await sees(page, ".notice", "These samples have no times");
  assert.equal(await page.locator(".timeline").count(), 0);
  await page.getByRole("link", { name: "Waiting" }).click();
  await sees(page, ".notice code", "--switch-events");
});

test("waiting is listed by thread, and a row picks that thread's stacks", async (t) => {
  const report = [
    "Tracing off-CPU time (us) of all threads by user + kernel stack... Hit Ctrl-C to end.",
    "",
    "    read\n    main\n    -                db (7)\n        3000\n",
    "    poll\n    main\n    -                web (8)\n        1000\n",
  ];
  const page = await open(t, report.join("\n"), "?tab=waiting");
  await sees(page, ".waiting tbody tr", /db.*3\.00 ms.*75\.0%/);
  await page.locator(".waiting tbody tr", { hasText: "web" }).click();
  await sees(page, ".filters .chip", "web");
  assert.match(await frameAt(page, 3), /100%.*1\.00 ms.*poll/s);
});

test("a frame's menu focuses, ignores and hides just that name", async (t) => {
  const odd = String.raw`f<a|b>(\E.*)`;
  const page = await open(t, `main;${odd};leaf 6\nmain;fa 3\nmain;other 1\n`);
  for (const [action, row, expected] of [
    ["Focus", 0, /6 samples/],
    ["Ignore", 0, /4 samples/],
    ["Hide", 2, /6 samples.*leaf/s],
  ]) {
    await frameAt(page, 2);
    await page.keyboard.press("m");
    await page.getByRole("menuitem", { name: action }).click();
    await sees(page, ".filters .chip", odd);
    assert.match(await frameAt(page, row), expected);
    await page.goBack();
  }
});

test("the graph can be inverted and its recursion folded", async (t) => {
  const page = await open(t, "main;walk;walk;walk;leaf 2\n");
  await page.getByLabel("Fold recursion").check();
  assert.match(await frameAt(page, 3), /leaf/);
  await page.getByLabel("Invert").check();
  assert.match(await frameAt(page, 1), /leaf/);
  assert.match(page.url(), /invert=1&recursion=fold$/);
});

test("an event without times says so in place of its timeline and heat map", async (t) => {
  const { server, page } = await openDashboard(t);
  const [timed, folded] = [await server.upload(phases()), await server.upload("main;work 3\n")];
  await page.goto(`/merged?profile=${timed.id}&profile=${folded.id}&event=samples&tab=heat`);
  await sees(page, ".timeline", "Its samples have no times");
  await sees(page, ".notice", "Nothing to map");
  await page.getByLabel("Event").selectOption("cpu-clock");
  await sees(page, ".timeline", "2 threads");
  await page.locator(".heat-field").waitFor();
});

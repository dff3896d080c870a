import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { copied, graphIsDrawn, openDashboard, sees } from "./browser.js";

const ROW_HEIGHT = 20;
const FUNCTIONS_ROW = 3; // under all, app and main
const WOBBLE = [0, 4, -4, 2, -2];
const OLD = { "main;parse": 900, "main;encode": 400, "main;log": 300, "main;legacy": 100 };
const NEW = { "main;parse": 910, "main;encode": 700, "main;log": 100 };
const BY_BUILD = "/compare?base.match=build%3Dold&match=build%3Dnew";

/** Each sample is a millisecond. Gives the runs' ids. */
async function uploadRuns(server, stacks, labels, count = WOBBLE.length) {
  const ids = [];
  for (const offset of WOBBLE.slice(0, count)) {
    const counts = Object.entries(stacks).map(([stack, samples]) => [stack, samples + offset]);
    ids.push((await server.upload(recordingOf(Object.fromEntries(counts), { period: 1e6 }), labels)).id);
  }
  return ids;
}

async function openWithRuns(t, { baseRuns, runs, ...options } = {}) {
  const { server, page } = await openDashboard(t, { viewport: { width: 1200, height: 900 }, ...options });
  const base = await uploadRuns(server, OLD, { service: "api", build: "old", requests: 10 }, baseRuns);
  const candidate = await uploadRuns(server, NEW, { service: "api", build: "new", requests: 20 }, runs);
  return { server, page, base, candidate };
}

const listed = (page) => page.locator(".changes td.function").allInnerTexts();

/** Points at a function's frame, `across` of the way from the left, and names its colour. */
async function pointAt(page, across) {
  await graphIsDrawn(page);
  const canvas = page.locator("canvas");
  const y = FUNCTIONS_ROW * ROW_HEIGHT + 1; // above the label
  await canvas.hover({ position: { x: across * (await canvas.boundingBox()).width, y } });
  const [red, , blue] = await canvas.evaluate(
    (drawn, at) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(drawn, -Math.round(drawn.width * at.across), -at.y);
      return [...copy.getImageData(0, 0, 1, 1).data];
    },
    { across, y },
  );
  const colour = Math.abs(red - blue) < 15 ? "grey" : red > blue ? "orange" : "blue";
  return `${await page.locator(".full-name").innerText()} ${colour}`;
}

test("compare five runs against five and read the verdict", async (t) => {
  const { server, page } = await openWithRuns(t);
  await page.goto("/compare");
  await page.getByRole("link", { name: "build=old → new" }).click();
  assert.equal(
    await page.locator(".headline").innerText(),
    "1 function got slower: encode +75.0% (+300 ms a run);\n2 functions got faster, most of all log −66.7% (−200 ms a run), 5 runs against 5; 1 within noise.",
  );
  assert.deepEqual(await listed(page), ["encode", "log", "legacy"]);
  assert.equal(await page.locator(".changes td.runs").first().locator("circle").count(), 10);
  assert.equal(await page.locator(".compare-notes").count(), 0);

  await page.getByRole("button", { name: "1 function within noise" }).click();
  await sees(page, ".changes td", "parse");
  await page.goBack();
  await page.locator('.fold[aria-expanded="false"]').waitFor();

  assert.equal(await pointAt(page, 0.3), "parse grey");
  assert.equal(await pointAt(page, 0.98), "log blue");
  assert.equal(await pointAt(page, 0.7), "encode orange");
  await sees(page, ".tooltip", "400 ms → 700 ms (+300 ms a run)");

  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  const markdown = await copied(page, "Markdown");
  assert.equal(markdown, await server.api("diff", { "base.match": "build=old", match: "build=new", format: "markdown" }));
  await page.goto(/\]\((.*)\)\n$/.exec(markdown)[1]);
  await sees(page, ".side", "5 ticked runs");
  await sees(page, ".headline", "encode +75.0%");
});

test("sides are chosen, swapped and read from the keyboard, and an empty one compares nothing", async (t) => {
  const { page } = await openWithRuns(t);
  const asked = [];
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
  await page.goto("/compare");
  await sees(page, "h2", "Choose two sets of runs");
  await page.keyboard.type("bol");
  await sees(page, '[role="option"][aria-selected="true"]', "build=old");
  await page.keyboard.press("Enter");
  await sees(page, "h2", "Choose the candidate’s runs");

  await page.getByRole("combobox", { name: "Candidate labels" }).fill("build=typo");
  await page.keyboard.press("Enter");
  await sees(page, ".notice", "No runs match the candidate");
  assert.ok(!asked.includes("/api/v1/diff"));

  await page.keyboard.type("build=new\n");
  await sees(page, ".headline", "1 function got slower: encode");
  await page.keyboard.press("Escape");
  await page.keyboard.press("s");
  await sees(page, ".headline", "1 function got faster: encode −42.9%");

  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.waitForURL("/history?name=log&match=service%3Dapi&event=cpu-clock");
});

test("the graph is per run, follows the measure, and can show what has gone", async (t) => {
  const { page } = await openWithRuns(t, { runs: 4 });
  await page.goto(BY_BUILD);
  assert.equal(await pointAt(page, 0.7), "encode orange");
  await sees(page, ".tooltip", "400 ms → 701 ms");
  await sees(page, ".undrawn", "Only the baseline has samples in legacy (5.9% of it)");

  await page.keyboard.press("w");
  assert.equal(await pointAt(page, 0.98), "legacy blue");
  await sees(page, ".tooltip", "100 ms → 0 s");
  await page.keyboard.press("w");

  await page.getByRole("combobox", { name: "Measure" }).selectOption("per:requests");
  await sees(page, ".headline", "most of all parse −49.4% (−44.5 ms per unit of requests)");
  assert.equal(await pointAt(page, 0.3), "parse blue");
  await sees(page, ".tooltip", "90.0 ms → 45.5 ms");
});

test("search, zoom and the frame's menu work on the differential graph", async (t) => {
  const { page } = await openWithRuns(t);
  await page.goto(BY_BUILD);
  await graphIsDrawn(page);
  await page.keyboard.type("/pars\n");
  await sees(page, ".tooltip", "within noise");
  assert.deepEqual(await listed(page), ["parse"]);
  await page.keyboard.press("Enter");
  await sees(page, ".zoom-place", "parse");
  await page.waitForURL(/zoom=/); // the address follows the paint
  await page.reload();
  await sees(page, ".zoom-place", "parse");
  await pointAt(page, 0.5);
  await page.keyboard.press("m");
  const link = await page.getByRole("menuitem", { name: "Show history" }).getAttribute("href");
  assert.equal(link, "/history?name=parse&match=service%3Dapi&event=cpu-clock");
});

test("one run a side shows the raw change, and other hosts a warning", async (t) => {
  const { server, page } = await openDashboard(t);
  const [base] = await uploadRuns(server, OLD, { host: "laptop" }, 1);
  const [candidate] = await uploadRuns(server, NEW, { host: "ci" }, 1);
  await page.goto(`/compare?base.profile=${base}&profile=${candidate}`);
  await sees(page, ".headline", "Too few runs for a verdict: 1 run against 1. The largest difference is encode +75.0%");
  await sees(page, ".compare-notes", "differ in their host");
  await sees(page, ".side", "on laptop");
  assert.deepEqual(await listed(page), ["encode", "log", "legacy", "parse"]);
  assert.equal(await pointAt(page, 0.7), "encode orange");
  await sees(page, ".tooltip", "noise is unknown");
});

test("a comparison that fails says why, and can be mended in place", async (t) => {
  const { page } = await openWithRuns(t, { baseRuns: 2, runs: 2, refusals: [422] });
  await page.goto(`${BY_BUILD}&measure=per:users`);
  await sees(page, ".notice", 'no label "users"');
  await page.getByRole("combobox", { name: "Measure" }).selectOption("share");
  await sees(page, ".headline", "2 runs against 2");
});

test("markup in names and labels stays text, and a long table builds only what is in view", async (t) => {
  const { server, page } = await openDashboard(t);
  const name = '"><img src=x onerror=alert(1)';
  const label = "<b>new</b>";
  const many = Array.from({ length: 3000 }, (_, i) => `main;f${i} 5\n`).join("");
  for (const offset of WOBBLE) {
    await server.upload(`main;${name} ${9000 + offset}\n${many}`, { build: "old" });
    await server.upload(`main;${name} ${20000 + offset}\n${many}`, { build: label, host: label });
  }
  await page.goto("/compare");
  await page.getByRole("link", { name: label }).click();
  await sees(page, ".headline", name);
  await graphIsDrawn(page);
  await page.getByRole("combobox", { name: "Baseline labels" }).fill("build=");
  await sees(page, '[role="option"]', label);
  await page.keyboard.press("Escape");
  await page.keyboard.press("f");
  await sees(page, ".changes td", "f0");
  const names = await listed(page);
  assert.equal(names[0], name);
  assert.ok(names.length < 200);
  await page.keyboard.press("End");
  await sees(page, ".changes .current", "f999");
  assert.equal(await page.locator("main img, main b").count(), 0);
});

test("at 800 pixels, a right-to-left name leaves the figures whole and in order", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 800, height: 700 } });
  for (const [side, count] of [["a", 200], ["b", 610]])
    for (let run = 0; run < 5; run++) await server.upload(`main;\u202ename ${count + run}\n`, { side });
  await page.goto("/compare?base.match=side=a&match=side=b");
  await sees(page, "td.relative", "+203.0%");
  const cut = await page.locator("td.number").evaluateAll((cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length);
  assert.equal(cut, 0);
  const gap = await page.locator("main code").first().evaluate((name) => name.nextElementSibling.getBoundingClientRect().left - name.getBoundingClientRect().right);
  assert.ok(gap >= 0, `the change stands ${gap} pixels after the name`);
});

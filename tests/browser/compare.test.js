import assert from "node:assert/strict";

import { recordingOf } from "../support/perf-writer.js";
import { becomes, copied, graphIsDrawn, openDashboard, parameter, sees, seesToast, settled } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

const ROW_HEIGHT = 20;
const FUNCTIONS_ROW = 3; // under all, app and main
const WOBBLE = [0, 4, -4, 2, -2];
const STEADY = { "main;sort": 500, "main;hash": 450 };
const OLD = { "main;parse": 900, "main;encode": 400, "main;log": 300, "main;legacy": 100, ...STEADY };
const NEW = { "main;parse": 902, "main;encode": 700, "main;log": 160, ...STEADY };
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

const listed = (page) => page.locator(".change-table td.function").allInnerTexts();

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

mainPath("compare five runs against five and read the verdict", async (t) => {
  const { server, page } = await openWithRuns(t);
  await page.goto("/compare");
  await page.getByRole("link", { name: "build=old → new" }).click();
  await sees(page, ".headline", /^encode got slower: \+7[45]\.\d% \(\+\d+ ms a run\)$/);
  await sees(page, ".other-finding", "2 functions got faster, most of all log: −4");
  await sees(page, ".compare-summary", "These runs would have shown a change of");
  await sees(page, '.side[aria-label="Baseline"]', "5 runs of 2.65 s");
  const labels = page.getByRole("group", { name: "Candidate" }).locator(".side-labels li");
  assert.equal(await labels.first().innerText(), "requests=20");
  assert.deepEqual(await listed(page), ["encode", "log", "legacy"]);
  assert.equal(await page.locator(".change-table td.runs").first().locator("circle").count(), 10);
  assert.equal(await page.locator(".compare-notes").count(), 0);

  await page.getByRole("button", { name: "3 functions within noise" }).click();
  await sees(page, ".change-table td", "parse");
  await page.goBack();
  await page.locator('.fold[aria-expanded="false"]').waitFor();

  assert.equal(await pointAt(page, 0.2), "parse grey");
  assert.equal(await pointAt(page, 0.98), "log blue");
  assert.equal(await pointAt(page, 0.5), "encode orange");
  await sees(page, ".tooltip", "400 ms → 700 ms (+300 ms a run)");

  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  const markdown = await copied(page, "Markdown");
  assert.equal(markdown, await server.api("diff", { "base.match": "build=old", match: "build=new", format: "markdown" }));
  await page.goto(/\]\((.*)\)\n$/.exec(markdown)[1]);
  await sees(page, ".side", "5 ticked runs");
  await sees(page, ".headline", "encode got slower");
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

  await page.keyboard.type("build = new \n");
  await sees(page, ".headline", "encode got slower");
  await page.keyboard.press("Escape");
  await page.keyboard.press("s");
  await sees(page, ".headline", "encode got faster");

  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.waitForURL("/history?name=encode&match=service%3Dapi&event=cpu-clock");
});

test("the graph is per run, follows the measure, and can show what has gone", async (t) => {
  const { page } = await openWithRuns(t, { runs: 4 });
  await page.goto(BY_BUILD);
  assert.equal(await pointAt(page, 0.5), "encode orange");
  await sees(page, ".tooltip", "400 ms → 701 ms");
  await sees(page, ".undrawn", "Only the baseline has samples in legacy (3.8% of it)");

  await page.keyboard.press("w");
  assert.equal(await pointAt(page, 0.98), "legacy blue");
  await sees(page, ".tooltip", "100 ms → 0 s");
  await page.keyboard.press("w");

  await page.getByRole("combobox", { name: "Measure" }).selectOption("per:requests");
  await sees(page, ".headline", "ms per unit of requests)");
  await pointAt(page, 0.2);
  await sees(page, ".tooltip", "90.0 ms → 45.1 ms");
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
  await sees(page, ".headline", "Too few runs for a verdict");
  await sees(page, ".other-finding", "The largest difference is encode +75.0%");
  await sees(page, ".compare-notes", "differ in their host");
  await sees(page, ".side", "host=laptop");
  assert.deepEqual(await listed(page), ["encode", "log", "legacy", "parse", "hash", "sort"]);
  assert.equal(await pointAt(page, 0.5), "encode orange");
  await sees(page, ".tooltip", "noise is unknown");
});

test("a comparison that fails says why, and can be mended in place", async (t) => {
  const { page } = await openWithRuns(t, { baseRuns: 2, runs: 2, refusals: [422] });
  await page.goto(`${BY_BUILD}&measure=per:users`);
  await sees(page, ".notice", 'no label "users"');
  await page.getByRole("combobox", { name: "Measure" }).selectOption("share");
  await sees(page, ".compare-summary", "lowers every other’s share");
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
  await sees(page, ".change-table td", "f0");
  const names = await listed(page);
  assert.equal(names[0], name);
  assert.ok(names.length < 200);
  await page.keyboard.press("End");
  await sees(page, ".change-table .current", "f999");
  assert.equal(await page.locator("main img, main b").count(), 0);
});

test("at 800 pixels, a right-to-left name leaves the figures whole and in order", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 800, height: 700 } });
  for (const [side, count] of [["a", 20], ["b", 6100]])
    for (let run = 0; run < 5; run++) await server.upload(`main;\u202ename ${count + run}\nmain;a 300\nmain;b 400\n`, { side });
  await page.goto("/compare?base.match=side=a&match=side=b");
  await sees(page, "td.after", "6,102");
  const cut = await page.locator("td.number").evaluateAll((cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length);
  assert.equal(cut, 0);
  const gap = await page.locator("main code").first().evaluate((name) => name.parentElement.querySelector(".change.increase").getBoundingClientRect().left - name.getBoundingClientRect().right);
  assert.ok(gap >= 0, `the change stands ${gap} pixels after the name`);
});

test("a narrow window keeps the names, and does not scroll sideways", async (t) => {
  const { page } = await openWithRuns(t);
  await page.goto(`${BY_BUILD}&base.from=2001-01-01T00:00:00Z&base.to=2099-01-01T00:00:00Z`);
  await graphIsDrawn(page);
  for (const width of [380, 460, 640, 760, 900, 1240]) {
    await page.setViewportSize({ width, height: 800 });
    await settled();
    const name = await page.locator("th.function").boundingBox();
    assert.ok(name.width >= 160, `the names have ${name.width} of ${width} pixels`);
    assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth), 0);
  }
});

test("a cause has its functions under it and is coloured, and a rename is moved work", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 1200, height: 900 } });
  const same = { "main;read;copy": 600, "main;parse": 500, "main;sort": 450, "main;hash": 400 };
  await uploadRuns(server, { ...same, "main;write;copy": 600, "main;draw": 300 }, { build: "old" });
  await uploadRuns(server, { ...same, "main;write;copy": 900, "main;paint": 300 }, { build: "new" });
  await page.goto(`${BY_BUILD}&threshold=2&sort=function`);
  await sees(page, ".headline", "write and what it calls got slower");
  await sees(page, ".compare-summary", "Work moved from draw to paint, which is no change.");
  await sees(page, ".gate", /^Fails the 2% threshold.* write with callees/);
  assert.deepEqual(await listed(page), ["draw to paint", "paint from draw", "write with callees", "↳ copy"]);
  assert.equal(await pointAt(page, 0.1), "write orange");
  await sees(page, ".tooltip", "Cause");
  assert.equal(await pointAt(page, 0.4), "read grey");
});

test("longer runs of the same code blame no function, and can be compared per second", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 1200, height: 900 } });
  const tripled = Object.fromEntries(Object.entries(OLD).map(([stack, samples]) => [stack, 3 * samples]));
  await uploadRuns(server, OLD, { build: "old", run: 1, requests: 1 });
  await uploadRuns(server, tripled, { build: "new", run: 2, requests: 3 });
  await page.goto(BY_BUILD);
  await sees(page, ".headline", "Longer runs, and no function changed by more than noise");
  await sees(page, '.side[aria-label="Candidate"]', "5 runs of 7.95 s");
  await sees(page, "section > header", "Change leaves out the +200.0%");
  assert.equal(await pointAt(page, 0.2), "parse grey");
  const measures = await page.getByRole("combobox", { name: "Measure" }).locator("option").allInnerTexts();
  assert.deepEqual(measures, ["Per run", "Per second", "Share of the total", "Per unit of requests"]);

  await page.getByRole("button", { name: "Compare per second" }).click();
  await sees(page, ".headline", /^No function changed by more than noise$/);
  await sees(page, ".compare-summary", "1.00 s a second");
});

test("each side takes a time range, from the link and from its controls", async (t) => {
  const { server, page } = await openDashboard(t, { timezoneId: "Europe/Berlin" });
  await uploadRuns(server, OLD, { _time: "2020-03-01T10:00:00Z" });
  await uploadRuns(server, NEW, { _time: "2020-03-02T10:00:00Z" }, 4);
  await uploadRuns(server, OLD, {}, 3);
  await page.goto("/compare?base.to=2020-03-01T12:00:00Z&from=2020-03-02T00:00:00Z&to=2020-03-02T12:00:00Z");
  await sees(page, ".headline", "encode got slower");
  await sees(page, '.side[aria-label="Baseline"]', "5 runs");
  await sees(page, '.side[aria-label="Candidate"]', "4 runs");
  const rangeOf = (side) => page.getByRole("group", { name: `${side} time range` }).locator(".time-opener");
  assert.equal(await rangeOf("Candidate").innerText(), "Mar 2, 2020 01:00 – 13:00");

  await rangeOf("Candidate").click();
  await page.getByRole("button", { name: "Last hour" }).click();
  await sees(page, ".headline", "No function changed");
  await sees(page, '.side[aria-label="Candidate"]', "3 runs");

  await rangeOf("Baseline").click();
  await page.getByLabel("Type a time or a range").fill("2020-03-02 11:00 to 11:01");
  await page.keyboard.press("Enter");
  await sees(page, ".headline", "encode got faster");
  assert.deepEqual(await parameter(page, "base.from"), [String(Date.parse("2020-03-02T10:00:00Z") / 1000)]);
});

test("the link of a filtered diff opens on its verdict, and shows the filter", async (t) => {
  const { server, page } = await openWithRuns(t);
  const { url } = await server.api("diff", { "base.match": "build=old", match: "build=new", ignore: "^(encode|parse)$" });
  await page.goto(url);
  await sees(page, ".headline", "most of all log");
  assert.equal(await pointAt(page, 0.2), "sort grey");
  await page.getByRole("button", { name: "Remove ignore=^(encode|parse)$" }).click();
  await sees(page, ".headline", "encode got slower");
});

test("what is copied is of the runs on the screen, and the link outlives one of them", async (t) => {
  const { server, page, candidate } = await openWithRuns(t);
  await page.goto(BY_BUILD);
  await graphIsDrawn(page);
  const markdown = await server.api("diff", { "base.match": "build=old", match: "build=new", format: "markdown" });
  await uploadRuns(server, { ...OLD, "main;latecomer": 9000 }, { build: "new" });

  await page.keyboard.press("d");
  assert.equal(await copied(page, "Markdown"), markdown);
  await page.keyboard.type("/latecomer\n");
  await sees(page, ".search output", "No matches");
  await page.keyboard.press("Escape");
  await page.keyboard.press("y");
  const link = await copied(page, "Link");
  assert.deepEqual(new URL(link).searchParams.getAll("profile").sort(), candidate.toSorted());

  assert.equal((await server.request("DELETE", `/api/v1/profiles/${candidate[0]}`)).status, 204);
  await page.keyboard.press("d");
  await seesToast(page, "Nothing was copied");
  await sees(page, '.side[aria-label="Candidate"]', "4 runs of");
  await page.goto(link);
  await sees(page, ".headline", "encode got slower");
  await sees(page, ".compare-notes", /deleted|no longer/);

  for (const id of candidate.slice(1)) await server.request("DELETE", `/api/v1/profiles/${id}`);
  await page.reload();
  await sees(page, ".notice", "have been deleted");
});

test("without a clipboard, the link and the Markdown are shown, selected", async (t) => {
  const { server, page, base } = await openWithRuns(t);
  await page.addInitScript(() => delete Navigator.prototype.clipboard);
  await page.goto(BY_BUILD);
  await graphIsDrawn(page);
  const selected = () => page.evaluate(() => document.activeElement.value?.slice(document.activeElement.selectionStart, document.activeElement.selectionEnd));
  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  await becomes(selected, await server.api("diff", { "base.match": "build=old", match: "build=new", format: "markdown" }));
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Copy link" }).click();
  await becomes(async () => (await selected())?.includes(`base.profile=${base[0]}`), true);
});

import assert from "node:assert/strict";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { becomes, copied, graphIsDrawn, holdRequests, openDashboard, parameter, press, sees, seesToast, setTheme } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

const ROW_HEIGHT = 20;
// Rows: all, app, main, then parse (60%) and draw (40%).
const STACKS = {
  "main;parse;read_token": 40,
  "main;parse": 20,
  "main;draw;read_pixel": 10,
  "main;draw": 30,
};

async function openGraph(t, stacks, options) {
  const { server, page } = await openDashboard(t, options);
  const { url } = await server.upload(recordingOf(stacks, { period: 1e6 }));
  await page.goto(url);
  await graphIsDrawn(page);
  return { page, url };
}

/** Points at a row, `across` of the way from the left. */
async function point(page, row, across) {
  const { x, y, width } = await page.locator("canvas").boundingBox();
  const at = [x + across * width, y + (row + 0.5) * ROW_HEIGHT];
  await page.mouse.move(...at);
  return at;
}

async function nameAt(page, row, across) {
  await point(page, row, across);
  return page.locator(".full-name").innerText();
}

function pixelAt(page, row, across) {
  return page.locator("canvas").evaluate(
    (canvas, [y, across]) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(canvas, -Math.round(canvas.width * across), -y * devicePixelRatio);
      const [red, , , alpha] = copy.getImageData(0, 0, 1, 1).data;
      return { red, alpha };
    },
    [(row + 0.5) * ROW_HEIGHT, across],
  );
}

mainPath("zoom, search, copy the link, reopen it and go Back", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  await point(page, 3, 0.8);
  assert.match(
    await page.locator(".tooltip").innerText(),
    /^Total\s+40\.0%\s+40\.0 ms, 40 samples\s+Self\s+30\.0%.*\s+draw/,
  );
  await page.mouse.click(...(await point(page, 3, 0.8)));
  await sees(page, ".zoom", "draw is 40.0% of all");

  await press(page, "/");
  await page.keyboard.type("READ_");
  await sees(page, "output", "2 matches, 50.0% (25.0% here)");
  assert.equal((await pixelAt(page, 4, 0.2)).alpha, 255);
  assert.ok((await pixelAt(page, 3, 0.2)).alpha < 128, "the rest is dimmed");
  await press(page, "Enter", "y");
  await sees(page, ".full-name", "read_pixel");

  const colleague = await page.context().newPage();
  await colleague.goto(await copied(page, "Link"));
  await sees(colleague, "output", "2 matches, 50.0% (25.0% here)");
  assert.equal(await nameAt(colleague, 3, 0.1), "draw");

  await page.goBack();
  await becomes(() => page.getByRole("searchbox").inputValue(), "");
  await page.goBack();
  assert.equal(page.url(), url);
  assert.equal(await nameAt(page, 3, 0.1), "parse");
  await page.goForward();
  await sees(page, ".zoom", "draw is 40.0% of all");
});

test("Back undoes each search, whether Enter ended it or it was typed over", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  async function type(text, expected) {
    await page.keyboard.type(text);
    await becomes(() => parameter(page, "search"), [expected]);
  }
  for (const tab of ["1", "2"]) {
    await press(page, tab);
    await page.getByRole("searchbox", { name: tab === "1" ? "Search functions" : "Filter", exact: true }).waitFor();
    await press(page, "/");
    await type("pa", "pa");
    await type("rse", "parse");
    await press(page, "Enter", "/");
    await type("draw", "draw");
    await press(page, "Control+a");
    await type("read", "read");
    await press(page, "Enter");
    for (const expected of [["draw"], ["parse"], []]) {
      await page.goBack();
      await becomes(() => parameter(page, "search"), expected);
    }
  }
  await page.goBack();
  assert.equal(page.url(), url);
});

test("below a match, every stack has it", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  await page.goto(`${url}?search=parse`);
  await graphIsDrawn(page);
  await page.mouse.click(...(await point(page, 4, 0.1)));
  await sees(page, ".zoom", "read_token");
  await sees(page, "output", "1 match, 60.0% (100% here)");
});

test("a second focus narrows the view, and each can be removed", async (t) => {
  const { page, url } = await openGraph(t, { "main;parse;read": 3, "main;parse": 1, "main;draw;read": 4 });
  await page.goto(`${url}?focus=parse`);
  await graphIsDrawn(page);
  await page.mouse.click(...(await point(page, 4, 0.1)), { button: "right" });
  await page.getByRole("menuitem", { name: "Focus" }).click();
  await becomes(() => parameter(page, "focus"), ["parse", "read"]);
  await press(page, "2");
  await sees(page, ".table-footer", "3 samples");
  await page.getByRole("link", { name: /^Remove .*parse/ }).click();
  await sees(page, ".table-footer", "7 samples");
});

test("Enter goes to the first match of a search that has only just been typed", async (t) => {
  const { page } = await openGraph(t, STACKS);
  await page.getByRole("searchbox").evaluate((input) => {
    input.value = "pixel";
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  });
  await sees(page, ".full-name", "read_pixel");
});

test("a tab that has been left takes no keys, and its late reply does not lead back to it", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  const releaseGraph = await holdRequests(page, "**/api/v1/flame?*");
  const releaseTab = await holdRequests(page, "**/functions/tab.js");
  await page.goto(`${url}?zoom=00000000`);
  await page.locator('.flame[aria-busy="true"]').waitFor();
  await press(page, "2", "v");
  assert.deepEqual(await parameter(page, "tab"), ["functions"]);
  releaseGraph();
  await seesToast(page, "not in this view");
  releaseTab();
  await sees(page, "td.name", "read_pixel");
});

mainPath("the keys alone walk, zoom and leave the graph", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "c");
  assert.equal(await copied(page, "Name"), "draw");
  await press(page, "Enter");
  await sees(page, ".zoom", "draw is 40.0%");
  await press(page, "?");
  await sees(page, "dialog", "Zoom out, then clear");
  await press(page, "Escape");
  await sees(page, ".zoom", "draw is 40.0%");
  await press(page, "Escape");
  await sees(page, ".zoom", "main is 100%");
  await press(page, "Home");
  await page.waitForURL(url);
});

test("zooms in quick succession are each a step of Back, and the link copied is the last", async (t) => {
  const { page } = await openGraph(t, STACKS);
  await page.locator(".legend li").waitFor();
  await page.evaluate(async () => {
    window.requestAnimationFrame = () => 0; // as if no frame came between the keys
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter", "Escape", "y"]) {
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      await new Promise((resume) => setTimeout(resume));
    }
  });
  assert.match(await copied(page, "Link"), /zoom=\w+\.\w+$/);
  await page.goBack();
  await sees(page, ".zoom", "parse is 60.0%");
});

test("zooming fetches what pruning left out", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  // Six nodes hold all but read_pixel.
  await page.route("**/api/v1/flame?*", (route) =>
    route.continue({ url: `${route.request().url()}&max_nodes=6` }),
  );
  await page.goto(url);
  await graphIsDrawn(page);
  const at = await point(page, 4, 0.65);
  await sees(page, ".tooltip", "Callees too narrow");
  await page.mouse.click(...at);
  await graphIsDrawn(page);
  assert.equal(await nameAt(page, 4, 0.1), "read_pixel");
});

test("hiding inlines takes them out of the zoom, and showing them puts them back", async (t) => {
  const { page, url } = await openGraph(t, STACKS);
  // The writer cannot make inlined frames, so the reply is edited to call read_token one.
  await page.route("**/api/v1/flame?*", async (route) => {
    const json = await (await route.fetch()).json();
    for (const frame of json.frames) frame.inlined = frame.name === "read_token";
    await route.fulfill({ json });
  });
  await page.goto(url);
  await graphIsDrawn(page);
  await page.mouse.click(...(await point(page, 4, 0.1)));
  const asked = page.waitForResponse(/flame\?.*inline=0/);
  await page.getByLabel("Hide inlines").check();
  await asked;
  await sees(page, ".zoom", "parse is 60.0%");
  await press(page, "i");
  await sees(page, ".zoom", "read_token is 40.0%");
});

test("a deep stack scrolls in a canvas the size of the view, at the screen's density", async (t) => {
  const stack = Array.from({ length: 900 }, (_, i) => `level_${i}`).join(";");
  const { page } = await openGraph(t, { [stack]: 1 }, { deviceScaleFactor: 2 });
  const view = page.locator(".flame-graph");
  const height = await view.evaluate((view) => view.clientHeight);
  assert.equal(await page.locator("canvas").evaluate((canvas) => canvas.height), 2 * height);
  await view.evaluate((view) => view.scrollTo(0, view.scrollHeight));
  assert.equal(await nameAt(page, height / ROW_HEIGHT - 1, 0.5), "level_899");
});

mainPath("the canvas follows the system's theme", async (t) => {
  const { page } = await openGraph(t, STACKS, { colorScheme: "light" });
  assert.ok((await pixelAt(page, 0, 0.9)).red > 160);
  await setTheme(page, "dark");
  await becomes(async () => (await pixelAt(page, 0, 0.9)).red < 100, true);
});

test("the graph does not wait for the page's other parts, which move nothing and lose no input", async (t) => {
  const { server, page } = await openDashboard(t);
  const { url } = await server.upload(recordingOf(STACKS, { period: 1e6 }));
  const release = await holdRequests(page, /\/(footer|tooltip|timeline|menu|watch|uploader)\.js$/);
  await page.goto(url, { waitUntil: "commit" });
  await graphIsDrawn(page);
  const place = await page.locator("canvas").boundingBox();
  await point(page, 3, 0.8);
  assert.equal(await page.locator(".tooltip, .legend, .axis").count(), 0);
  release();
  await sees(page, ".full-name", "draw");
  await page.locator(".legend li").waitFor();
  await sees(page, ".timeline", "1 thread");
  assert.deepEqual(await page.locator("canvas").boundingBox(), place);
});

test("keys pressed before the timeline has come act in their order", async (t) => {
  const { server, page } = await openDashboard(t);
  const writer = new PerfWriter().comm(1, "app");
  for (let second = 1; second <= 11; second++) writer.stacks({ work: 1 }, { pid: 1, time: second * 1e9 });
  const release = await holdRequests(page, /\/timeline\.js$/);
  await page.goto((await server.upload(writer.file())).url, { waitUntil: "commit" });
  await graphIsDrawn(page);
  await press(page, "]", "]", "+");
  release();
  await sees(page, ".filters .chip", "time 0.75–1.25 s");
});

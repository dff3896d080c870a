// A function's source and assembly, on recordings whose every sample is at a chosen instruction.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { callIn, objdumpOf } from "../support/listings.js";
import { PerfWriter } from "../support/perf-writer.js";
import { outputOf, temporaryFolder } from "../support/process.js";
import { pushFile } from "../support/series.js";
import { attached } from "../support/symbols.js";
import { becomes, dropFile, graphIsDrawn, holdRequests, openDashboard, parameter, press, sees, seesAfterPoll, settled } from "./browser.js";
import { mainPath, test } from "./main-paths.js";
import { MARKUP, openTab } from "./tables.js";

const BIAS = 0x555500000000;
const TEXT = `volatile int sink;
static inline __attribute__((always_inline)) void scale(void) {
    sink = sink * FACTOR; } // ${MARKUP}

void leaf(void) { sink++; }
void work(int count, void (*then)(void)) {
    do {
        scale();
        leaf();
    } while (count--);
    then();
    EXTRA;
}
int main(int count, char **words) { work(count, leaf); return !words; }
`;
const hex = (address) => `0x${address.toString(16)}`;

/** Its code's file offsets are its addresses. */
async function compile({ factor = 77, extra = "" } = {}) {
  const folder = temporaryFolder();
  const [path, source] = ["app", "app.c"].map((name) => join(folder, name));
  writeFileSync(source, TEXT);
  await outputOf("cc", ["-g", "-O0", "-fPIE", "-pie", "-Wl,--build-id", `-DFACTOR=${factor}`, `-DEXTRA=${extra}`, "-o", path, source]);
  const [main, work, leaf] = await Promise.all(["main", "work", "leaf"].map((name) => objdumpOf(path, name)));
  const [, buildId] = /Build ID: (\w+)/.exec(await outputOf("readelf", ["-n", path]));
  const find = (pattern) => work.findIndex(({ text }) => pattern.test(text));
  const call = callIn(work, "leaf");
  const jump = work[find(/^(j|b\.|cb)\w+\s.*<work\+/)];
  const places = {
    scale: work[work.findIndex(({ address }) => address === call.start) - 1].address,
    jump: jump.address,
    loop: parseInt(/(\w+) <work/.exec(jump.text)[1], 16),
    indirect: work[find(/^(callq?\s+\*|blr)/)].address,
    afterIndirect: work[find(/^(callq?\s+\*|blr)/) + 1].address,
  };
  return { path, source, buildId, work, leaf: leaf[0].address, outer: callIn(main, "work").end, call, ...places };
}

/** Of every 10 samples in `work`, 4 are in `scale`, 2 at the jump, 3 beneath one call and 1 beneath the other. */
function recordingOf(app, { times = 1, path = app.path, more = [] } = {}) {
  const writer = new PerfWriter().comm(100, "app").mmap({ pid: 100, path, buildId: app.buildId, address: BIAS, size: 0x100000 });
  for (const [stack, count] of [[[app.scale], 4], [[app.jump], 2], [[app.leaf, app.call.end], 3], [[app.leaf, app.afterIndirect], 1], ...more])
    for (let i = 0; i < count * times; i++) writer.sample({ pid: 100, user: [...stack, app.outer].map((address) => BIAS + address) });
  return writer.file();
}

const app = await compile();
const WORK = "tab=functions&function=work&assembly=1";
const marked = (page, list, mark, cell) => page.locator(`.code-list.${list} [data-mark=${mark}] .${cell}`).allTextContents();
const isAt = (page, address) => becomes(() => marked(page, "instructions", "current", "address"), [address.toString(16)]);
const rowAt = (page, address) => page.locator(".instructions [role=row]", { has: page.locator(".address", { hasText: address.toString(16) }) });
const lineAt = (page, line) => page.locator(".lines [role=row]", { has: page.locator(".number", { hasText: new RegExp(`^${line}$`) }) });

async function openWork(t, query = WORK, options = {}) {
  const { server, page } = await openDashboard(t, options);
  const profile = await server.upload(recordingOf(app));
  await attached(server, profile.id, app.source, TEXT);
  await page.goto(`${profile.url}?${query}`);
  return { server, page, profile };
}

test("it opens at the hottest instruction, and keys go to the next ones", async (t) => {
  const { page } = await openWork(t, "tab=functions&sort=name&function=main");
  await sees(page, "tr.open", "main");
  await press(page, "End", "a");
  await isAt(page, app.scale);
  assert.deepEqual(await marked(page, "instructions", "current", "share"), ["40.0%", "40.0%"]);
  assert.deepEqual(await marked(page, "lines", "current", "text"), [`    sink = sink * FACTOR; } // ${MARKUP}`]);
  await sees(page, ".place", /4 samples.*work app\.c:8 › inlined scale app\.c:3/);
  await sees(page, ".origin", "scale :3");
  assert.deepEqual(await lineAt(page, 8).locator(".share").allTextContents(), ["40.0%", "40.0%"]);
  assert.deepEqual(await lineAt(page, 9).locator(".share").allTextContents(), ["30.0%", ""]);
  for (const [key, address] of [["n", app.call.start], ["n", app.jump], ["N", app.call.start], ["h", app.scale], ["N", app.indirect]]) {
    await press(page, key);
    await isAt(page, address);
  }
  await sees(page, ".hottest", "4 of 4");
  await page.reload();
  await isAt(page, app.indirect);
  await press(page, "Escape");
  await sees(page, "td.name", "work");
  assert.deepEqual(await parameter(page, "address"), []);
});

mainPath("the pointer and the keys link lines and instructions, and the link keeps the place", async (t) => {
  const { page } = await openWork(t);
  await rowAt(page, app.jump).hover();
  await becomes(() => marked(page, "lines", "linked", "number"), ["10"]);
  await lineAt(page, 9).hover();
  await becomes(() => marked(page, "instructions", "linked", "address"), [app.call.start.toString(16)]);
  await lineAt(page, 10).click();
  await isAt(page, app.jump);
  await press(page, "ArrowUp");
  await isAt(page, app.call.start);
  await becomes(() => parameter(page, "line"), [`${app.source}:9`]);
  await press(page, "ArrowRight", "ArrowUp");
  await isAt(page, app.scale);
  assert.deepEqual(await marked(page, "lines", "current", "number"), ["3"]);
  await becomes(() => parameter(page, "address"), [hex(app.scale)]);
});

test("a loop has an arrow, a click follows a jump, and Back returns", async (t) => {
  const { page } = await openWork(t, `${WORK}&address=${hex(app.jump)}`);
  await isAt(page, app.jump);
  const arrow = await page.locator(".arrow.loop").evaluate((shape) => shape.getBoundingClientRect().toJSON());
  const [start, end] = await Promise.all([app.loop, app.jump].map((address) => rowAt(page, address).boundingBox()));
  const isWithin = (y, row) => y > row.y && y < row.y + row.height;
  assert.ok(isWithin(arrow.y, start) && isWithin(arrow.y + arrow.height, end));
  for (const follow of [() => page.mouse.click(arrow.x + 1, arrow.y + arrow.height / 2), () => rowAt(page, app.jump).getByRole("link").click(), () => press(page, "Enter")]) {
    await follow();
    await isAt(page, app.loop);
    await page.goBack();
    await isAt(page, app.jump);
  }
});

test("the operands of every kind of instruction line up", async (t) => {
  const { page } = await openWork(t);
  await isAt(page, app.scale);
  const leftOf = async (address) => (await rowAt(page, address).getByRole("link").first().boundingBox()).x;
  assert.equal(await leftOf(app.jump), await leftOf(app.call.start));
});

test("a call shows what ran beneath it and opens its callee, an indirect one too", async (t) => {
  const { page } = await openWork(t);
  for (const [address, share] of [[app.call.start, "30.0%"], [app.indirect, "10.0%"]]) {
    await rowAt(page, address).hover();
    await sees(page, ".place", `beneath it: leaf ${share}`);
    await rowAt(page, address).getByRole("link", { name: "leaf" }).click();
    await sees(page, ".function-panel h2", "leaf");
    await isAt(page, app.leaf);
    await page.goBack();
    await isAt(page, app.scale);
  }
});

test("an inlined function leads to the code around it, by pointer and by key", async (t) => {
  const { server, page } = await openDashboard(t);
  const inlined = (await server.upload(recordingOf(app, { more: [[[app.work[0].address], 9]] }))).url;
  await page.goto(`${inlined}?tab=functions&function=scale&assembly=1`);
  for (const open of [() => page.getByRole("link", { name: "Show the code around it" }).click(), () => press(page, "Enter")]) {
    await isAt(page, app.scale);
    await open();
    await sees(page, ".function-panel h2", "work");
    await rowAt(page, app.jump).waitFor();
    await isAt(page, app.scale);
    await page.goBack();
    await sees(page, ".function-panel h2", "scale");
  }
});

test("a function's code and figures never stand under the name of the next", async (t) => {
  const { page, profile } = await openWork(t);
  for (const [query, path, link] of [[WORK, "instructions", ".instructions a"], ["tab=functions&function=work", "function", ".neighbour"]]) {
    await page.goto(`${profile.url}?${query}`);
    const release = await holdRequests(page, `**/api/v1/${path}?*`);
    await page.locator(link, { hasText: "leaf" }).first().click();
    await sees(page, ".function-panel h2", "leaf");
    assert.equal(await page.locator(".function-panel :is(.figures, .instructions):visible").count(), 0, path);
    release();
    await sees(page, ".figures:visible", "Total 40.0%");
  }
});

test("a frame's menu and a source line lead to the assembly", async (t) => {
  const { page } = await openWork(t, "search=work");
  await graphIsDrawn(page);
  await press(page, "n", "m");
  await page.getByRole("menuitem", { name: "Show assembly" }).click();
  await isAt(page, app.scale);
  await page.getByRole("button", { name: "Callers and source" }).click();
  await page.locator(".source").getByRole("link", { name: "10" }).click();
  await isAt(page, app.jump);
});

test("two builds are listed apart, and a link names its build", async (t) => {
  const { server, page, profile } = await openWork(t, WORK, { refusals: [404] });
  const other = await compile({ factor: 99, extra: "sink = 5" });
  await server.upload(recordingOf(other, { times: 3 }));
  await page.goto(`/merged?${WORK}`);
  await sees(page, ".extent", `${other.work.length} instructions`);
  await sees(page, ".figures", "Total 75.0%");
  await page.getByLabel("Build").selectOption({ label: `app · ${app.buildId.slice(0, 10)} · 25.0%` });
  await sees(page, ".extent", `${app.work.length} instructions`);
  await press(page, "n");
  await page.reload();
  await sees(page, ".figures", "Total 25.0%");
  await isAt(page, app.call.start);

  await page.goto(`${profile.url}?${WORK}&build=${other.buildId}&address=${hex(app.jump)}`);
  await sees(page, ".caveats", "another build is listed");
  await isAt(page, app.scale);
});

test("without the program it says how to send it, and a stripped one is listed by its ranges", async (t) => {
  const { page } = await openTab(t, recordingOf(app, { path: "/absent/app", more: [[[app.scale], 1]] }), "tab=functions&function=[app]&assembly=1");
  await sees(page, ".assembly .notice", "No assembly");
  await sees(page, ".assembly .shell", "curl");
  const stripped = join(temporaryFolder(), "app");
  await outputOf("strip", ["-o", stripped, app.path]);
  await dropFile(page.locator(".assembly"), "app", readFileSync(stripped));
  await isAt(page, app.scale);
  await rowAt(page, app.call.start).locator(".address").click();
  await sees(page, ".caveats", "unwind table");
  await sees(page, ".code-body .range", `${hex(app.work[0].address)}–`);
  assert.equal(await page.locator(".source-side").isVisible(), false);
  await press(page, "Enter");
  await isAt(page, app.leaf);
  await page.getByLabel("Range").selectOption("1");
  await isAt(page, app.scale);
});

test("missing source can be dropped beside the instructions", async (t) => {
  const { page } = await openTab(t, recordingOf(app), `${WORK}&address=${hex(app.jump)}`);
  await dropFile(page.locator(".about-source .drop-target"), "app.c", TEXT);
  await becomes(() => marked(page, "lines", "current", "text"), ["    } while (count--);"]);
  await isAt(page, app.jump);
});

test("of 45,000 instructions few are built, and any can be reached", async (t) => {
  const large = await compile({ extra: '__asm__(".rept 45000; nop; .endr")' });
  const far = large.work[40_000].address;
  const { page } = await openTab(t, recordingOf(large, { more: [[[far], 20]] }), WORK);
  for (const [key, address] of [["h", far], ["End", large.work.at(-1).address], ["Home", large.work[0].address]]) {
    await page.locator(".instructions").waitFor();
    await press(page, key);
    await isAt(page, address);
    const [row, list] = await Promise.all([rowAt(page, address), page.locator(".instructions")].map((each) => each.boundingBox()));
    assert.ok(row.y > list.y && row.y + row.height <= list.y + list.height + 1, key);
    assert.ok((await page.locator(".instructions [role=row]").count()) < 100);
  }
});

test("in Explore a live update brings new weights and keeps the place", async (t) => {
  const { server, page } = await openDashboard(t, { fakeClock: true });
  const ago = (seconds) => Math.floor(Date.now() / 10_000) * 10 - seconds;
  await server.upload(readFileSync(app.path));
  await pushFile(server, {}, ago(120), recordingOf(app));
  await page.goto(`/explore?service=app&from=now-5m&${WORK}`);
  await isAt(page, app.scale);
  await pushFile(server, {}, ago(60), recordingOf(app, { more: [[[app.jump], 20]] }));
  await seesAfterPoll(page, ".instructions .share", "60.0%");
  await isAt(page, app.scale);
  await press(page, "h");
  await isAt(page, app.jump);
});

test("it fills the window until it is shrunk, and fits a phone", async (t) => {
  const { page } = await openWork(t);
  await isAt(page, app.scale);
  const heading = page.locator(".profile-head h1");
  assert.equal(await heading.isVisible(), false);
  await press(page, "f");
  await heading.waitFor();
  await press(page, "End", "1");
  await graphIsDrawn(page);
  await press(page, "2");
  await isAt(page, app.work.at(-1).address);
  await press(page, "f");
  await page.setViewportSize({ width: 390, height: 780 });
  await settled();
  for (const part of await page.locator(".code-list, .function-panel > header button, .hottest button").all()) {
    const { x, y, width, height } = await part.boundingBox();
    assert.ok(x >= 0 && x + width <= 390 && y + height <= 780 && height > 20);
  }
});

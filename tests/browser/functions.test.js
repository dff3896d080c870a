import assert from "node:assert/strict";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { runFix, settled } from "../support/symbols.js";
import { becomes, copied, dropFile, openDashboard, parameter, press, sees } from "./browser.js";
import { mainPath, test } from "./main-paths.js";
import { MARKUP, openTab, showsColumn } from "./tables.js";

const STACKS = { "main;parse;lex": 5, "main;parse": 3, "main;draw;lex": 2 };
const recording = recordingOf(STACKS, { period: 1e6 });
const shows = (page, column, expected) => showsColumn(page, "Functions", column, expected);

mainPath("functions sort and filter, and Back undoes each step", async (t) => {
  const { page } = await openTab(t, recording, "tab=functions");
  await shows(page, "name", ["lex", "parse", "main", "draw"]);
  await shows(page, "self", ["7.00 ms 70.0%", "3.00 ms 30.0%", "–", "–"]);
  await shows(page, "samples", ["7", "3", "", ""]);
  await page.getByRole("button", { name: "Total" }).click();
  await shows(page, "name", ["main", "parse", "lex", "draw"]);
  await press(page, "Enter");
  await shows(page, "name", ["draw", "lex", "parse", "main"]);

  await press(page, "/", "A");
  await shows(page, "name", ["draw", "parse", "main"]);
  await sees(page, "output", "3 of 4");
  await press(page, "z");
  await sees(page, ".notice", "No function matches");
  await page.goBack();
  await shows(page, "name", ["draw", "lex", "parse", "main"]);
  await page.goBack();
  await shows(page, "name", ["main", "parse", "lex", "draw"]);
});

test("the keys walk from a function to its callers, and out again", async (t) => {
  const { page } = await openTab(t, recording, "tab=functions");
  await shows(page, "name", ["lex", "parse", "main", "draw"]);
  await press(page, "ArrowDown", "Enter");
  const callers = page.getByLabel("Callers").getByRole("link");
  await callers.first().waitFor();
  assert.deepEqual(await callers.allTextContents(), ["5.00 ms71.4%parse", "2.00 ms28.6%draw"]);
  await sees(page, ".function-panel", "No line numbers are known");

  await press(page, "ArrowRight", "ArrowDown", "Enter");
  await sees(page, ".function-panel h2", "draw");
  await sees(page, "tr.open", "draw");
  assert.deepEqual(await page.getByLabel("Callees").getByRole("link").allTextContents(), ["2.00 ms100%lex"]);
  await press(page, "Escape");
  await page.locator(".function-panel").waitFor({ state: "hidden" });
  assert.deepEqual(await parameter(page, "function"), []);

  await press(page, "m", "Enter");
  await shows(page, "name", ["lex", "draw", "main"]);
  assert.deepEqual(await parameter(page, "focus"), ["draw"]);
  await page.locator("td.name", { hasText: "lex" }).click({ button: "right" });
  await page.getByRole("menuitem", { name: "Hide" }).click();
  await shows(page, "name", ["draw", "main"]);
});

test("of 40,000 functions few are built, and any can be reached", async (t) => {
  const folded = Array.from({ length: 40_000 }, (_, i) => `f${i} ${40_000 - i}\n`).join("");
  const { server, page } = await openDashboard(t);
  await page.goto(`${(await server.upload(folded, { _format: "folded" })).url}?tab=functions&function=f25000`);
  const inView = async (selector, name) => {
    await sees(page, selector, name);
    const [row, table] = await Promise.all([selector, ".long-table"].map((each) => page.locator(each).boundingBox()));
    assert.ok(row.y >= table.y + row.height - 1 && row.y + row.height <= table.y + table.height + 1, name);
    assert.ok((await page.locator(".long-table tr").count()) < 100);
  };
  await inView("tr.open", "f25000");
  for (const [key, name] of [["End", "f39999"], ["ArrowUp", "f39998"], ["Home", "f0"]]) {
    await press(page, key);
    await inView("tr.current", name);
  }
  await page.locator(".long-table").evaluate((table) => (table.scrollTop = 28 * 12_345));
  await sees(page, "td.name", "f12345");
});

test("a thread leads to its functions, and a second event gives a ratio", async (t) => {
  const writer = new PerfWriter({ events: ["instructions", "cycles"] }).comm(7, "app").comm(7, "helper", 8);
  writer.stacks({ fast: 6, slow: 1 }, { pid: 7 }).stacks({ idle: 2 }, { pid: 7, tid: 8 });
  writer.stacks({ fast: 2, slow: 4 }, { pid: 7, event: "cycles" });
  const { page } = await openTab(t, writer.file(), "tab=functions&event=instructions&sort=ratio");
  await sees(page, "th", "Per cycles");
  await shows(page, "ratio", ["3.00", "0.250", ""]);
  await page.getByRole("button", { name: "Thread", exact: true }).click();
  await shows(page, "name", ["app 7", "helper 8"]);
  await page.locator("td.name", { hasText: "helper" }).click();
  await shows(page, "name", ["idle"]);
});

test("merged profiles are summed, with their threads by name", async (t) => {
  const { server, page, profile } = await openTab(t, recording, "tab=functions");
  const other = await server.upload(recordingOf({ "main;lex": 10 }, { period: 1e6, comm: "tool" }));
  await page.goto(`/merged?profile=${profile.id}&profile=${other.id}&tab=functions&function=lex`);
  await sees(page, ".figures", "Self 85.0% 17.0 ms, 17 samples");
  await page.getByRole("button", { name: "Thread", exact: true }).click();
  await shows(page, "name", ["app", "tool"]);
});

async function openWork(t) {
  const recorded = recordingOfProgram(await compileProgram(["other", "work"]), { "main;work": 3 });
  const opened = await openTab(t, recorded, "tab=functions&function=work");
  await sees(opened.page, ".source-wanted", "does not have this file’s text");
  return opened;
}

mainPath("a dropped source file shows with its hot line marked, as text", async (t) => {
  const { page } = await openWork(t);
  await dropFile(page.locator(".drop-target"), "app.c", `first\n${MARKUP}\nthird\n`);
  await sees(page, ".source .hot", MARKUP);
  await becomes(() => page.locator(".source tbody tr").allTextContents(), ["1first", `100%100%2${MARKUP}`, "3third"]);
});

test("a long stretch without samples unfolds", async (t) => {
  const { page } = await openWork(t);
  // The compiled functions have one line each, so the reply is given a second, far below.
  await page.route("**/api/v1/function?*", async (route) => {
    const reply = await (await route.fetch()).json();
    const [hot] = reply.lines;
    const text = Array.from({ length: 30 }, (_, i) => `line ${i + 1}`);
    await route.fulfill({ json: { ...reply, lines: [hot, { ...hot, line: 30 }], sources: [{ file: hot.file, first_line: 1, text }] } });
  });
  await page.reload();
  const numbers = page.locator(".source tbody th");
  await sees(page, ".source .hot", "line 30");
  assert.deepEqual((await numbers.allTextContents()).map(Number), [1, 2, 3, 4, 5, 27, 28, 29, 30]);
  await page.getByRole("button", { name: "Show 21 lines without samples" }).click();
  assert.deepEqual((await numbers.allTextContents()).map(Number), Array.from({ length: 30 }, (_, i) => i + 1));
});

test("withheld source says why, and asks for a file only where one could help", async (t) => {
  const { page } = await openWork(t);
  for (const [code, targets] of [["checksum-differs", 1], ["several-versions", 0]]) {
    await page.route("**/api/v1/function?*", async (route) => {
      const reply = await (await route.fetch()).json();
      await route.fulfill({ json: { ...reply, withheld: [{ file: reply.lines[0].file, code, message: `the cause is ${code}` }] } });
    });
    await page.reload();
    await sees(page, ".source-wanted p", new RegExp(`^The cause is ${code}\\.$`));
    assert.equal(await page.locator(".drop-target").count(), targets);
  }
});

test("the command for a source file attaches it", async (t) => {
  const { server, page, profile } = await openWork(t);
  await page.locator(".source-wanted").getByRole("button", { name: "Copy" }).click();
  await runFix(await copied(page, "Command"));
  await settled(server, profile.id);
  await page.reload();
  await sees(page, ".source .hot", "int work(void)");
});

test("markup in names stays text in rows, the panel and the menu", async (t) => {
  const name = `${MARKUP}&x=1#`;
  const { page } = await openTab(t, recordingOf({ [`${name};leaf`]: 1 }, { comm: "<b>x</b>" }), "tab=functions&function=leaf");
  await page.getByLabel("Callers").getByRole("link").click();
  await sees(page, ".function-panel h2", name);
  await sees(page, "tr.open", name);
  await page.getByRole("button", { name: "Actions" }).click();
  assert.equal(await page.locator("main img, dialog img").count(), 0);
  await page.getByRole("menuitem", { name: "Copy name" }).click();
  assert.equal(await copied(page, "Name"), name);
  await page.getByRole("button", { name: "Thread", exact: true }).click();
  await shows(page, "name", ["<b>x</b> 100"]);
});

test("a link to an absent function or event says so", async (t) => {
  const { page, profile } = await openTab(t, recording, "tab=functions&function=gone&sort=x&by=y", { refusals: [400] });
  await sees(page, ".function-panel", "No samples have this function");
  await shows(page, "name", ["lex", "parse", "main", "draw"]);
  await page.goto(`${profile.url}?tab=functions&event=absent`);
  await sees(page, ".notice", "Could not load the functions");
});

test("a screen reader is told which row the arrows are on", async (t) => {
  const { page } = await openTab(t, recording, "tab=functions");
  await shows(page, "name", ["lex", "parse", "main", "draw"]);
  await press(page, "ArrowDown", "ArrowDown");
  const session = await page.context().newCDPSession(page);
  const { nodes } = await session.send("Accessibility.getFullAXTree");
  const grid = nodes.find(({ role }) => role?.value === "grid");
  const property = (wanted) => grid.properties.find(({ name }) => name === wanted).value;
  assert.deepEqual([grid.name.value, property("focused").value], ["Functions", true]);
  const [{ backendDOMNodeId }] = property("activedescendant").relatedNodes;
  const row = nodes.find((node) => node.backendDOMNodeId === backendDOMNodeId);
  assert.equal(row.role.value, "row");
  assert.match(row.name.value, /30\.0%.* parse/);
});

test("rows can be modules, which lead to their functions, or lines", async (t) => {
  const recorded = recordingOfProgram(await compileProgram(["other", "work"]), { "main;work": 3, "main;other": 1 });
  const { page } = await openTab(t, recorded, "tab=functions&by=line");
  await sees(page, "td.name", "app.c:2");
  await shows(page, "samples", ["3", "1", ""]);
  await page.getByRole("button", { name: "Module", exact: true }).click();
  await shows(page, "samples", ["4"]);
  await press(page, "ArrowDown");
  await press(page, "Enter");
  await shows(page, "name", ["work", "other", "main"]);
  assert.match((await parameter(page, "module"))[0], /app$/);
});

test("a module lists only its own functions, and a panel leaves out namesakes", async (t) => {
  const sample = (...frames) => `app 7 1.000000: 1 cpu-clock:\n${frames.map((frame) => `\t10 ${frame}\n`).join("")}\n`;
  const script = sample("run (/app)", "main (/app)") + sample("run (/app-helper.so)", "start (/app)").repeat(3);
  const { page } = await openTab(t, script, "tab=functions&by=module");
  await page.locator("td.name", { hasText: /app$/ }).click();
  await shows(page, "name", ["run", "start", "main"]);
  await page.locator("td.name", { hasText: "run" }).click();
  await sees(page, ".figures", "Total 25.0%");
  assert.deepEqual(await page.getByLabel("Callers").locator("code").allTextContents(), ["main"]);

  await page.getByRole("link", { name: "Remove the filter module" }).click();
  await shows(page, "name", ["run", "run", "start", "main"]);
  await page.locator(".namesakes").getByRole("link", { name: "app-helper.so" }).click();
  await sees(page, ".figures", "Total 75.0%");
  await sees(page, "tr.open", "75.0%");
  assert.equal(await page.locator("tr.open").count(), 1);
});

test("a line opens its function, with that line marked", async (t) => {
  const recorded = recordingOfProgram(await compileProgram(["other", "work"]), { "main;work": 3, "main;other": 1 });
  const { page } = await openTab(t, recorded, "tab=functions&by=line");
  await page.locator("td.name", { hasText: "app.c:2" }).click();
  await sees(page, ".function-panel h2", "work");
  await sees(page, ".source [aria-current] th", "2");
  await sees(page, "tr.open", "app.c:2");
});

test("i gives an inlined function's weight to its caller, and back", async (t) => {
  const script = "app 7 1.000000: 1 cpu-clock:\n\t10 inner (inlined)\n\t10 outer (/app)\n\t20 main (/app)\n\n";
  const { page } = await openTab(t, script.repeat(3), "tab=functions");
  await shows(page, "name", ["inner", "main", "outer"]);
  await press(page, "i");
  await shows(page, "name", ["outer", "main"]);
  await shows(page, "samples", ["3", ""]);
  await press(page, "i");
  await shows(page, "name", ["inner", "main", "outer"]);
});

import assert from "node:assert/strict";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { push } from "../support/series.js";
import { becomes, copied, openDashboard, parameter, press, sees, seesToast } from "./browser.js";
import { mainPath, test } from "./main-paths.js";
import { MARKUP, openTab, showsColumn } from "./tables.js";

const STACKS = { "main;parse;lex;read": 40, "main;parse": 20, "main;draw;read": 10, "main;draw": 25, [`main;${MARKUP}`]: 5 };
const FOLDED = Object.entries(STACKS).map(([stack, count]) => `${stack} ${count}\n`).join("");
const HOT = ["-main", " -parse", "  -lex", "   read", " +draw", ` ${MARKUP}`];

/** Each row is indented by its level, with "-" if it is expanded and "+" if it can be. */
function showsRows(page, expected) {
  const describe = (rows) =>
    rows.map((row) => " ".repeat(row.ariaLevel - 1) + ({ true: "-", false: "+" }[row.ariaExpanded] ?? "") + row.querySelector("code").title);
  return becomes(() => page.getByRole("treegrid").locator("tr[aria-level]").evaluateAll(describe), expected);
}
const isOn = (page, name) => becomes(() => page.locator(".current code").allInnerTexts(), [name]);
const rowOf = (page, name) => page.locator("td.name", { hasText: name }).first();

mainPath("the tree opens along the hot path, and keys, clicks, links and Back change it", async (t) => {
  const { page } = await openTab(t, FOLDED, "tab=tree");
  await showsRows(page, HOT);
  await showsColumn(page, "Call tree", "total", ["100 100%", "60 60.0%", "40 40.0%", "40 40.0%", "35 35.0%", "5 5.0%"]);
  await showsColumn(page, "Call tree", "self", ["–", "20 20.0%", "–", "40 40.0%", "25 25.0%", "5 5.0%"]);

  await press(page, "ArrowDown", "ArrowRight", "ArrowLeft");
  await showsRows(page, ["-main", " +parse", " +draw", ` ${MARKUP}`]);
  await rowOf(page, "draw").click();
  const clicked = ["-main", " +parse", " -draw", "  read", ` ${MARKUP}`];
  await showsRows(page, clicked);
  const before = await parameter(page, "row");
  await press(page, "ArrowRight");
  await becomes(async () => (await parameter(page, "row"))[0] === before[0], false);
  await press(page, "y");
  const colleague = await page.context().newPage();
  await colleague.goto(await copied(page, "Link"));
  await showsRows(colleague, clicked);
  await isOn(colleague, "read");

  await page.goBack();
  await showsRows(page, ["-main", " +parse", " +draw", ` ${MARKUP}`]);
  await press(page, "x");
  await showsRows(page, ["+main"]);
  await press(page, "h");
  await showsRows(page, HOT);
  await isOn(page, "read");
  await press(page, "ArrowLeft", "Enter");
  await sees(page, ".function-panel h2", "lex");
});

test("bottom-up starts from each function's self weight in all threads, and has the frame's menu", async (t) => {
  const writer = new PerfWriter().comm(7, "one").comm(8, "two");
  writer.stacks({ "main;walk;walk;read": 5, "main;walk": 2 }, { pid: 7, period: 1e6 });
  writer.stacks({ "main;draw;read": 3 }, { pid: 8, period: 1e6 });
  const { page } = await openTab(t, writer.file(), "tab=tree");
  await showsRows(page, ["-one", " -main", "  -walk", "   -walk", "    read", "+two"]);
  await page.getByRole("button", { name: "Bottom-up" }).click();
  await showsRows(page, ["-read", " -walk", "  -walk", "   main", " +draw", "+walk"]);
  await press(page, "r");
  await showsRows(page, ["-read", " -walk", "  main", " +draw", "+walk"]);
  await showsColumn(page, "Call tree", "self", ["8.00 ms 80.0%", "5.00 ms 50.0%", "5.00 ms 50.0%", "3.00 ms 30.0%", "2.00 ms 20.0%"]);
  await showsColumn(page, "Call tree", "total", ["8.00 ms 80.0%", "", "", "", "7.00 ms 70.0%"]);
  await rowOf(page, "draw").click({ button: "right" });
  await page.getByRole("menuitem", { name: "Focus" }).click();
  await showsRows(page, ["-read", " -draw", "  main"]);
});

test("a search keeps the stacks with a match, and n goes to each", async (t) => {
  const { page } = await openTab(t, recordingOf(STACKS), "tab=tree");
  await sees(page, "td.name", "lex");
  await press(page, "/");
  await page.keyboard.type("READ");
  await press(page, "Enter");
  await sees(page, "output", "1 match, 50.0%");
  await showsRows(page, ["-app", " -main", "  -parse", "   -lex", "    read", "  +draw"]);
  await isOn(page, "read");
  await press(page, "n");
  await showsRows(page, ["-app", " -main", "  -parse", "   -lex", "    read", "  -draw", "   read"]);
  await sees(page, ".current .matched", "10.0%");
  await press(page, "n");
  await sees(page, ".current .matched", "40.0%");
  await press(page, "/", "z");
  await sees(page, ".notice", "No function matches");
});

test("no row is missing from a tree that is too large for one reply", async (t) => {
  const wide = Array.from({ length: 9000 }, (_, i) => `main;wide${i} 2\n`).join("");
  const { page } = await openTab(t, `${wide}main;narrow;deeper;needle 1\n`, "tab=tree", { refusals: [500] });
  await sees(page, "td.name", "wide0");
  assert.equal(await page.getByRole("treegrid").getAttribute("aria-rowcount"), "9003");
  assert.ok((await page.locator("tr[aria-level]").count()) < 60);

  await page.route("**/flame?*", (route) => route.fulfill({ status: 500 }), { times: 1 });
  await press(page, "End", "ArrowRight");
  await seesToast(page, "Could not expand the row.");
  await press(page, "h");
  await isOn(page, "needle");
  await page.reload();
  await sees(page, "td.name", "deeper");
  await press(page, "/");
  await page.keyboard.type("needle");
  await showsRows(page, ["-main", " -narrow", "  -deeper", "   needle"]);

  await press(page, "Escape", "v");
  await sees(page, "th.name", "callers");
  await sees(page, "td.name", "wide0");
  await press(page, "End", "h");
  await isOn(page, "main");
  assert.deepEqual((await page.locator("td.name code").allInnerTexts()).slice(-4), ["needle", "deeper", "narrow", "main"]);
});

test("merges and series have the tree, and it fits a phone", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 360, height: 740 } });
  const [one, two] = [await server.upload("main;a 1\n"), await server.upload("main;b 2\n")];
  await page.goto(`/merged?profile=${one.id}&profile=${two.id}&tab=tree`);
  await showsRows(page, ["-main", " b", " a"]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await rowOf(page, /^a/).click();
  await page.getByRole("button", { name: "Open the menu" }).click();
  await page.getByRole("menuitem", { name: "Ignore" }).click();
  await showsRows(page, ["-main", " b"]);

  await push(server, {}, Math.floor(Date.now() / 60_000 - 10) * 60, { "main;serve": 3e9, "main;collect": 1e9 });
  await page.goto("/explore?service=app&tab=tree&invert=1");
  await showsRows(page, ["-serve", " main", "+collect"]);
});

import assert from "node:assert/strict";

import { recordingOf } from "../support/perf-writer.js";
import { becomes, chooseFiles, copied, graphIsDrawn, openDashboard, parameter, press, sees, seesAfterPoll } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

const recording = recordingOf(
  { "main;parse": 3, "main;draw": 1 },
  { command: ["perf", "record", "-g", "./app", "-v"] },
);

test("the empty archive gives commands for this server, and fills when they are run", async (t) => {
  const { server, page } = await openDashboard(t, { fakeClock: true });
  await page.goto("/");
  await page.getByRole("button", { name: "Copy curl" }).click();
  assert.equal(await copied(page, "Command"), `curl -T perf.data ${server.url}/`);

  const { body, reply } = server.open("PUT", "/nightly?service=api");
  body.write(recording.subarray(0, 200));
  await seesAfterPoll(page, ".arrivals li", "nightly");
  body.end(recording.subarray(200));
  assert.equal((await reply).status, 201);
  await seesAfterPoll(page, ".archive:not(:has(.arrivals li)) tbody tr", "nightly");
  const cells = await page.locator("tbody td:not(.tick, .age, .duration, .group-links)").allTextContents();
  assert.deepEqual(cells, [
    "nightly",
    "./app -v",
    "service=api",
    "4 samples",
    "cpu-clock",
    "parse",
    "good",
  ]);
});

mainPath("a dropped file opens as a flame graph, and Back returns to the archive", async (t) => {
  const { page } = await openDashboard(t);
  await page.goto("/");
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], "run #1?.data"));
      return transfer;
    },
    [...recording],
  );
  await page.dispatchEvent("main", "dragover", { dataTransfer });
  await page.click(".drop-overlay");
  await page.waitForSelector(".drop-overlay", { state: "hidden" });
  await page.dispatchEvent("main", "dragover", { dataTransfer });
  await sees(page, ".drop-overlay", "Drop to upload");
  await page.dispatchEvent(".drop-overlay", "drop", { dataTransfer });
  await graphIsDrawn(page);
  assert.equal(await page.textContent("h1"), "run #1?.data");
  await page.goBack();
  await sees(page, "tbody tr", "run #1?.data");
});

mainPath("of two picked files, the bad one says why and the good one is kept", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [422] });
  await page.goto("/");
  const choose = () => page.getByRole("button", { name: "Choose a file" }).click();
  await chooseFiles(page, choose, { "empty.data": Buffer.alloc(0), "good.data": recording });
  assert.match(await page.textContent(".upload .failure"), /empty/);
  await sees(page, ".upload a", "Open the flame graph");
  assert.deepEqual(
    (await server.api("profiles")).profiles.map(({ name }) => name),
    ["good.data"],
  );
});

const tickBox = (page, name) => page.getByLabel(`Tick ${name}`, { exact: true });
const action = (page, name) => page.getByRole("button", { name, exact: true });

async function lists(page, expected) {
  const names = page.locator('.archive .pane[aria-busy="false"] tbody .name a');
  await becomes(() => names.allTextContents(), expected);
}

async function searchFor(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
}

/** run-1 to run-5; the first three are of the commit `old`. `ids[n]` is run-n's. */
async function openRuns(t, { pageSize, ...options } = {}) {
  const { server, page } = await openDashboard(t, options);
  const ids = [];
  for (const n of [1, 2, 3, 4, 5]) {
    const labels = { commit: n < 4 ? "old" : "new", team: n % 2 ? "core infra" : "web" };
    ids[n] = (await server.upload(recording, { _name: `run-${n}`, _time: n, ...labels })).id;
  }
  // Small pages stand in for pages of a hundred.
  if (pageSize)
    await page.route("**/api/v1/profiles{,?*}", (route) => {
      const url = new URL(route.request().url());
      url.searchParams.set("limit", pageSize);
      return route.continue({ url: url.href });
    });
  await page.goto("/");
  await sees(page, "tbody tr", "run-5");
  return { server, page, ids };
}

test("older profiles are a page away, in the same search, and the keys open one", async (t) => {
  const { page } = await openRuns(t, { pageSize: 2 });
  await searchFor(page, 'team="core infra"');
  await lists(page, ["run-5", "run-3"]);
  await page.getByRole("link", { name: "Older" }).click();
  await lists(page, ["run-1"]);
  await page.goBack();
  await lists(page, ["run-5", "run-3"]);
  await press(page, "ArrowDown", "ArrowDown", "Enter");
  await graphIsDrawn(page);
  assert.equal(await page.textContent("h1"), "run-3");
});

test("one box searches text and labels, and a search is one step of Back", async (t) => {
  const { page } = await openRuns(t, { refusals: [400] });
  await press(page, "/");
  await page.keyboard.type("commit!=");
  await page.waitForURL(/q=/);
  await page.keyboard.type("new team=~c.*");
  await press(page, "Enter");
  await lists(page, ["run-3", "run-1"]);
  assert.equal(await page.textContent(":focus"), "run-3");
  await page.goBack();
  await lists(page, ["run-5", "run-4", "run-3", "run-2", "run-1"]);
  assert.equal(await page.getByRole("searchbox").inputValue(), "");

  await searchFor(page, "RUN-2 commit=old");
  await lists(page, ["run-2"]);
  await searchFor(page, "commit=~(");
  await sees(page, ".notice", "Could not search");
  await searchFor(page, "commit=ne");
  await sees(page, ".notice", "No profile matches");
  await page.getByRole("link", { name: "commit=new" }).click();
  await lists(page, ["run-5", "run-4"]);
});

mainPath("a label filters: from a profile's header, from a row, and by the keys", async (t) => {
  const { page, ids } = await openRuns(t);
  await page.goto(`/p/${ids[1]}`);
  await page.getByRole("link", { name: "team=core infra" }).click();
  await lists(page, ["run-5", "run-3", "run-1"]);
  await page.getByRole("link", { name: "commit=old" }).first().click();
  await lists(page, ["run-3", "run-1"]);
  assert.equal(await page.getByRole("searchbox").inputValue(), 'team="core infra" commit=old');
  await press(page, "Escape");
  await lists(page, ["run-5", "run-4", "run-3", "run-2", "run-1"]);
  await press(page, "Home", "ArrowRight", "Enter");
  await lists(page, ["run-5", "run-4"]);
});

test("a range of ticks moves no row, and merges", async (t) => {
  const { page, ids } = await openRuns(t);
  const before = await tickBox(page, "run-1").boundingBox();
  await tickBox(page, "run-4").click();
  assert.ok(await action(page, "Merge").isDisabled());
  await tickBox(page, "run-2").click({ modifiers: ["Shift"] });
  await sees(page, ".tick-bar", "3 ticked");
  assert.deepEqual(await tickBox(page, "run-1").boundingBox(), before);
  await action(page, "Merge").click();
  await sees(page, "h1", "3 profiles, merged");
  assert.deepEqual(await parameter(page, "profile"), [ids[4], ids[3], ids[2]]);
  await page.goBack();
  await sees(page, ".tick-bar", "3 ticked");
});

test("a baseline outlives paging, searching and reloading, and is compared", async (t) => {
  const { page, ids } = await openRuns(t, { pageSize: 2 });
  await searchFor(page, "commit=old");
  await lists(page, ["run-3", "run-2"]);
  await tickBox(page, "all on this page").click();
  await page.getByRole("link", { name: "Older" }).click();
  await lists(page, ["run-1"]);
  await tickBox(page, "run-1").click();
  await sees(page, ".tick-bar", "3 ticked, 2 not on this page");
  await action(page, "Baseline").click();
  await sees(page, "tbody tr", "baseline");
  assert.ok(await action(page, "Compare").isDisabled());
  await searchFor(page, "commit=new");
  await lists(page, ["run-5", "run-4"]);
  await page.reload();
  await lists(page, ["run-5", "run-4"]);
  await press(page, "Home", "x", "ArrowDown", "Space", "c"); // the reload restores the focus
  await sees(page, ".tick-bar", "candidate 2 runs");
  await press(page, "d");
  await page.waitForURL(/\/compare/);
  assert.deepEqual(await parameter(page, "base.profile"), [ids[3], ids[2], ids[1]]);
  assert.deepEqual(await parameter(page, "profile"), [ids[5], ids[4]]);
});

test("ticks and the focus stay with their profiles while the list changes", async (t) => {
  const { server, page, ids } = await openRuns(t, { fakeClock: true });
  await press(page, "ArrowDown", "ArrowDown", "x");
  await server.request("PATCH", `/api/v1/profiles/${ids[2]}`, { body: '{"pinned": true}' });
  await server.upload(recording, { _name: "run-6" });
  await seesAfterPoll(page, "tbody tr", "run-6");
  assert.equal(await page.textContent(":focus"), "run-4");
  assert.deepEqual(await page.locator("tbody tr:has(:checked) .name").allTextContents(), ["run-4"]);
  const pinned = page.locator("tr", { has: page.getByRole("img", { name: "Pinned" }) });
  assert.deepEqual(await pinned.locator(".name a").allTextContents(), ["run-2"]);
});

test("markup in a name or a label stays text, and such a label still filters", async (t) => {
  const { server, page } = await openRuns(t, { fakeClock: true });
  const markup = '~<img src=x onerror="alert(1)"> & (';
  await server.upload(recording, { _name: markup, note: markup });
  await seesAfterPoll(page, "tbody tr", markup);
  await page.getByRole("link", { name: `note=${markup}` }).click({ position: { x: 8, y: 8 } });
  await lists(page, [markup]);
  assert.equal(await page.locator("main img").count(), 0);
});

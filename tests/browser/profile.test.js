import assert from "node:assert/strict";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { becomes, graphIsDrawn, openDashboard, press, sees, seesToast } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

test("the event picker changes the graph", async (t) => {
  const { server, page } = await openDashboard(t);
  const recording = recordingOf({
    "cpu-clock": { work: 3 },
    "page-faults": { touch: 2 },
    cycles: {},
  });
  await page.goto((await server.upload(recording)).url);
  await graphIsDrawn(page);
  assert.deepEqual(await page.locator("option").allTextContents(), [
    "cpu-clock · 3.00 µs, 3 samples",
    "page-faults · 2,000 events, 2 samples",
    "cycles · 0 samples",
  ]);
  await page.getByLabel("Event").selectOption("page-faults");
  await graphIsDrawn(page);
  await page.locator("canvas").hover({ position: { x: 50, y: 50 } });
  await sees(page, ".full-name", "touch");
  await page.getByLabel("Event").selectOption("cycles");
  await sees(page, ".notice", "Nothing to show");
});

test("missing symbols show in the archive, and on the profile with their fix", async (t) => {
  const { server, page } = await openDashboard(t);
  const writer = new PerfWriter().comm(7, "app");
  writer.mmap({
    pid: 7,
    path: "/gone/app",
    address: 0x1000,
    size: 0x1000,
    buildId: "ab".repeat(20),
  });
  const { warnings } = await server.upload(
    writer.sample({ pid: 7, user: [0x1100, 0x1200] }).file(),
  );
  await page.goto("/");
  await page.getByText("missing symbols").click();
  await graphIsDrawn(page);
  const health = await page.getByLabel("Health").textContent();
  assert.match(health, /100% of samples are in app \(abababab\)/);
  assert.ok(health.includes(warnings[0].fix), health);
  await becomes(() => page.locator(".legend li").allTextContents(), ["app", "unnamed"]);
});

test("uploaded text is only ever text", async (t) => {
  const { server, page } = await openDashboard(t);
  const markup = "<img src=x onerror=alert(1)>";
  const recording = recordingOf({ [markup]: 1 }, { command: [markup] });
  await server.upload(recording, { _name: markup, note: markup });
  await page.goto("/");
  await page.getByRole("link", { name: markup, exact: true }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  await page.getByRole("link", { name: markup, exact: true }).click();
  await graphIsDrawn(page);
  await page.locator("canvas").hover({ position: { x: 50, y: 50 } });
  for (const place of ["h1", ".chip", ".facts", ".full-name"]) await sees(page, place, markup);
  assert.equal(await page.locator("main img").count(), 0);
});

test("a wrong link says what is wrong and offers a way on", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [400, 404, 422] });
  await page.goto("/p/nosuchid");
  await sees(page, ".notice", 'no profile with the id "nosuchid"');
  await page.getByRole("link", { name: "Go to the archive" }).click();
  await sees(page, "h1", "No profiles yet");

  const { url } = await server.upload(recordingOf({ work: 1 }));
  await page.goto(`${url}?event=nosuchevent`);
  await sees(page, ".notice", 'no event called "nosuchevent"');
  assert.equal(await page.locator("option:checked").textContent(), "nosuchevent · not recorded");
  await page.getByLabel("Event").selectOption("cpu-clock");
  await graphIsDrawn(page);
  assert.equal(page.url(), url);

  await page.goto(`${url}?zoom=00000000`);
  await seesToast(page, "not in this view");
  assert.equal(page.url(), url);
});

test("nothing overflows a window 800 pixels wide", async (t) => {
  const { server, page } = await openDashboard(t, { viewport: { width: 800, height: 600 } });
  const long = "long".repeat(60);
  const { url } = await server.upload(recordingOf({ [long]: 1 }, { command: [long] }), {
    _name: long,
    label: long,
  });
  for (const [link, ready] of [
    ["/", "tbody tr"],
    [url, "canvas[width]"],
  ]) {
    await page.goto(link);
    await page.locator(ready).waitFor();
    assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 800);
  }
});

mainPath("name, labels, note and pin are edited, and a mistake loses nothing", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [400] });
  const { id, url } = await server.upload(recordingOf({ work: 1 }), { env: "dev", old: "1" });
  await page.goto(url);
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Name", { exact: true }).fill("before the fix");
  await page.getByLabel("Note").fill("<b>slow</b>\nsince Monday");
  await page.getByLabel("Pinned").check();
  await page.getByLabel("Labels").fill("env=prod\n9lives=1");
  await page.getByRole("button", { name: "Save" }).click();
  await sees(page, "dialog .failure", "9lives");
  await page.getByLabel("Labels").fill("env=prod\n\nteam = a=b\n");
  await page.getByRole("button", { name: "Save" }).click();
  await sees(page, "h1", "before the fix");
  await sees(page, ".note", "<b>slow</b>");
  const { labels, note, pinned } = await server.api(`profiles/${id}`);
  assert.deepEqual([labels, note, pinned], [{ env: "prod", team: "a=b" }, "<b>slow</b>\nsince Monday", true]);
});

test("deleting asks twice", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [404] });
  await page.goto((await server.upload(recordingOf({ work: 1 }))).url);
  await graphIsDrawn(page); // or its request could come after the profile has gone
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("button", { name: "Delete…" }).click();
  assert.equal((await server.api("profiles")).profiles.length, 1);
  await page.getByRole("button", { name: "Delete for good" }).click();
  await sees(page, "h1", "No profiles yet");
});

test("merged profiles are summed, under the labels that they share", async (t) => {
  const { server, page } = await openDashboard(t);
  const one = await server.upload(recordingOf({ work: 1 }), { service: "api", run: "1" });
  const two = await server.upload(recordingOf({ work: 2 }), { service: "api", run: "2" });
  await page.goto(`/merged?profile=${one.id}&profile=${two.id}`);
  await graphIsDrawn(page);
  await sees(page, "h1", "2 profiles, merged");
  assert.deepEqual(await page.locator(".identity .chip").allTextContents(), ["service=api"]);
  await page.locator("canvas").hover({ position: { x: 50, y: 50 } });
  await sees(page, ".tooltip", "3.00 µs, 3 samples");
});

test("a dialog that the server fails to send says so", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [503] });
  const { url } = await server.upload(recordingOf({ work: 1 }));
  await page.route(/(help|editor)\.js$/, (route) => route.fulfill({ status: 503 }));
  for (const name of ["Edit", "Keys"]) {
    await page.goto(url);
    await page.getByRole("button", { name }).click();
    await seesToast(page, "Check that stackyard is running");
  }
});

test("an id in a link is never read as a path", async (t) => {
  const { page } = await openDashboard(t, { refusals: [404] });
  const answered = page.waitForResponse(/api\/v1/);
  await page.goto("/merged?profile=..%2Flabels");
  assert.equal((await answered).status(), 404);
  await sees(page, ".notice", "Could not open this profile");
});

test("a merge says when only some of its profiles have the event", async (t) => {
  const { server, page } = await openDashboard(t);
  const first = await server.upload(recordingOf({ "cpu-clock": { work: 1 }, "page-faults": { work: 2 } }));
  const second = await server.upload(recordingOf({ work: 1 }));
  await page.goto(`/merged?profile=${first.id}&profile=${second.id}`);
  await graphIsDrawn(page);
  const titles = (await page.locator("option").allTextContents()).map((text) => text.split(" · ")[0]);
  assert.deepEqual(titles.sort(), ["cpu-clock", "page-faults (1 of 2 profiles)"]);
});

test("Try again is offered only where it can help", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [400, 404, 422, 503] });
  const { url } = await server.upload(recordingOf({ work: 1 }));
  const retry = page.getByRole("button", { name: "Try again" });
  for (const link of ["/p/nosuchid", "/merged?match=no=such", `${url}?event=nosuchevent`, "/?q=a=~("]) {
    await page.goto(link);
    await sees(page, ".notice", "Could not");
    assert.equal(await retry.count(), 0, link);
  }
  await page.route("**/api/v1/flame?*", (route) => route.fulfill({ status: 503 }), { times: 1 });
  await page.goto(`${url}?invert=1`);
  await retry.click();
  await page.locator(".legend li").waitFor();
});

test("digits open a merge's tabs in their order, as its help says", async (t) => {
  const { server, page } = await openDashboard(t);
  const [one, two] = [await server.upload("a 1\n"), await server.upload("b 1\n")];
  await page.goto(`/merged?profile=${one.id}&profile=${two.id}`);
  await graphIsDrawn(page);
  await press(page, "7", "?");
  await sees(page, ".tabs [aria-current]", "Details");
  await sees(page, "dialog dt", "1to7");
  await sees(page, "dialog dt", "hnN");
});

test("counts of folded stacks are samples everywhere", async (t) => {
  const { server, page } = await openDashboard(t);
  const { url } = await server.upload("main;work 3\nmain 1\n");
  await page.goto(`${url}?tab=functions&function=main`);
  await sees(page, ".figures", /4 samples.*1 sample$/);
  assert.equal(await page.locator("td.total").first().getAttribute("title"), "3 samples");
  await page.goto("/history?name=main");
  await sees(page, "td.total", "4 samples");
});

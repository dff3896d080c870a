import assert from "node:assert/strict";
import { test } from "node:test";

import { pushFleet } from "../support/fleet.js";
import { outputOf, temporaryFolder } from "../support/process.js";
import { push, T0 } from "../support/series.js";
import { becomes, openDashboard, parameter, press, sees, seesAfterPoll } from "./browser.js";
import { MARKUP, showsColumn } from "./tables.js";
import { pickTime, typeTime } from "./time-picker.js";

const now = () => Math.floor(Date.now() / 1000);
const showsNames = (page, names) => becomes(() => page.locator("td.name strong").allInnerTexts(), names);
/** A slice of ten minutes that has just ended, so that the service is running for as long as any test. */
const pushCores = (server, labels, cores) => push(server, labels, now() - 600, { work: cores * 600e9 }, { seconds: 600 });

/** Runs in the page. */
function timesStandApart() {
  const ticks = [...document.querySelectorAll(".time-axis span")].flatMap((tick) => [...tick.getClientRects()]);
  return ticks.length > 0 && ticks.slice(1).every(({ left }, i) => left >= ticks[i].right);
}

test("the first screen shows a spike and a deploy, and one click explains each", async (t) => {
  const { server, page } = await openDashboard(t);
  const { start, end, spike } = await pushFleet(server);
  await page.goto(`/explore?from=${start}&to=${end}`);
  await showsNames(page, ["search", "checkout", "gateway", "cache", "billing"]);
  await sees(page, ".summary", "5 services · 1 spike · 1 deploy");
  await showsColumn(page, "Services", "processes", ["2", "3", "1", "1", ""]);
  await showsColumn(page, "Services", "version", ["2.0.1", "1.5.0", "9f2c41d", "", ""]);
  await sees(page, "td.use", "854 MB");
  for (const width of [390, 760, 1000, 1200]) {
    await page.setViewportSize({ width, height: 700 });
    await becomes(() => page.evaluate(timesStandApart), true);
  }

  await page.getByRole("link", { name: /^Spike ×[23]/ }).click();
  assert.deepEqual(await parameter(page, "select.from"), [String(spike.start)]);
  await sees(page, "main", /compile_regex used more/);
  await page.goBack();
  await showsNames(page, ["search", "checkout", "gateway", "cache", "billing"]);
  await press(page, "ArrowDown", "ArrowDown", "d");
  await sees(page, "main", /validate_coupon used/);
  await page.goBack();

  await page.getByLabel("Chart of gateway").hover();
  await sees(page, ".reading", /\d\d:\d\d · 0\.1\d+ cores/);
  await page.getByLabel("Chart of gateway").click();
  const [from, to] = [await parameter(page, "select.from"), await parameter(page, "select.to")].map(Number);
  assert.ok(to - from === 60 && Math.abs(from - (start + 1800)) <= 60, `${from} to ${to}`);
  await page.goBack();

  await sees(page, "td.last", "3 d ago");
  await page.getByRole("link", { name: "billing" }).click();
  await page.locator(".flame canvas[width]").waitFor();
  await page.goBack();

  await page.setViewportSize({ width: 360, height: 700 });
  await sees(page, ".service-flag", "Deploy +");
  const overflows = (elements) => elements.filter((element) => element.scrollWidth > element.clientWidth).length;
  assert.equal(await page.locator("main, .long-table, td.use").evaluateAll(overflows), 0);
});

test("services are searched, sorted and opened by keyboard, and each step is a link", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [400] });
  await pushCores(server, { service: "api", region: "eu" }, 1);
  await pushCores(server, { service: "api", region: "us" }, 2);
  await pushCores(server, { service: MARKUP, region: "us", version: MARKUP }, 0.5);
  await page.goto("/explore");
  await showsColumn(page, "Services", "use", ["3.00 cores", "0.500 cores"]);
  await page.getByRole("button", { name: "Service", exact: true }).click();
  await page.reload();
  await showsNames(page, [MARKUP, "api"]);

  const search = page.getByRole("searchbox");
  await search.fill("nothing");
  await sees(page, ".notice", "No service matches");
  await search.fill("region=~(");
  await sees(page, ".notice", "Could not load the services");
  await search.fill("region=eu");
  await showsColumn(page, "Services", "use", ["1.00 cores"]);
  await press(page, "Enter");
  assert.deepEqual([await parameter(page, "service"), await parameter(page, "match")], [["api"], ["region=eu"]]);
  await page.goBack();
  await showsNames(page, ["api"]);
  await press(page, "Escape");
  await showsNames(page, [MARKUP, "api"]);
  await press(page, "ArrowDown", "Enter");
  assert.deepEqual(await parameter(page, "service"), [MARKUP]);
});

test("a long list draws only what is in view, and an update keeps the place in it", async (t) => {
  const { server, page } = await openDashboard(t, { fakeClock: true });
  for (let i = 1; i <= 60; i++) await pushCores(server, { service: `service-${i}` }, i);
  await page.goto("/explore");
  await sees(page, ".summary", "60 services");
  assert.ok((await page.locator(".sparkline").count()) < 40);
  await press(page, "End");
  await pushCores(server, { service: "heaviest" }, 99);
  await seesAfterPoll(page, ".summary", "61 services");
  assert.equal(await page.locator("tr.current strong").innerText(), "service-1");

  await page.route("**/api/v1/services*", (route) => route.fulfill({ contentType: "application/json", body: "{" }));
  await seesAfterPoll(page, ".summary", "Not up to date");
  await sees(page, "tr.current", "service-1");
  await page.unrouteAll();
  await seesAfterPoll(page, ".summary", "61 services");
});

test("a bare / is the archive until there are series, however old", async (t) => {
  const { server, page } = await openDashboard(t);
  await page.goto("/");
  await page.waitForURL("/archive");
  await push(server, {}, T0, { work: 1 });
  await page.getByRole("link", { name: "stackyard" }).click();
  await page.waitForURL("/explore");
  await page.goBack();
  await page.waitForURL("/archive");
  await page.goto("/?q=nightly");
  await sees(page, "nav [aria-current]", "Archive");
});

test("with no services the page says how to send one, and shows it when it comes", async (t) => {
  const { page, server } = await openDashboard(t, { fakeClock: true });
  await page.goto("/explore");
  await sees(page, ".shell", `stackyard agent --server ${server.url} --pid`);
  assert.doesNotMatch(await page.locator("main").innerText(), /token/i);
  await page.getByRole("button", { name: "curl", exact: true }).click();
  const command = await page.locator(".shell code").innerText();
  await outputOf("sh", ["-c", `echo 'main;work 5' >cpu.pprof; ${command} --fail`], { cwd: temporaryFolder() });
  await seesAfterPoll(page, "td.name", "api");
  await page.getByRole("button", { name: "Add a service" }).click();
  await sees(page, "dialog .shell", "stackyard agent");
});

test("a team's server asks for a push token", async (t) => {
  const { page, server } = await openDashboard(t, { team: { args: ["--anonymous", "read"] } });
  await page.goto("/explore");
  await sees(page, ".shell", `stackyard token add fleet --role push --server ${server.url}`);
  await page.getByRole("button", { name: "Node.js" }).click();
  await sees(page, ".shell", "authToken: process.env.STACKYARD_TOKEN");
});

test("the time picker takes presets, typed times and keys", async (t) => {
  const { server, page } = await openDashboard(t, { timezoneId: "Asia/Kolkata" });
  await push(server, {}, T0, { work: 1 });
  await page.goto("/explore");
  const range = async () => [...(await parameter(page, "from")), ...(await parameter(page, "to"))];
  await sees(page, "td.plot", "Nothing in this range");
  await pickTime(page, "Last 7 days");
  await page.getByLabel("Chart of app").waitFor();
  assert.ok(await page.getByRole("button", { name: "Later" }).isDisabled());

  await typeTime(page, "25:00");
  await sees(page, "dialog .failure", "“25:00” is not a time");
  await sees(page, "dialog footer", "UTC+5:30");
  await press(page, "Escape");
  assert.deepEqual(await range(), ["now-7d"]);

  await typeTime(page, new Date(1000 * T0).toISOString());
  await sees(page, ".time-opener", "05:25 – 05:35");
  assert.deepEqual(await range(), [`${T0 - 300}`, `${T0 + 300}`]);
  await press(page, "[", "-");
  assert.deepEqual(await range(), [`${T0 - 1200}`, `${T0}`]);
  await page.goBack();
  await sees(page, ".time-opener", "05:15 – 05:25");
  await press(page, "t", "ArrowDown", "ArrowDown", "Enter");
  await sees(page, ".time-opener", "Last 15 minutes");
  assert.equal(await page.locator(".time-opener:focus").count(), 1);

  await press(page, "t");
  await page.mouse.click(5, 600);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.deepEqual(await range(), ["now-15m"]);
});

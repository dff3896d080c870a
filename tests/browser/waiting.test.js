// The waiting tab's times.
import assert from "node:assert/strict";
import { test } from "node:test";

import { pprofOf } from "../support/pprof-writer.js";
import { becomes, graphIsDrawn, openDashboard, parameter, sees } from "./browser.js";
import { openTab } from "./tables.js";

const wait = (thread, time, seconds, frames) =>
  `${thread} ${time}.000000: ${seconds * 1e9} off-cpu:\n${frames.map((name) => `\t1 ${name}+0x1 (/app)\n`).join("")}\n`;

test("waiting is split into blocked and runnable, and clipped to the time range", async (t) => {
  const { server, page } = await openDashboard(t);
  const waits = [wait("db 1/7", 10, 4, ["read"]), wait("db 1/7", 14, 1, ["[run queue]", "read"]), wait("web 1/8", 12, 2, ["[preempted]", "spin"])];
  const { url } = await server.upload(waits.join(""));
  await page.goto(`${url}?tab=waiting`);
  await sees(page, ".waiting thead", /Waited.*Blocked.*Runnable/s);
  await sees(page, ".waiting tbody tr", /db.*5\.00 s.*4\.00 s.*1\.00 s/);
  await sees(page, ".waiting tbody tr", /web.*2\.00 s.*0 s.*2\.00 s/);

  await page.goto(`${url}?tab=waiting&start=0.5&end=1.5`);
  await sees(page, ".waiting tbody tr", /db.*1\.00 s.*100%/);
  assert.equal(await page.locator(".waiting .runnable").count(), 0);
});

test("a runtime's own waits are offered by kind", async (t) => {
  const events = { cpu: "nanoseconds", lock: "nanoseconds", park: "nanoseconds" };
  const { page } = await openTab(t, pprofOf({ "main;work": [1e9, 2e9, 3e9] }, { events }), "tab=waiting");
  await becomes(() => page.locator(".notice a").allInnerTexts(), ["lock · 2.00 s", "park · 3.00 s"]);
  await page.getByRole("link", { name: "park" }).click();
  await graphIsDrawn(page);
  assert.deepEqual(await parameter(page, "event"), ["park"]);
});

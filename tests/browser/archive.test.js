import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { clipboard, graphIsDrawn, openDashboard, sees } from "./browser.js";

const recording = recordingOf(
  { "main;parse": 3, "main;draw": 1 },
  { command: ["perf", "record", "-g", "./app", "-v"] },
);

test("the empty archive gives commands for this server, and fills when they are run", async (t) => {
  const { server, page } = await openDashboard(t);
  await page.goto("/");
  await page.getByRole("button", { name: "Copy curl" }).click();
  await sees(page, ".toast", "Command copied");
  assert.equal(await clipboard(page), `curl -T perf.data ${server.url}/`);

  const { body, reply } = server.open("PUT", "/nightly?service=api");
  body.write(recording.subarray(0, 200));
  await sees(page, ".arrivals li", "nightly");
  body.end(recording.subarray(200));
  assert.equal((await reply).status, 201);
  await sees(page, "tbody tr", "nightly");
  await page.locator(".arrivals li").waitFor({ state: "detached" });
  const cells = await page.locator("tbody td:not(.age, .duration)").allTextContents();
  assert.deepEqual(cells, [
    "nightly",
    "./app -v",
    "service=api",
    "4",
    "cpu-clock",
    "parse",
    "good",
  ]);
});

test("a dropped file opens as a flame graph, and Back returns to the archive", async (t) => {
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
  await sees(page, ".drop-veil", "Drop to upload");
  await page.dispatchEvent(".drop-veil", "drop", { dataTransfer });
  await graphIsDrawn(page);
  assert.equal(await page.textContent("h1"), "run #1?.data");
  await page.goBack();
  await sees(page, "tbody tr", "run #1?.data");
});

test("of two picked files, the bad one says why and the good one is kept", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [422] });
  await page.goto("/");
  const choosing = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Choose a file" }).click();
  const file = (name, buffer) => ({ name, buffer, mimeType: "application/octet-stream" });
  await (
    await choosing
  ).setFiles([file("empty.data", Buffer.alloc(0)), file("good.data", recording)]);
  assert.match(await page.textContent(".upload .failure"), /empty/);
  await sees(page, ".upload a", "Open the flame graph");
  assert.deepEqual(
    (await server.api("profiles")).profiles.map(({ name }) => name),
    ["good.data"],
  );
});

test("older profiles are a page away, and the keys open one", async (t) => {
  const { server, page } = await openDashboard(t);
  for (const n of [1, 2, 3]) await server.upload(recording, { _name: `run-${n}`, _time: n });
  // Pages of two stand in for pages of a hundred.
  await page.route("**/api/v1/profiles{,?*}", (route) => {
    const url = new URL(route.request().url());
    url.searchParams.set("limit", "2");
    return route.continue({ url: url.href });
  });
  await page.goto("/");
  await page.getByRole("link", { name: "Older" }).click();
  await sees(page, "tbody tr", "run-1");
  assert.deepEqual(await page.locator("tbody a").allTextContents(), ["run-1"]);
  await page.goBack();
  await sees(page, "tbody tr", "run-3");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await graphIsDrawn(page);
  assert.equal(await page.textContent("h1"), "run-2");
});

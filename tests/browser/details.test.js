import assert from "node:assert/strict";

import { recordingOf } from "../support/perf-writer.js";
import { parseFolded } from "../support/server.js";
import { download, sees } from "./browser.js";
import { mainPath, test } from "./main-paths.js";
import { MARKUP, openTab } from "./tables.js";

const recording = recordingOf(
  { "cpu-clock": { "main;a": 5 }, "page-faults": { "main;a": 2, "main;b": 1 } },
  { host: MARKUP, arch: "riscv64", command: ["perf", "record", MARKUP] },
);

test("details tell the command, the machine and every warning, as text", async (t) => {
  const { server, page } = await openTab(t, recording, "tab=details");
  await sees(page, '[aria-label="Recording"]', `perf record '${MARKUP}'`);
  await sees(page, '[aria-label="Machine"]', `Host${MARKUP}Architectureriscv64`);
  await sees(page, '[aria-label="Completeness"]', "Whole stacks100%");
  assert.equal(await page.locator("main img").count(), 0);

  const cut = await server.upload(recordingOf({ main: 9 }, { pipe: true }).subarray(0, -10));
  await page.goto(`${cut.url}?tab=details`);
  for (const title of ["ends early", "no call stacks"]) await sees(page, '[aria-label="Warnings"]', title);
});

mainPath("every export downloads, with the event and filters of the page", async (t) => {
  const { page } = await openTab(t, recording, "tab=details&ignore=b");
  await page.getByLabel("Event", { exact: true }).selectOption("page-faults");
  await sees(page, '[aria-label="Exports"]', "page-faults, with the filter above");
  const links = page.getByLabel("Exports").getByRole("link");
  const folded = await download(page, links.filter({ hasText: "Folded" }));
  assert.deepEqual(parseFolded(folded.toString()), { "app;main;a": 2000 });
  const files = new Set();
  for (const link of await links.all()) files.add((await download(page, link)).toString("hex"));
  assert.equal(files.size, 7);
});

test("the original comes with a caution, or is said to be gone", async (t) => {
  const { server, page } = await openTab(t, recording, "tab=details");
  await sees(page, '[aria-label="Original"]', "stack memory");
  assert.deepEqual(await download(page, page.getByLabel("Original").getByRole("link")), recording);
  await page.goto(`${(await server.upload(recording, { _original: "drop" })).url}?tab=details`);
  await sees(page, '[aria-label="Original"]', "not kept");
});

test("a merge exports its sum", async (t) => {
  const { server, page, profile } = await openTab(t, recording, "tab=details");
  await page.goto(`/merged?profile=${profile.id}&profile=${(await server.upload(recording)).id}&tab=details`);
  const folded = await download(page, page.getByRole("link", { name: "Folded stacks" }));
  assert.deepEqual(parseFolded(folded.toString()), { "app;main;a": 10000 });
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { PerfWriter, recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";
import { STACKS } from "../support/uploads.js";

const body = recordingOf(STACKS);
const namesOf = (page) => page.profiles.map((profile) => profile.name);

test("the list is newest first, and paging is undisturbed by ties and new uploads", async (t) => {
  const server = await startServer(t);
  assert.deepEqual(await server.api("profiles"), { profiles: [], next: null });
  for (const [_name, _time] of Object.entries({ a: 300, b: 100, c: 200, d: 200, e: 200, f: 50 }))
    await server.upload(body, { _name, _time });
  const pages = [await server.api("profiles", { limit: 2 })];
  await server.upload(body, { _name: "late" });
  while (pages.at(-1).next)
    pages.push(await server.api("profiles", { limit: 2, cursor: pages.at(-1).next }));
  assert.deepEqual(pages.map(namesOf), [["a", "e"], ["d", "c"], ["b", "f"]]);
});

test("the list takes a selection", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body, { _name: "wanted" });
  await server.upload(body);
  assert.deepEqual(namesOf(await server.api("profiles", { profile: id })), ["wanted"]);
});

test("the detail has the command, the duration, threads and modules", async (t) => {
  const server = await startServer(t);
  const buildId = "ab".repeat(20);
  const writer = new PerfWriter({ command: ["perf", "record", "./my app"] })
    .comm(7, "app")
    .mmap({ pid: 7, path: "/absent/libx.so", address: 0x10000, size: 0x1000, buildId })
    .comm(7, "helper", 8)
    .sample({ pid: 7, user: [0x10010], time: 2e9 })
    .sample({ pid: 7, user: [0x10010], time: 3e9 })
    .sample({ pid: 7, tid: 8, user: [0x10020], time: 4.5e9 });
  const detail = await server.api(`profiles/${(await server.upload(writer.file())).id}`);
  assert.equal(detail.command, "perf record './my app'");
  assert.equal(detail.duration, 2.5);
  assert.deepEqual(detail.threads, [
    { pid: 7, tid: 7, comm: "app", samples: 2 },
    { pid: 7, tid: 8, comm: "helper", samples: 1 },
  ]);
  assert.deepEqual(detail.modules, [
    {
      path: "/absent/libx.so", build_id: buildId, kind: "user", samples: 3, unnamed_samples: 3, cut_samples: 0, symbols: null,
      needs: "executable", fix: `curl -T /absent/libx.so ${server.url}/`,
    },
  ]);

  const dropped = await server.upload(writer.file(), { _original: "drop" });
  const [module] = (await server.api(`profiles/${dropped.id}`)).modules;
  assert.deepEqual([module.needs, module.fix], [undefined, undefined]);
});

test("an unknown id is a 404 wherever it is used", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body);
  assertRefused(await server.get("profiles/nothing"), 404, /nothing/);
  assertRefused(await server.get("profiles/nothing/original"), 404, /nothing/);
  for (const route of ["top", "flame", "export"])
    assertRefused(await server.get(route, { profile: [id, "nothing"] }), 404, /nothing/);
});

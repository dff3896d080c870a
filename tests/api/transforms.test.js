import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { build, describe, fixture, recordingAt } from "../support/elf.js";
import { recordingOf } from "../support/perf-writer.js";
import { startServer } from "../support/server.js";
import { assertEverywhere } from "../support/slices.js";

let server, profile;
before(async () => {
  server = await startServer(null);
  const stacks = { "main;walk;walk;leaf": 1, "main;walk;glue;walk": 2, "main;draw": 4, glue: 8 };
  profile = (await server.upload(recordingOf(stacks, { period: 1 }))).id;
});
after(() => server.stop());

const under = (comm, stacks) => Object.fromEntries(Object.entries(stacks).map(([path, weight]) => [`${comm};${path}`, weight]));

for (const [transform, expected] of [
  [{ focus: "al" }, { "main;walk;walk;leaf": 1, "main;walk;glue;walk": 2 }],
  [{ focus: ".*le.f" }, { "main;walk;walk;leaf": 1 }],
  [{ focus: ".*none|(?i)RAW" }, { "main;draw": 4 }],
  [{ focus: ["walk", "", "glue"] }, { "main;walk;glue;walk": 2 }],
  [{ focus: ["walk", "draw"] }, {}],
  [{ focus: [...Array(29).fill("main"), "leaf"] }, { "main;walk;walk;leaf": 1 }],
  [{ focus: "^app$" }, {}],
  [{ ignore: "^(leaf|glue)$", focus: "" }, { "main;draw": 4 }],
  [{ focus: "walk", ignore: "glue" }, { "main;walk;walk;leaf": 1 }],
  [{ hide: "glue|main|leaf" }, { "walk;walk": 3, draw: 4, "[hidden]": 8 }],
  [{ focus: "leaf", hide: "leaf" }, { "main;walk;walk": 1 }],
  [{ invert: 1 }, { "leaf;walk;walk;main": 1, "walk;glue;walk;main": 2, "draw;main": 4, glue: 8 }],
  [{ recursion: "fold" }, { "main;walk;leaf": 1, "main;walk;glue;walk": 2, "main;draw": 4, glue: 8 }],
  [{ ignore: "draw", hide: "glue", invert: 1, recursion: "fold" }, { "leaf;walk;main": 1, "walk;main": 2, "[hidden]": 8 }],
])
  test(`${JSON.stringify(transform)} gives the same stacks in every view`, () =>
    assertEverywhere(server, { profile, ...transform }, under("app", expected)));

test("stacks that several profiles have are inverted as in each, under their own threads", async () => {
  const stacks = { "main;walk;walk": 1, "main;walk": 2, "other;walk": 4, glue: 8 };
  const ids = [];
  for (const comm of ["app", "app", "tool", "app", "tool"]) ids.push((await server.upload(recordingOf(stacks, { comm, period: 1 }))).id);
  const times = (count) => ({ "walk;main": 3 * count, "walk;other": 4 * count, "[hidden]": 8 * count });
  const inverted = await server.stacks({ profile: ids, invert: 1, hide: "glue", recursion: "fold" });
  assert.deepEqual(inverted, { ...under("app", times(3)), ...under("tool", times(2)) });
});

test("inlined frames are transformed as any other", async () => {
  const program = await describe(await build("g++ -O2 -g -Wl,--build-id", [fixture("inlined.cc")]));
  const { id } = await server.upload(recordingAt(program, [program.symbols.sampled]));
  const [open, serve, ring] = ["shop::open", "shop::(anonymous namespace)::Clerk::serve", "shop::Till<int>::ring"];
  for (const [transform, frames] of [
    [{ invert: 1 }, [ring, serve, open]],
    [{ hide: "open" }, [serve, ring]],
    [{ hide: "serve", invert: 1 }, [ring, open]],
    [{ inline: 0, invert: 1, focus: "ring" }, [open]],
  ])
    await assertEverywhere(server, { profile: id, ...transform }, under("0", { [frames.join(";")]: 1000 }));
});

test("typed stacks, which have no thread, are transformed too", async () => {
  const { id } = await server.upload("a;b;b;c 3\nb 1\n");
  assert.deepEqual(await server.stacks({ profile: id, invert: 1, recursion: "fold", hide: "a" }), { "c;b": 3, b: 1 });
});

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { compileBusy, record, USER_CLOCK, whyNoRecording } from "../support/live.js";
import { PerfWriter } from "../support/perf-writer.js";
import { parseFolded, startServer } from "../support/server.js";
import { assertEverywhere } from "../support/slices.js";
import { curl } from "../support/uploads.js";

const noRecording = await whyNoRecording();

// One a second. The weights are powers of two, so a sum says which were taken.
const SAMPLES = [
  { stack: "main;parse", comm: "app", pid: 1, tid: 1, cpu: 0 },
  { stack: "main;parse", comm: "app", pid: 1, tid: 1, cpu: 1 },
  { stack: "loop;read", comm: "io pool", pid: 1, tid: 2, cpu: 1 },
  { stack: "main;draw", comm: "app", pid: 3, tid: 3, cpu: 2 },
  { stack: "main;parse", comm: "app", pid: 1, tid: 1, cpu: 0 },
];

let server, profile;
before(async () => {
  server = await startServer(null);
  const writer = new PerfWriter().comm(1, "app").comm(1, "io pool", 2).comm(3, "app");
  for (const name of ["main", "parse", "loop", "read", "draw"]) writer.named(name);
  SAMPLES.forEach(({ stack, ...fields }, i) => writer.stacks({ [stack]: 1 }, { ...fields, period: 1 << i, time: (5 + i) * 1e9 }));
  profile = (await server.upload(writer.file())).id;
});
after(() => server.stop());

for (const [filter, taken] of [
  [{ comm: "io pool" }, [2]],
  [{ comm: ["app", "io"] }, [0, 1, 3, 4]],
  [{ pid: 1 }, [0, 1, 2, 4]],
  [{ tid: [2, 3] }, [2, 3]],
  [{ cpu: 0 }, [0, 4]],
  [{ cpu: [1, 2] }, [1, 2, 3]],
  [{ start: 1, end: 3 }, [1, 2]],
  [{ start: 3.5 }, [4]],
  [{ end: 0.001 }, [0]],
  [{ pid: 1, cpu: 1, start: 1, focus: "parse" }, [1]],
  [{ comm: "nobody" }, []],
  [{ start: 60 }, []],
])
  test(`${JSON.stringify(filter)} keeps the same samples in every view`, async () => {
    const lines = taken.map((i) => `${SAMPLES[i].comm};${SAMPLES[i].stack} ${1 << i}`);
    await assertEverywhere(server, { profile, ...filter }, parseFolded(lines.join("\n")));
    assert.equal((await server.api("top", { profile, ...filter })).samples, taken.length);
  });

test("sums have no time or CPU, so such a filter keeps none of them", async () => {
  const { id } = await server.upload("main;f 3\n");
  for (const filter of [{ start: 0 }, { cpu: 0 }]) assert.deepEqual(await server.stacks({ profile: id, ...filter }), {});
});

test("the parts of a real recording add up to the whole", { skip: noRecording }, async () => {
  const program = await compileBusy("busy", ["-g", "-fno-omit-frame-pointer"]);
  const path = await record([...USER_CLOCK, "-g", "--sample-cpu"], [program, "templates"]);
  const { id, duration } = (await curl(["-T", path, `${server.url}/`])).json;
  const folded = (query) => server.api("export", { profile: id, ...query });
  const whole = parseFolded(await folded({}));
  const [cpus, { rows }] = await Promise.all(["cpu", "name"].map((by) => server.api("top", { profile: id, by })));
  const hottest = `^\\Q${rows[0].name}\\E$`;
  for (const parts of [
    [{ end: duration / 2 }, { start: duration / 2 }],
    [{ focus: hottest }, { ignore: hottest }],
    cpus.rows.map(({ name }) => ({ cpu: name })),
  ])
    assert.deepEqual(parseFolded((await Promise.all(parts.map(folded))).join("")), whole);
  const query = { start: duration / 4, invert: 1, recursion: "fold", hide: "^main$" };
  await assertEverywhere(server, { profile: id, ...query }, parseFolded(await folded(query)));
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";

import { ROOT } from "../support/process.js";
import { startServer } from "../support/server.js";
import { curl } from "../support/uploads.js";

const SAMPLE = join(ROOT, "examples/sample.tar.gz");

test("the sample gives whole, named stacks on a server that never had its program", async (t) => {
  const server = await startServer(t, { args: ["--host-symbols", "no"] });
  const { status, json: profile } = await curl(["-T", SAMPLE, `${server.url}/`]);
  assert.deepEqual([status, profile.state, profile.warnings], [201, "ready", []]);
  assert.deepEqual(profile.labels, { arch: "x86_64", host: "sample" });
  const stacks = Object.keys(await server.stacks({ profile: profile.id }));
  assert.deepEqual(stacks.filter((stack) => !/^raytracer;_start;main(;\w+)+$/.test(stack)), []);
  for (const part of ["build_tree;build_tree", "shade;reflect;trace", "denoise;median_around"])
    assert.ok(stacks.some((stack) => stack.includes(part)), part);
});

test("the sample holds no private path or environment", () => {
  assert.doesNotMatch(gunzipSync(readFileSync(SAMPLE)).toString("latin1"), /\/(home|root|tmp)\/|HOME=|USER=/);
});

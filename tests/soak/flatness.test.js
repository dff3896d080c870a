import assert from "node:assert/strict";
import { test } from "node:test";

import { isFlat, MEASURES } from "./flatness.js";

const hourOf = (valueAt) => Array.from({ length: 720 }, (_, i) => valueAt(i / 12));

test("a cache that fills and a burst are flat, and a slow leak is not", () => {
  const memory = MEASURES["anonymous MiB"];
  assert.ok(isFlat(hourOf((minute) => 10 + Math.min(minute, 20)), memory));
  assert.ok(isFlat(hourOf((minute) => (minute > 55 ? 90 : 30)), memory));
  assert.ok(!isFlat(hourOf((minute) => 30 + minute / 10), memory));
  assert.ok(!isFlat(hourOf((minute) => 200 + Math.floor(minute / 2)), MEASURES.descriptors));
});

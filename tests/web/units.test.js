import assert from "node:assert/strict";
import { test } from "node:test";

import { formatShortWeight, formatAge, formatAmount, formatBytes, formatDuration, formatRange, formatShare, formatWeight } from "../../web/lib/units.js";

test("an amount is in human units, with its samples", () => {
  const amount = (weight, samples, unit) => formatAmount({ weight, samples, unit });
  assert.equal(amount(1_899_000_000, 1899, "nanoseconds"), "1.90 s, 1,899 samples");
  assert.equal(amount(250, 1, "nanoseconds"), "250 ns, 1 sample");
  assert.equal(amount(0, 0, "nanoseconds"), "0 s, 0 samples");
  assert.equal(amount(4096, 2, "bytes"), "4.10 kB, 2 samples");
  assert.equal(amount(3.2e9, 800, "count"), "3.20 G events, 800 samples");
  assert.equal(amount(12, 12, "count"), "12 samples");
  assert.equal(amount(1200, 3, "objects"), "1,200 objects, 3 samples");
});

test("only a count may go without its unit", () => {
  const units = ["count", "objects", "bytes", "nanoseconds", "microseconds"];
  assert.deepEqual(units.map((unit) => formatShortWeight(3000, unit)), ["3,000", "3,000", "3.00 kB", "3.00 µs", "3.00 ms"]);
});

test("rounding carries into the next unit", () => {
  assert.equal(formatDuration(0.9999), "1.00 s");
  assert.equal(formatDuration(0.9994), "999 ms");
  assert.equal(formatDuration(90), "1.50 min");
  assert.equal(formatBytes(999_999), "1.00 MB");
});

test("a share is 0% or 100% only when it is exactly that", () => {
  const shares = [0, 1, 15_200, 99_999, 100_000].map((part) => formatShare(part, 100_000));
  assert.deepEqual(shares, ["0%", "<0.1%", "15.2%", "99.9%", "100%"]);
});

test("an age uses its largest whole unit, also in the future", () => {
  const age = (time) => formatAge(time, Date.parse("2024-03-10T12:00:00Z"));
  assert.equal(age("2024-03-10T11:59:30Z"), "just now");
  assert.equal(age("2024-03-10T11:00:01Z"), "59 min ago");
  assert.equal(age("2024-03-07T11:00:00Z"), "3 d ago");
  assert.equal(age("2024-03-10T14:00:00Z"), "in 2 h");
});

test("other units of time read alike, and a range's ends can be told apart", () => {
  assert.equal(formatWeight(1500, "microseconds"), "1.50 ms");
  assert.equal(formatRange(1.2, 3.456), "1.20–3.46 s");
  assert.equal(formatRange(1.2, 1.2004), "1.20000–1.20040 s");
  assert.equal(formatRange(2, Infinity), "from 2.00 s");
});

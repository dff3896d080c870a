import assert from "node:assert/strict";
import { test } from "node:test";

import { workLabels } from "../../web/lib/work-labels.js";

test("a label is offered as a measure only if its name can count work", () => {
  const counts = ["requests", "rows_read", "ops", "n", "batchSize", "request.count", "input-mb"];
  const others = ["run", "build", "commit", "pr", "seed", "threads", "num_cpus", "status", "os", "process", "requests_id"];
  const labels = Object.fromEntries([...counts, ...others].map((key) => [key, "4"]));
  assert.deepEqual(workLabels([{ labels }]), counts);
});

test("it must be a positive number in every run", () => {
  const labels = [{ requests: "50", rows: "0", size: "3", items: "4f2a" }, { requests: "1e3", rows: "1", items: "77" }];
  assert.deepEqual(workLabels(labels.map((each) => ({ labels: each }))), ["requests"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { formatCpuList, groupFacts, machineFacts, qualityFacts, topologyFacts } from "../../web/profile/common/recording-facts.js";

const facts = Object.fromEntries;

test("what a recording lacks is left out", () => {
  assert.deepEqual(machineFacts({ host: "a", cpu: null, memory: 8e9 }), [["Host", "a"], ["Memory", "8.00 GB"]]);
  assert.deepEqual(topologyFacts({}), []);
  assert.deepEqual(qualityFacts({ events: [], warnings: [] }), []);
});

test("the topology counts like caches together, and names offline CPUs", () => {
  const cache = (level, type, size) => ({ level, type, size });
  const machine = {
    cpus_online: 4,
    cpus_available: 8,
    topology: { packages: ["0-3"], dies: ["0-3"], cores: ["0-1", "2", "3"], offline: [4, 5, 6, 7] },
    pmus: [{ name: "cpu_atom", cpus: "2-3" }, { name: "software" }],
    caches: [cache(2, "Unified", "2048K"), cache(1, "Data", "48K"), cache(1, "Data", "32K"), cache(1, "Data", "32K")],
  };
  assert.deepEqual(topologyFacts(machine), [
    ["CPUs", "4 online of 8"],
    ["Offline", "4-7"],
    ["Layout", "1 socket, 3 cores"],
    ["cpu_atom", "CPUs 2-3"],
    ["L1 data", "1 × 48K, 2 × 32K"],
    ["L2 cache", "1 × 2048K"],
  ]);
  assert.equal(formatCpuList([0, 2, 3, 5, 6, 7, 9]), "0,2-3,5-7,9");
});

test("shares of cut stacks and losses leave out derived waits", () => {
  const recording = {
    events: [{ recorded_name: "cycles", samples: 90 }, { recorded_name: "off-cpu", samples: 500 }],
    warnings: [],
    cut_stacks: 9,
    losses: { dropped: 10, unreadable: 0, late: 0, throttles: 2, throttled_time: 3e6 },
  };
  assert.deepEqual(facts(qualityFacts(recording)), {
    "Whole stacks": "90.0%; 9 samples under [truncated]",
    Lost: "10 records (10.0%)",
    Throttled: "2 times, for 3.00 ms in all",
  });
  for (const code of ["no-call-stacks", "cut-stacks"])
    assert.doesNotMatch(facts(qualityFacts({ ...recording, cut_stacks: 0, warnings: [{ code }] }))["Whole stacks"], /100%/);
});

test("a group gives its skew, or how to measure it", () => {
  const group = { leader: "a", members: ["a", "a.2"], leader_sampled: true, skew: [] };
  assert.match(facts(groupFacts(group)).Skew, /Not measured/);
  const skew = [{ events: ["a", "a.2"], reads: 4000, identical: 0, within_one_percent: 0.999, median_difference: 30, largest_difference: 91250 }];
  assert.match(facts(groupFacts({ ...group, skew })).Skew, /within 1% in 99.9% of 4,000 reads.* is 30, and the largest 91,250/);
});

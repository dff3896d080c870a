import assert from "node:assert/strict";
import { test } from "node:test";

import { suggestSearches, parseSearch, withTerm } from "../../web/archive/search.js";
import { assignTicked, comparisonOf, idsBetween, setTicks } from "../../web/archive/ticking.js";
import { labelMatch, labelTerm } from "../../web/lib/profile-facts.js";

test("a search splits into label matches and one phrase", () => {
  assert.deepEqual(parseSearch(' slow  a=1 b!=2 start c=~"x|y z" d!~\\d+ --depth=3 "e=5"'), {
    text: "slow start --depth=3 e=5",
    matches: ["a=1", "b!=2", "c=~x|y z", "d!~\\d+"],
  });
  assert.deepEqual(parseSearch('team="core in').matches, ["team=core in"]);
  assert.deepEqual(parseSearch("  "), { text: "", matches: [] });
});

test("any label's term finds just that value", () => {
  for (const value of ["plain", "two words", 'say "hi"', '"', "", "a=b", "back\\slash", " edge "])
    assert.deepEqual(parseSearch(labelTerm("k", value)), { text: "", matches: [`k=${value}`] });
  assert.deepEqual(parseSearch(labelTerm("k", "~/a.c")).matches, ["k=~~/a\\.c"]);
  assert.equal(labelMatch("k", "~/a.c"), "k=~~/a\\.c");
});

test("a label narrows a search, and replaces its own old value", () => {
  assert.equal(withTerm('slow a="1 2" b!=3', "a=4"), "slow b!=3 a=4");
  assert.equal(withTerm('"still typ', "a=4"), '"still typ" a=4');
});

test("a value that is not in the archive gets suggestions", () => {
  const labels = { env: ["prod", "pre prod", "test"] };
  const near = (search) => suggestSearches(search, labels, 5).map(({ search }) => search);
  assert.deepEqual(near("x env=PRO"), ["x env=prod", 'x env="pre prod"']);
  assert.equal(near("env=other").length, 3);
  for (const search of ["env=prod", "env!=pro", "constructor=1", "pro"]) assert.deepEqual(near(search), []);
});

test("a range runs either way, and needs its start on the page", () => {
  const ids = ["a", "b", "c", "d"];
  assert.deepEqual(idsBetween(ids, "d", "b"), ["b", "c", "d"]);
  assert.deepEqual(idsBetween(ids, "z", "b"), ["b"]);
  assert.deepEqual(setTicks(["z", "b"], ["a", "b"], true), ["z", "b", "a"]);
  assert.deepEqual(setTicks(["z", "b"], ["a", "b"], false), ["z"]);
});

test("no profile is on both sides", () => {
  assert.deepEqual(assignTicked({ ticked: ["a"], baseline: ["a", "b"], candidate: ["c"] }, "candidate"), {
    ticked: [],
    baseline: ["b"],
    candidate: ["a"],
  });
});

test("ticks stand in for a side, and of two the older is the baseline", () => {
  const compare = (choice) => comparisonOf({ ticked: [], baseline: [], candidate: [], ...choice }, ["new", "old"]);
  assert.deepEqual(compare({ ticked: ["old", "new"] }), { baseIds: ["old"], ids: ["new"] });
  assert.deepEqual(compare({ ticked: ["a", "b"], baseline: ["a"] }), { baseIds: ["a"], ids: ["b"] });
  assert.deepEqual(compare({ ticked: ["a"], candidate: ["b"] }), { baseIds: ["a"], ids: ["b"] });
  for (const choice of [{}, { ticked: ["old", "a"] }, { ticked: ["a"], baseline: ["a"] }])
    assert.equal(compare(choice), null);
});

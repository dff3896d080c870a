import assert from "node:assert/strict";
import { test } from "node:test";

import { compatibleMatches, parseMatch, parseTypedMatch, suggestMatches } from "../../web/lib/matches.js";

const LABELS = { host: ["ci-1"], commit: ["4f2a", "9c1e", "b7d0"], build: ["base", "Candidate"] };

test("a match splits at its first operator", () => {
  assert.deepEqual(parseMatch("flags=-DX=1"), { key: "flags", operator: "=", value: "-DX=1" });
  assert.deepEqual(parseMatch("a.b!~x|y"), { key: "a.b", operator: "!~", value: "x|y" });
  assert.equal(parseMatch("commit"), null);
  assert.equal(parseMatch("=4f2a"), null);
});

test("spaces around a typed operator are dropped, and those inside the value kept", () => {
  const typed = [" build = base ", "build != a b", "commit =~ 4f|9c", "app = ~/a", "build ="];
  assert.deepEqual(typed.map((text) => parseTypedMatch(text)), ["build=base", "build!=a b", "commit=~4f|9c", "app=~~/a", "build="]);
  assert.equal(parseTypedMatch("build"), null);
});

test("a label's new value replaces its old one, and other operators add up", () => {
  const matches = ["commit=4f2a", "build!=base"];
  assert.deepEqual(compatibleMatches(matches, "commit=9c1e"), ["build!=base"]);
  assert.deepEqual(compatibleMatches(matches, "build!=next"), matches);
  assert.deepEqual(compatibleMatches(matches, "build!=base"), ["commit=4f2a"]);
});

test("suggestions give every label a turn, the machine's last", () => {
  assert.deepEqual(suggestMatches(LABELS, "", [], 4), [
    "build=base",
    "build=Candidate",
    "commit=4f2a",
    "host=ci-1",
  ]);
});

test("suggestions complete what is typed, and leave out what is there", () => {
  assert.deepEqual(suggestMatches(LABELS, "cand", [], 9), ["build=Candidate"]);
  assert.deepEqual(suggestMatches(LABELS, "commit!=b", [], 9), ["commit!=b7d0"]);
  assert.deepEqual(suggestMatches(LABELS, "build=", ["build=base"], 9), ["build=Candidate"]);
  assert.deepEqual(suggestMatches(LABELS, "commit=~4", [], 9), []);
  assert.deepEqual(suggestMatches({ app: ["~/a.out"] }, "out", [], 9), ["app=~~/a\\.out"]);
});

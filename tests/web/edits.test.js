import assert from "node:assert/strict";
import { test } from "node:test";

import { mayAttach } from "../../web/lib/session.js";
import { conflictsOf, editOf, withTheirValue } from "../../web/profile/edit/edits.js";
import { formatLabels, withLabel } from "../../web/profile/edit/label-text.js";

const BASE = { name: "a", note: "one\r\ntwo", pinned: false, labels: { env: " dev ", old: "x\u2028y" } };
const UNTOUCHED = { ...BASE, note: "one\ntwo", labels: formatLabels(BASE.labels) };

test("an edit holds only what changed, and what was there", () => {
  assert.deepEqual(editOf(BASE, UNTOUCHED), { expected: {} });
  assert.deepEqual(editOf(BASE, { ...UNTOUCHED, note: "", pinned: true, labels: "env=prod\nconstructor=1" }), {
    note: "",
    pinned: true,
    labels: { env: "prod", constructor: "1", old: null },
    expected: { note: "one\r\ntwo", pinned: false, labels: { env: " dev ", constructor: null, old: "x\u2028y" } },
  });
});

test("only a third value in a changed field is a conflict, until it has been seen", () => {
  const typed = { ...UNTOUCHED, name: "mine", pinned: true, labels: "env=prod\nsame=1\nnew=1" };
  const latest = { name: "theirs", note: "other", pinned: true, labels: { same: "1", new: "2", more: "3" } };
  const conflicts = conflictsOf(editOf(BASE, typed), latest);
  assert.deepEqual(conflicts, [
    { field: "name", theirs: "theirs" },
    { field: "labels", key: "env", theirs: null },
    { field: "labels", key: "new", theirs: "2" },
  ]);
  const again = editOf(conflicts.reduce(withTheirValue, BASE), typed);
  assert.deepEqual([conflictsOf(again, latest), again.name, again.note], [[], "mine", undefined]);
});

test("one label is set in, added to or removed from the text", () => {
  const text = "a = 1\n\nab=2\n";
  assert.deepEqual(
    [withLabel(text, "a", "x=y"), withLabel(text, "c", ""), withLabel(text, "a", null), withLabel(text, "c", null)],
    ["a=x=y\nab=2", "a = 1\nab=2\nc=", "ab=2", "a = 1\nab=2"],
  );
});

test("the role upload attaches only to its own uploads", () => {
  const may = (role, uploader) => mayAttach({ name: "ci", role }, { uploader });
  assert.deepEqual([may("upload", "ci"), may("write", "other"), may("admin", null)], [true, true, true]);
  assert.deepEqual([may("upload", "other"), may("upload", null), may("read", "ci")], [false, false, false]);
});

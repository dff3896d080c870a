import assert from "node:assert/strict";
import { test } from "node:test";

import { edit, idsOf, listed } from "../support/folder.js";
import { assertRefused, startServer } from "../support/server.js";

const editable = ({ name, note, pinned, labels }) => ({ name, note, pinned, labels });
const NOW = { name: "theirs", note: 'a "note"\n', pinned: true, labels: { env: "prod", empty: "" } };

async function startWithProfile(t) {
  const server = await startServer(t);
  const { id } = await server.upload("f 1\n");
  await edit(server, id, NOW);
  return { server, id, read: async () => editable(await server.api(`profiles/${id}`)) };
}

test("an edit that expects another value changes nothing, and is told the present one", async (t) => {
  const { server, id, read } = await startWithProfile(t);
  for (const [expected, cause] of [
    [{ name: "" }, /^name: is now "theirs"/],
    [{ note: "" }, /^note: is now "a \\"note\\"\\n"/],
    [{ pinned: false }, /^pinned: is now true/],
    [{ labels: { env: "dev" } }, /^labels\.env: is now "prod"/],
    [{ labels: { env: null } }, /^labels\.env: is now "prod"/],
    [{ labels: { empty: null } }, /^labels\.empty: is now ""/],
    [{ labels: { gone: "" } }, /^labels\.gone: is now null/],
  ]) {
    const reply = await edit(server, id, { name: "mine", note: "mine", labels: { env: "mine", added: "1" }, expected });
    assertRefused(reply, 409, cause);
    assert.equal(reply.json.error.code, "conflict");
  }
  assert.deepEqual(await read(), NOW);
});

test("an edit goes through where values are as expected, or already as wanted", async (t) => {
  const { server, id, read } = await startWithProfile(t);
  const alike = { name: "theirs", pinned: true, labels: { env: "prod", gone: null } };
  const stale = { name: "old", pinned: false, labels: { env: null, gone: "1" } };
  assert.equal((await edit(server, id, { ...alike, expected: stale })).status, 200);
  const change = { name: "mine", note: "", pinned: false, labels: { env: null, added: "1" } };
  await edit(server, id, { ...change, expected: { ...NOW, labels: { env: "prod", added: null } } });
  assert.deepEqual(await read(), { ...change, labels: { added: "1", empty: "" } });
});

test("of several edits that expect the same value, one wins", async (t) => {
  const { server, id, read } = await startWithProfile(t);
  const names = [..."abcdefgh"];
  const replies = await Promise.all(names.map((name) => edit(server, id, { name, expected: { name: "theirs" } })));
  const statuses = replies.map(({ status }) => status);
  assert.equal((await read()).name, names[statuses.indexOf(200)]);
  assert.deepEqual(statuses.sort(), [200, ...Array(7).fill(409)]);
});

test("an expectation of the wrong shape is refused", async (t) => {
  const { server, id, read } = await startWithProfile(t);
  for (const expected of [null, [], { name: null }, { pinned: 1 }, { labels: [] }, { labels: { a: 1 } }, { expected: {} }])
    assertRefused(await edit(server, id, { name: "mine", expected }), 400, /^expected: /);
  assertRefused(await edit(server, "nosuchid", { expected: { name: "a" } }), 404, /nosuchid/);
  assert.deepEqual(await read(), NOW);
});

test("keep_pinned deletes only what is not pinned", async (t) => {
  const { server, id } = await startWithProfile(t);
  const remove = (flag) => server.request("DELETE", `/api/v1/profiles/${id}?keep_pinned=${flag}`);
  assertRefused(await remove(1), 409, /pinned/);
  assertRefused(await remove("yes"), 400, /^keep_pinned: /);
  assert.deepEqual([await idsOf(server), listed(server.data, "originals")], [[id], [id]]);
  await edit(server, id, { pinned: false });
  assert.equal((await remove(1)).status, 204);
  assert.deepEqual(await idsOf(server), []);
});

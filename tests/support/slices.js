// Checks that every view and export shows the same stacks.
import assert from "node:assert/strict";

import { parseCsv, parsePerfScript, parsePprof } from "./exports.js";
import { parseFolded } from "./server.js";

/** `[key, number]` pairs as `{key: sum}`, without the zeros. */
export function summed(pairs) {
  const sums = {};
  for (const [key, value] of pairs) if (value) sums[key] = (sums[key] ?? 0) + value;
  return sums;
}

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** A flame reply's `column` as `{"comm;root;leaf": value}`. */
export function flameStacks({ frames, nodes }, column = "self") {
  const path = (i) => (i ? [...path(nodes.parent[i]), frames[nodes.frame[i]].name] : []);
  return summed(nodes[column].map((value, i) => [path(i).join(";"), value]));
}

function speedscopeStacks({ profiles, shared }) {
  const path = (name, stack) => [name, ...stack.map((frame) => shared.frames[frame].name)].join(";");
  return summed(profiles.flatMap(({ name, samples, weights }) => samples.map((stack, i) => [path(name, stack), weights[i]])));
}

/** `expected` is `{"comm;root;leaf": weight}`, from recordings whose samples have times. */
export async function assertEverywhere(server, query, expected) {
  const ask = (route, more) => server.api(route, { ...query, ...more });
  const fromLeaf = (comm, names) => [comm, ...names.reverse()].join(";");
  assert.deepEqual(parseFolded(await ask("export")), expected);
  assert.deepEqual(flameStacks(await ask("flame")), expected);
  assert.deepEqual(speedscopeStacks(await ask("export", { format: "speedscope" })), expected);
  const script = parsePerfScript(await ask("export", { format: "perf-script" }));
  assert.deepEqual(summed(script.map(({ comm, frames, period }) => [fromLeaf(comm, frames), period])), expected);
  const { samples } = parsePprof((await server.get("export", { ...query, format: "pprof" })).bytes);
  const pprofPath = ({ labels, locations }) => fromLeaf(Object.values(labels)[0], locations.flat().map(({ name }) => name));
  assert.deepEqual(summed(samples.map((sample) => [pprofPath(sample), sample.values.at(-1)])), expected);

  const stacks = Object.entries(expected).map(([path, weight]) => [path.split(";").slice(1), weight]);
  const selves = summed(stacks.map(([names, weight]) => [names.at(-1), weight]));
  const totals = summed(stacks.flatMap(([names, weight]) => [...new Set(names)].map((name) => [name, weight])));
  const { rows } = await ask("top", { by: "name", limit: 0 });
  assert.deepEqual(summed(rows.map((row) => [row.name, row.self])), selves);
  assert.deepEqual(summed(rows.map((row) => [row.name, row.total])), totals);
  const [heading, ...cells] = parseCsv(await ask("export", { format: "csv" }));
  assert.equal(total(cells.map((row) => Number(row[heading.indexOf("self")]))), total(Object.values(expected)));
  const pictures = [await ask("export", { format: "svg" }), await ask("export", { format: "text" })];
  for (const name of Object.keys(totals).slice(0, 5)) {
    const view = await ask("function", { name });
    assert.deepEqual([view.self, view.total], [selves[name] ?? 0, totals[name]], name);
    for (const picture of pictures) assert.ok(!/^\w+$/.test(name) || picture.includes(name), name);
  }

  const weight = total(Object.values(expected));
  for (const by of ["comm", "cpu", "module", "line"])
    assert.equal(total((await ask("top", { by, limit: 0 })).rows.map((row) => row.self)), weight, by);
  assert.equal(total((await ask("timeline")).weights), weight);
}

// A program with an inlined call, and pprof profiles of its bare addresses.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { pprofOfAddresses } from "./pprof-writer.js";
import { outputOf, ROOT, temporaryFolder } from "./process.js";
import { objcopied } from "./symbols.js";

export const SOURCE = join(ROOT, "tests/api/fixtures/inlined_call.c");
export const NAMED = { "main;work;step;leaf": 1 };
export const UNNAMED = { "[app];[app];[app]": 1 };
export const LINKS = {
  pie: ["-pie"],
  "fixed addresses": ["-no-pie"],
  lld: ["-pie", "-fuse-ld=lld"],
  "a base address": ["-shared", "-Wl,-Bsymbolic,-Ttext-segment=0x3000000"],
};
const pageOf = (address) => address - (address % 0x1000);
const builds = {};

/** The program, its code segment, and its calls as objdump shows them. `around` are linked before and after it. */
export function build(link = "pie", ...around) {
  return (builds[[link, ...around]] ??= (async () => {
    const path = join(temporaryFolder(), "app");
    await outputOf("cc", ["-g", "-O1", "-fPIC", "-fno-semantic-interposition", "-Wl,--build-id", ...LINKS[link], "-o", path, ...around, SOURCE, ...around]);
    const env = { PATH: process.env.PATH };
    const headers = await outputOf("readelf", ["-W", "--notes", "--segments", path], { env });
    const code = await outputOf("objdump", ["-d", "--no-show-raw-insn", path], { env });
    const [, offset, address, size] = /LOAD +(\S+) (\S+) \S+ (\S+) .* R E /.exec(headers).map(Number);
    const call = (name) => {
      const [, start, end] = new RegExp(`(\\w+):\\s+(?:callq?|bl)\\s+\\w+ <${name}.*\\n\\s*(\\w+):`).exec(code);
      return { start: parseInt(start, 16), end: parseInt(end, 16) };
    };
    const bias = link === "fixed addresses" ? 0 : 0x555500000000;
    const file = { path, buildId: /Build ID: (\w+)/.exec(headers)[1] };
    return {
      ...file, bias, segment: { offset, address, size },
      calls: [call("work"), call("leaf")],
      leaf: parseInt(/(\w+) <leaf>:/.exec(code)[1], 16),
      mapping: { ...file, start: bias + pageOf(address), limit: bias + pageOf(address + size + 0xfff), offset: pageOf(offset) },
      full: readFileSync(path),
      debug: await objcopied(path, "--only-keep-debug"),
    };
  })());
}

export const adjusted = ({ end }) => end - 1;
export const stackOf = (app, { caller = adjusted, bias = app.bias } = {}) => [...app.calls.map(caller), app.leaf].map((address) => bias + address);
export const profileOf = (app, { mapping, ...how } = {}) => pprofOfAddresses([{ ...app.mapping, ...mapping }], [{ stack: stackOf(app, how) }], how);

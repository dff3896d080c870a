// -gsplit-dwarf: inlined calls that are described in .dwo files or a .dwp package.
import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";

import { build, decoded, describe, fixture, markedLine, needing, recordingAt, sourceFile } from "../support/elf.js";
import { outputOf, STACKYARD, temporaryFolder, until } from "../support/process.js";
import { startServer } from "../support/server.js";
import { attached, settledStacks, startBareServer, tarOf } from "../support/symbols.js";

const SOURCE = fixture("inlined.cc");
const STACKS = ["shop::open;shop::(anonymous namespace)::Clerk::serve;shop::Till<int>::ring", "count;add"];
const FOLDED = Object.fromEntries(STACKS.map((stack, i) => [`${i};${stack}`, 1]));
const BARE = "-fuse-ld=lld -nostdlib -static -fno-exceptions -Wl,-e,main";

/** Its inlined call is in two parts, which takes a range list. */
const counter = (padding = 4) => `volatile int total;
  __attribute__((always_inline)) static inline void add(int n) {
    if (__builtin_expect(n == 7, 0)) {
      asm volatile(".globl counted\\ncounted: .fill ${padding}, 1, 0"); // add
      total = n * n;
    }
    total = n;
  }
  void count(int n) { add(n); total = 0; } // count
`;

let server;
before(async () => (server = await startServer(null)));
after(() => server.stop());

/** A program of two units, whose objects and .dwo files are in obj/ beside it. */
async function compile(command = "g++", cwd = temporaryFolder()) {
  const [compiler, ...flags] = command.split(" ");
  const run = (...args) => outputOf(compiler, ["-O2", "-g", "-gsplit-dwarf", "-w", ...flags, ...args], { cwd });
  mkdirSync(join(cwd, "obj"));
  const compileCounter = (text) => (writeFileSync(join(cwd, "count.cc"), text), run("-c", "count.cc", "-o", "obj/count.o"));
  await compileCounter(counter());
  await run("-c", SOURCE, "-o", "obj/shop.o");
  await run("obj/count.o", "obj/shop.o", "-Wl,--build-id", "-o", "app");
  const program = await describe(join(cwd, "app"));
  const lines = [
    ...["open", "serve", "ring"].map((mark) => markedLine(SOURCE, mark)),
    ...["add", "count"].map((mark) => markedLine(join(cwd, "count.cc"), mark)),
  ];
  return {
    ...program,
    cwd,
    compileCounter,
    dwos: ["count", "shop"].map((name) => join(cwd, `obj/${name}.dwo`)),
    recording: recordingAt(program, [program.symbols.sampled, program.symbols.counted]),
    whole: { stacks: STACKS, lines: lines.sort(), warnings: [] },
  };
}

async function seen(recording, by = server) {
  const { stacks, lines, warnings } = await decoded(by, recording);
  return { stacks, lines, warnings };
}

async function pack(program, tool) {
  await outputOf(tool, ["-o", `${program.path}.dwp`, ...program.dwos]);
  program.dwos.forEach((path) => rmSync(path));
}

const convert = (program) => outputOf(STACKYARD, ["convert", "--samples", sourceFile("perf.data", program.recording)]);
const removeBuild = (program) => rmSync(program.cwd, { recursive: true });

for (const [command, packer] of [
  ["g++ -gdwarf-5"],
  ["g++ -gdwarf-5 -gdwarf64 -gz"],
  ["g++ -gdwarf-5 -fdebug-types-section"],
  ["g++ -gdwarf-4"],
  ["g++ -gdwarf-4 -ffunction-sections", "dwp"],
  ["clang++ -gdwarf-5"],
  ["clang++ -gdwarf-4"],
  ["clang++ -gsplit-dwarf=single"],
  ["clang++ -gdwarf-5 -ffunction-sections", "llvm-dwp"],
  ["clang++ -gdwarf-4", "llvm-dwp"],
  [`clang++ ${BARE} --target=i386-linux-gnu`],
  [`clang++ ${BARE} --target=aarch64_be-linux-gnu`],
]) {
  const tools = [command.split(" ")[0], packer, command.includes("lld") && "ld.lld"].filter(Boolean);
  test(`inlined calls and their lines: ${command}${packer ? `, ${packer}` : ""}`, needing(...tools), async () => {
    const program = await compile(command);
    if (packer) await pack(program, packer);
    assert.deepEqual(await seen(program.recording), program.whole);
  });
}

test("rustc's package is read", needing("rustc"), async () => {
  const command = "rustc -O -g -Csplit-debuginfo=packed -Clink-arg=-Wl,--build-id";
  const program = await describe(await build(command, [fixture("inlined.rs")]));
  const { stacks } = await seen(recordingAt(program, [program.symbols.sampled]));
  assert.match(stacks[0], /^inlined::shop::open;<?inlined::shop::Till>?::ring$/);
});

test("convert finds the files of a build that was moved", async () => {
  const program = await compile();
  const path = join(temporaryFolder(), "moved/app");
  renameSync(program.cwd, join(path, ".."));
  const recording = recordingAt({ ...program, path }, [program.symbols.counted]);
  assert.equal(await convert({ recording }), "0;count;add 1\n");
});

test("without its file a unit keeps its line, and a warning names the file", async () => {
  const program = await compile();
  rmSync(program.dwos[0]);
  await outputOf("mkfifo", [program.dwos[0]]);
  const { stacks, lines, warnings } = await seen(program.recording);
  assert.deepEqual(stacks, [STACKS[0], "count"]);
  assert.ok(lines.includes(markedLine(join(program.cwd, "count.cc"), "add")));
  assert.deepEqual(warnings.map(({ code }) => code), ["missing-inlines"]);
  assert.ok(warnings[0].message.includes(program.dwos[0]));
});

for (const [change, text] of [
  ["another dwo id", counter().replaceAll("add(", "sub(")],
  ["the same dwo id and other code", counter(64)],
])
  test(`a file from another build is not used: ${change}`, async () => {
    const program = await compile();
    await program.compileCounter(text);
    const { stacks, warnings } = await seen(program.recording);
    assert.deepEqual([stacks[1], warnings.map(({ code }) => code)], ["count", ["missing-inlines"]]);
  });

test("a damaged package costs no real function its name", needing("dwp"), async () => {
  const program = await compile("g++ -gdwarf-4");
  await pack(program, "dwp");
  const path = `${program.path}.dwp`;
  const intact = readFileSync(path);
  const ranges = [...(await outputOf("readelf", ["-SW", path])).matchAll(/\.debug_\S+ +PROGBITS +\w+ (\w+) (\w+)/g)];
  assert.ok(ranges.length >= 5);
  for (const [, offset, size] of ranges.map((row) => row.map((hex) => parseInt(hex, 16))))
    for (const at of [offset + 4, offset + (size >> 1), offset + size - 8]) {
      writeFileSync(path, Buffer.from(intact).fill(0xff, at, at + 8));
      assert.match(await convert(program), /^0;shop::open[; ].*\n1;count[; ]/);
    }
});

test("a --symbol-path folder may hold the files flat, or as the build did", async (t) => {
  const program = await compile();
  const folder = temporaryFolder();
  mkdirSync(join(folder, "obj"));
  for (const [from, to] of [[program.path, "app"], [program.dwos[0], "count.dwo"], [program.dwos[1], "obj/shop.dwo"]])
    copyFileSync(from, join(folder, to));
  assert.deepEqual(await seen(program.recording, await startBareServer(t, { args: ["--symbol-path", folder] })), program.whole);
});

test("the files may come in a tar with the recording", async (t) => {
  const program = await compile();
  const files = [program.path, ...program.dwos].map((path) => [basename(path), readFileSync(path)]);
  const tar = await tarOf({ "perf.data": program.recording, ...Object.fromEntries(files) });
  assert.deepEqual(await seen(tar, await startBareServer(t)), program.whole);
});

for (const packer of [undefined, "dwp"])
  test(`push sends ${packer ? "the package" : "the .dwo files"}`, needing(packer ?? "g++"), async (t) => {
    const program = await compile("g++ -gdwarf-4");
    if (packer) await pack(program, packer);
    const bare = await startBareServer(t);
    await outputOf(STACKYARD, ["push", sourceFile("perf.data", program.recording), "--server", bare.url]);
    const [{ id }] = (await bare.api("profiles")).profiles;
    assert.deepEqual(await settledStacks(bare, id), FOLDED);
  });

test("a refresh has the host's files after the build is gone", async () => {
  const program = await compile();
  const { id } = await server.upload(program.recording);
  removeBuild(program);
  await attached(server, id, "/notes.txt", "this starts a refresh");
  assert.deepEqual(await server.stacks({ profile: id }), FOLDED);
});

test("the index of a large program does not hide its split units", async (t) => {
  const program = await compile();
  appendFileSync(program.path, Buffer.alloc(1 << 20));
  const own = await startServer(t);
  await own.upload(program.recording);
  await until("the index", () => own.log.includes("indexed the DWARF"));
  assert.deepEqual(await seen(program.recording, own), program.whole);
});

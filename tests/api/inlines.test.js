import assert from "node:assert/strict";
import { copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";

import { build, decoded, describe, fixture, markedLine, needing, recordingAt, sourceFile } from "../support/elf.js";
import { compileBusy, record, USER_CLOCK, whyNoRecording } from "../support/live.js";
import { PerfWriter } from "../support/perf-writer.js";
import { outputOf, STACKYARD, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";

const SOURCE = fixture("inlined.cc");
const STACK = "shop::open;shop::(anonymous namespace)::Clerk::serve;shop::Till<int>::ring";
const INLINED = {
  stacks: [STACK],
  lines: ["open", "serve", "ring"].map((mark) => markedLine(SOURCE, mark)).sort(),
  leafLine: markedLine(SOURCE, "ring"),
  warnings: [],
};
const GC = "-DDISCARDED -ffunction-sections -Wl,--gc-sections";
const BARE = "-fuse-ld=lld -nostdlib -static -fno-exceptions -Wl,-e,main";

const noZstd = !(await outputOf("objcopy", ["--help"])).includes("zstd") && "needs binutils 2.40";
const noRecording = await whyNoRecording();
const symbolFolder = temporaryFolder();
let server;
before(async () => (server = await startServer(null, { args: ["--symbol-path", symbolFolder] })));
after(() => server.stop());

const compile = async (command = "g++", source = SOURCE) =>
  describe(await build(command.replace(/^\S+/, "$& -O2 -g -Wl,--build-id"), [source]));
const recordingOf = (program) => recordingAt(program, [program.symbols.sampled]);
const sampled = (program) => decoded(server, recordingOf(program));
const convert = (program, ...args) =>
  outputOf(STACKYARD, ["convert", "--samples", ...args, sourceFile("perf.data", recordingOf(program))]);

for (const command of [
  "g++ -gdwarf-5 -fPIE -pie",
  "g++ -gdwarf-4 -no-pie",
  "g++ -gdwarf-2 -static",
  "g++ -gdwarf64",
  "g++ -flto",
  "g++ -flto -gdwarf-4",
  "g++ -fdebug-types-section",
  "g++ -gz=zlib",
  "g++ -Wl,--compress-debug-sections=zlib-gnu",
  `g++ ${GC}`,
  `g++ ${GC} -gdwarf-4 -Wl,-z,noseparate-code`,
  "clang++ -gdwarf-5",
  "clang++ -gdwarf-4 -no-pie",
  "clang++ -fuse-ld=lld -flto",
  "clang++ -fuse-ld=lld -static",
  `clang++ ${GC}`,
  `clang++ ${GC} -fuse-ld=lld`,
  `clang++ ${GC} -fuse-ld=lld -gdwarf-4`,
  `clang++ ${BARE} --target=i386-linux-gnu`,
  `clang++ ${BARE} --target=aarch64-linux-gnu`,
  `clang++ ${BARE} --target=aarch64_be-linux-gnu`,
  `clang++ ${BARE} --target=armv7-linux-gnueabihf -mthumb`,
  `clang++ ${BARE} --target=powerpc64le-linux-gnu`,
]) {
  const tools = [command.split(" ")[0], ...(command.includes("lld") ? ["ld.lld"] : [])];
  test(`inlined calls and their lines: ${command}`, needing(...tools), async () => {
    assert.deepEqual(await sampled(await compile(command)), INLINED);
  });
}

test("rustc's inlined calls are named by their paths", needing("rustc"), async () => {
  const source = fixture("inlined.rs");
  const program = await describe(await build("rustc -O -g -Clink-arg=-Wl,--build-id", [source]));
  const { stacks, lines } = await sampled(program);
  assert.match(stacks[0], /^inlined::shop::open;<?inlined::shop::Till>?::ring$/);
  assert.deepEqual(lines, [markedLine(source, "open"), markedLine(source, "ring")].sort());
});

test("a lambda without a linkage name is named after its function", async () => {
  const source = sourceFile(
    "app.cc",
    `namespace shop { void open() {
       []() __attribute__((always_inline)) { asm volatile(".globl sampled\\nsampled: nop"); }();
     } }
     int main() {}`,
  );
  assert.deepEqual((await sampled(await compile("g++", source))).stacks, ["shop::open;shop::open::{lambda}::operator()"]);
});

test("a local function that is inlined and also called has one name", async () => {
  const source = sourceFile(
    "app.cc",
    `#define MARK(n) asm volatile(".globl mark" #n "_%=\\nmark" #n "_%=: .fill " #n ", 1, 0" ::)
     template <typename T> __attribute__((always_inline)) static inline void weigh(T) { MARK(1); }
     void (*volatile kept)(long);
     namespace shop { void open(const char *) {
       auto first = [](long) __attribute__((always_inline)) { MARK(2); };
       auto second = [](long) __attribute__((always_inline)) { MARK(3); };
       first(1), second(1), weigh(1L);
       static auto volatile one = &decltype(first)::operator();
       static auto volatile two = &decltype(second)::operator();
       kept = weigh<long>;
     } }
     int main() {}`,
  );
  const program = await compile("g++", source);
  const marks = Object.keys(program.symbols).filter((name) => name.startsWith("mark"));
  await outputOf("objcopy", ["--wildcard", "--strip-symbol=mark*", program.path]);
  const { stacks } = await decoded(server, recordingAt(program, marks.map((name) => program.symbols[name])));
  const names = ["shop::open::{lambda(long)#1}::operator()", "shop::open::{lambda(long)#2}::operator()", "weigh<long>"];
  assert.deepEqual(stacks.sort(), names.flatMap((name) => [name, `shop::open;${name}`]).sort());
});

test("a relative source path is made absolute, without its dots", async () => {
  const path = join(temporaryFolder(), "app");
  for (const version of ["-gdwarf-4", "-gdwarf-5"]) {
    const args = ["-O2", version, "-Wl,--build-id", "-o", path, "../fixtures/./inlined.cc"];
    await outputOf("g++", args, { cwd: dirname(SOURCE) });
    assert.deepEqual(await sampled(await describe(path)), INLINED);
  }
});

test("DWARF names the real function where no symbol does", async () => {
  const program = await compile();
  await outputOf("objcopy", ["--strip-all", "--keep-section=.debug_*", program.path]);
  assert.deepEqual(await sampled(program), INLINED);
  assert.equal(await convert(program, "--no-inline"), "0;[app] 1\n");
});

test("a separate debug file gives inlines without the program", async () => {
  const program = await compile();
  await outputOf("objcopy", ["--only-keep-debug", "--compress-debug-sections", program.path]);
  assert.deepEqual(await sampled(program), INLINED);
});

test("sections compressed with zstd are read", { skip: noZstd }, async () => {
  const program = await compile();
  await outputOf("objcopy", ["--compress-debug-sections=zstd", program.path]);
  assert.match(await outputOf("readelf", ["-t", program.path]), /ZSTD/);
  assert.deepEqual(await sampled(program), INLINED);
});

for (const method of ["zlib", "zlib-gnu", "zstd"])
  test(`stacks unwind by a .debug_frame compressed with ${method}`, { skip: noRecording || noZstd }, async () => {
    const flags = ["-g", "-fno-asynchronous-unwind-tables", "-fno-exceptions", "-fomit-frame-pointer"];
    const path = await compileBusy(method, flags);
    await outputOf("objcopy", [`--compress-debug-sections=${method}`, path]);
    const recording = await record([...USER_CLOCK, "--call-graph", "dwarf"], [path, "templates"]);
    const { stacks, lines } = await decoded(server, readFileSync(recording));
    assert.ok(stacks.some((stack) => /^_start;.*;main;shapes::.*;spin;for_a_while</.test(stack)), stacks.join("\n"));
    assert.ok(lines.some((line) => line.startsWith(`${fixture("busy.cc")}:`)));
  });

async function withDwz(options) {
  const program = await compile();
  const [twin, shared] = ["twin", "shared.debug"].map((name) => join(dirname(program.path), name));
  copyFileSync(program.path, twin);
  await outputOf("dwz", [...options, "-m", shared, program.path, twin]);
  return { program, shared };
}

for (const [form, options] of Object.entries({ GNU: [], "DWARF 5": ["--dwarf-5"], relative: ["-r"] }))
  test(`names are found in a dwz file: ${form} link`, needing("dwz"), async () => {
    assert.deepEqual(await sampled((await withDwz(options)).program), INLINED);
  });

test("without the right dwz file there is a warning, and no wrong name", needing("dwz"), async () => {
  const { program, shared } = await withDwz([]);
  renameSync((await compile("g++ -O1")).path, shared);
  const { stacks, leafLine, warnings } = await sampled(program);
  assert.deepEqual([stacks, leafLine], [["shop::open"], markedLine(SOURCE, "open")]);
  assert.deepEqual(warnings.map(({ code }) => code), ["missing-inlines"]);
  assert.ok(warnings[0].message.includes(shared));

  rmSync(shared);
  await outputOf("mkfifo", [shared]);
  assert.equal(await convert(program), "0;shop::open 1\n");
});

test("a vmlinux gives inlines in a kernel that was loaded elsewhere", async () => {
  const { path, buildId, symbols } = await compile("g++ -no-pie");
  renameSync(path, join(symbolFolder, "vmlinux"));
  const address = 0xffffffff9a000000n;
  const anchor = Math.min(symbols._start, symbols.main) === symbols.main ? "main" : "_start";
  const writer = new PerfWriter().comm(100, "0");
  writer.mmap({ pid: -1, path: `[kernel.kallsyms]${anchor}`, buildId, address, offset: address, size: 0x10000 });
  writer.sample({ pid: 100, kernel: [address + BigInt(symbols.sampled - symbols[anchor])] });
  assert.deepEqual(await decoded(server, writer.file()), INLINED);
});

test("a kernel module's DWARF is relocated, and its other sections kept apart", async () => {
  const object = await build("g++ -O2 -g -c", [SOURCE]);
  const { path, buildId, symbols } = await describe(await build("ld -r --build-id", [object]));
  const address = 0xffffffffc1000000n;
  const writer = new PerfWriter().comm(100, "0");
  renameSync(path, `${path}.ko`);
  writer.mmap({ pid: -1, path: `${path}.ko`, buildId, address, size: 0x1000 });
  writer.sample({ pid: 100, kernel: [address + BigInt(symbols.sampled)] });
  assert.deepEqual(await decoded(server, writer.file()), INLINED);
});

test("of units that claim one address the first wins, whatever else was sampled", needing("ld.gold"), async () => {
  const flags = "gcc -O2 -g -ffunction-sections -fno-asynchronous-unwind-tables -c";
  const sources = [
    sourceFile("one.c", "int one(int x) { return x * x + 7; }\n"),
    sourceFile("two.c", "int two(int x) { return x * x + 7; }\nint main(void) {}\n"),
  ];
  const objects = await Promise.all(sources.map((source) => build(flags, [source])));
  await outputOf("objcopy", ["-R", ".debug_aranges", objects[0]]); // as if clang had made it
  const program = await describe(await build("gcc -fuse-ld=gold -Wl,--icf=all,--build-id", objects));
  const { one, two, _start: withoutDwarf } = program.symbols;
  assert.equal(one, two);
  for (const addresses of [[one], [one, withoutDwarf]]) {
    const { lines } = await decoded(server, recordingAt(program, addresses));
    assert.deepEqual(lines.filter((line) => line !== "_start"), [`${sources[0]}:1`]);
  }
});

test("damaged DWARF never costs the real function its name", async () => {
  const program = await compile();
  const intact = readFileSync(program.path);
  const sections = await outputOf("readelf", ["-SW", program.path]);
  const ranges = [...sections.matchAll(/\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)/g)];
  assert.ok(ranges.length >= 5);
  for (const [, offset, size] of ranges.map((row) => row.map((hex) => parseInt(hex, 16))))
    for (const part of [0, 0.1, 0.5, 0.9]) {
      const at = offset + Math.floor(size * part);
      writeFileSync(program.path, Buffer.from(intact).fill(0xff, at, Math.min(at + 12, offset + size)));
      assert.match(await convert(program), /^0;shop::open[; ]/);
    }
});

test("a section that cannot be inflated is a warning", async () => {
  const program = await compile("g++ -gz=zlib");
  const [, offset] = /\.debug_info +PROGBITS +\w+ (\w+)/.exec(await outputOf("readelf", ["-SW", program.path]));
  const at = parseInt(offset, 16) + 40;
  writeFileSync(program.path, readFileSync(program.path).fill(0xff, at, at + 8));
  const { stacks, warnings } = await sampled(program);
  assert.deepEqual([stacks, warnings.map(({ code }) => code)], [["shop::open"], ["missing-inlines"]]);
});

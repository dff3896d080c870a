import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { build, decoded, describe, needing, recordingAt, sourceFile } from "../support/elf.js";
import { outputOf } from "../support/process.js";
import { startServer } from "../support/server.js";

let server;
before(async () => (server = await startServer(null)));
after(() => server.stop());

const namesAt = async (program, addresses) => (await decoded(server, recordingAt(program, addresses))).stacks;

// Taking the address of `third` moves its stub to .plt.got with GNU ld.
const CALLER = sourceFile(
  "app.c",
  `void first(void), second(void), third(void), chosen(void);
   static void fast(void) {}
   __attribute__((used)) static void (*choose_quickest(void))(void) { return fast; }
   __asm__(".globl chosen; .hidden chosen; .type chosen, %gnu_indirect_function;"
           ".set chosen, choose_quickest");
   void *address_of_third(void) { return third; }
   void call_first(void) { first(); }
   void call_second(void) { second(); }
   void call_third(void) { third(); }
   void call_chosen(void) { chosen(); }`,
);
const CALLEES = ["first", "second", "third", "chosen"];

/** Where each call_NAME really goes, as a disassembler reads its last call. */
async function stubsOf(path, objdump) {
  const listing = await outputOf(objdump, ["-d", "--no-show-raw-insn", path]);
  return CALLEES.map((name) => {
    const [body] = new RegExp(`<call_${name}>:\n(.+\n)+`).exec(listing);
    return parseInt([...body.matchAll(/\t(?:call\w?|bl)\s+(\w+)/g)].at(-1)[1], 16);
  });
}

const X86 = "clang --target=x86_64-linux-gnu";
const I386 = "clang --target=i386-linux-gnu";
const ARM = "clang --target=aarch64-linux-gnu";
const STATIC = "-fPIC -static -Wl,-e,call_first,--unresolved-symbols=ignore-all";
for (const [compiler, flags] of [
  [X86, ""],
  [X86, "-Wl,-z,now"],
  [X86, "-fcf-protection -Wl,-z,ibtplt"],
  [X86, "-fuse-ld=lld"],
  [X86, "-fuse-ld=lld -fcf-protection"],
  [I386, ""],
  [I386, "-fcf-protection -Wl,-z,ibtplt"],
  [I386, "-fuse-ld=lld"],
  [ARM, ""],
  [ARM, "-mbranch-protection=standard -Wl,-z,pac-plt"],
  [ARM, "-fuse-ld=lld"],
  [ARM, "-fuse-ld=lld -mbranch-protection=standard -Wl,-z,pac-plt"],
]) {
  const objdump = `${compiler === ARM ? "aarch64" : "x86_64"}-linux-gnu-objdump`;
  const tools = needing("clang", "ld.lld", objdump);
  test(`PLT entries are named: ${compiler} ${flags}`, tools, async () => {
    const path = await build(`${compiler} -fPIC -shared -nostdlib -Wl,--build-id ${flags}`, [CALLER]);
    const stubs = await stubsOf(path, objdump);
    const names = await namesAt(await describe(path), stubs.flatMap((stub) => [stub, stub + 7]));
    assert.deepEqual(names, CALLEES.flatMap((name) => [`${name}@plt`, `${name}@plt`]));
  });
  if (!flags || flags === "-fuse-ld=lld")
    test(`a static program's indirect call is named: ${compiler} ${flags}`, tools, async () => {
      const path = await build(`${compiler} ${STATIC} -nostdlib -Wl,--build-id ${flags}`, [CALLER]);
      const stub = (await stubsOf(path, objdump)).at(-1);
      assert.deepEqual(await namesAt(await describe(path), [stub]), ["chosen@plt"]);
    });
}

test("the lazy half of a split PLT entry is named too", needing("x86_64-linux-gnu-gcc"), async () => {
  const path = await build("x86_64-linux-gnu-gcc -fPIC -shared -nostdlib -Wl,--build-id,-z,ibtplt", [CALLER]);
  const relocations = await outputOf("readelf", ["-rW", path]);
  const bound = [...relocations.matchAll(/JUMP_SLOT +\w+ (\w+)/g)].map(([, name]) => `${name}@plt`);
  const listing = await outputOf("objdump", ["-d", "-j", ".plt", "--no-show-raw-insn", path]);
  const pushes = [...listing.matchAll(/(\w+):\tpush\w* +\$0x(\w+)/g)];
  const addresses = bound.map((_, i) => parseInt(pushes.find(([, , index]) => Number(index) === i)[1], 16));
  assert.deepEqual([...bound].sort(), ["first@plt", "second@plt"]);
  assert.deepEqual(await namesAt(await describe(path), addresses), bound);
});

test("the PLT's header belongs to no function", async () => {
  const path = await build("cc -fPIC -shared -Wl,--build-id", [CALLER]);
  const [, header] = / \.plt +PROGBITS +(\w+)/.exec(await outputOf("readelf", ["-SW", path]));
  assert.deepEqual(await namesAt(await describe(path), [parseInt(header, 16)]), ["[app]"]);
});

test("MiniDebugInfo names a stripped program's functions", async () => {
  const program = await describe(await build("cc -fPIC -shared -Wl,--build-id", [CALLER]));
  const { path, symbols } = program;
  await outputOf("objcopy", ["--only-keep-debug", path, `${path}.mini`]);
  await outputOf("objcopy", ["--strip-all", "--keep-symbol=fast", `${path}.mini`]);
  await outputOf("xz", [`${path}.mini`]);
  await outputOf("strip", [path]);
  assert.deepEqual(await namesAt(program, [symbols.fast, symbols.call_first]), ["[app]", "call_first"]);
  await outputOf("objcopy", [`--add-section=.gnu_debugdata=${path}.mini.xz`, path]);
  assert.deepEqual(await namesAt(program, [symbols.fast, symbols.call_first]), ["fast", "call_first"]);
});

const PAIR = sourceFile("app.c", "int one(int x) { return x + 1; }\nint two(int x) { return x * 7; }");
const BARE = "-O1 -nostdlib -static -Wl,-e,one,--build-id";

test("a Thumb function starts one byte before its symbol", needing("clang", "ld.lld"), async () => {
  const command = `clang --target=armv7-linux-gnueabihf -mthumb -fuse-ld=lld ${BARE}`;
  const program = await describe(await build(command, [PAIR]));
  const { one, two } = program.symbols;
  assert.equal(two % 2, 1);
  assert.deepEqual(await namesAt(program, [one - 1, two - 3, two - 1]), ["one", "one", "two"]);
});

test("ppc64 functions are found through their descriptors", needing("clang", "powerpc64-linux-gnu-ld"), async () => {
  const path = await build(`clang --target=powerpc64-linux-gnu -mabi=elfv1 ${BARE}`, [PAIR]);
  const listing = await outputOf("powerpc64-linux-gnu-objdump", ["-d", path]);
  const starts = [...listing.matchAll(/^(\w+) <\.(?:one|two)>:/gm)].map(([, hex]) => parseInt(hex, 16));
  const program = await describe(path);
  assert.deepEqual(await namesAt(program, starts), ["one", "two"]);

  await outputOf("powerpc64-linux-gnu-objcopy", ["--only-keep-debug", path]);
  assert.deepEqual(await namesAt(program, starts), ["[app]", "[app]"]);
});

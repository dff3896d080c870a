// The stubs and signal trampolines of other architectures, as real linkers and assemblers write them.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { build, describe, needing, sourceFile } from "../support/elf.js";
import { outputOf, STACKYARD, temporaryFolder } from "../support/process.js";

const SP = 0x7ff00000;
const FRAME = 16;
const u64 = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
const padded = (text) => Buffer.concat([Buffer.from(text)], (text.length + 8) & ~7);

function record(type, misc, ...parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([u64(BigInt(type) | (BigInt(misc) << 32n) | (BigInt(8 + body.length) << 48n)), body]);
}

/** The stack of each sample, which is `{pc, link, words}`. `words` go under the frame of `caller`. */
async function unwind(machine, program, samples) {
  const { word, count, sp, pc, link } = machine;
  const attr = Buffer.concat([u64(128n << 32n, 0, 1, 0x3003), Buffer.alloc(48), u64((1n << BigInt(count)) - 1n)], 128);
  const id = Buffer.from(program.buildId, "hex");
  const identity = Buffer.concat([Buffer.from([id.length, 0, 0, 0]), id], 24);
  const records = [Buffer.from("PERFILE2"), u64(16), record(64, 0, attr)];
  records.push(record(80, 0, u64(6), Buffer.from([12, 0, 0, 0]), Buffer.concat([Buffer.from(machine.name)], 12)));
  for (const { address, size, offset } of program.segments)
    records.push(record(10, 0x4002, u64(1, address, size, offset), identity, u64(5), padded(program.path)));
  samples.forEach(({ words = [], ...sample }, i) => {
    const registers = Object.assign(Array(count).fill(0), { [sp]: SP - word * words.length, [pc]: sample.pc, [link]: sample.link });
    const stack = [...words, ...Array(FRAME / word - 1).fill(0), program.symbols._start + 4];
    const dump = Buffer.concat(stack.map((value) => u64(value).subarray(0, word)));
    const thread = (BigInt(i + 1) << 32n) | 1n;
    records.push(record(3, 0, u64(thread), padded(String(i))));
    records.push(record(9, 2, u64(sample.pc, thread, word / 4, ...registers, dump.length), dump, u64(dump.length)));
  });
  const path = join(temporaryFolder(), "perf.data");
  writeFileSync(path, Buffer.concat(records));
  const stacks = [];
  for (const [, i, stack] of (await outputOf(STACKYARD, ["convert", path])).matchAll(/^(\d+);(.*) 1$/gm)) stacks[i] = stack;
  return stacks;
}

// `context` is where the kernel saves the interrupted stack pointer and address, in bytes from the trampoline's stack pointer.
// `header` is the PLT's: its instructions, and what the first has pushed.
const AARCH64 = {
  name: "aarch64", target: "aarch64-linux-gnu", word: 8, count: 33, sp: 31, pc: 32, link: 30, lr: "x30",
  call: "bl imported; bl far", trampoline: "mov x8, #139; svc #0", context: { sp: 560, pc: 568 },
  header: { size: 32, used: 5, pushed: (link) => [0, link] }, entry: { used: 4 },
};
const MACHINES = [
  { ...AARCH64, thunk: 2 },
  { ...AARCH64, linker: "aarch64-linux-gnu-ld", thunk: 3 },
  {
    name: "armv7l", target: "armv7-linux-gnueabihf", word: 4, count: 16, sp: 13, pc: 15, link: 14, lr: "lr",
    call: "bl imported; bl far", trampoline: "mov r7, #173; svc #0", context: { sp: 212, pc: 220 },
    header: { size: 32, used: 4, pushed: (link) => [link], losesLink: true }, entry: { used: 3 }, thunk: 3,
  },
  {
    name: "riscv64", target: "riscv64-linux-gnu -mno-relax -march=rv64g", word: 8, count: 32, sp: 2, pc: 0, link: 1, lr: "ra",
    call: "call imported@plt", trampoline: "li a7, 139; ecall", context: { sp: 320, pc: 304 },
    header: { size: 32, used: 8, pushed: () => [] }, entry: { used: 3 },
  },
  { name: "ppc64le", target: "powerpc64le-linux-gnu", word: 8, count: 45, sp: 1, pc: 32, link: 36, lr: "lr", call: "bl imported; nop", thunk: 5 },
];

async function link({ target, linker = "ld.lld", lr, word, call, trampoline = "" }) {
  const assemble = (text) => build(`clang -c --target=${target}`, [sourceFile("app.s", text)]);
  const library = await build(`${linker} -shared`, [await assemble(".globl imported; .type imported, %function; imported: nop")]);
  const object = await assemble(`
    .cfi_sections .debug_frame
    .globl _start
    _start: .cfi_startproc; .cfi_undefined ${lr}; nop; nop; .cfi_endproc
    caller: .cfi_startproc; .cfi_def_cfa_offset ${FRAME}; .cfi_offset ${lr}, -${word}; ${call}; nop; .cfi_endproc
    .size caller, .-caller
    before: .cfi_startproc; nop; .cfi_endproc
    restorer: ${trampoline}; nop`);
  const path = await build(`${linker} --build-id=sha1 --defsym=far=0x20000000`, [object, library]);
  const text = await outputOf("readelf", ["-W", "--segments", "--sections", path], { env: { PATH: process.env.PATH } });
  const segments = [...text.matchAll(/LOAD +(\S+) (\S+) \S+ (\S+) .* R.E /g)].map(([, offset, address, size]) => ({ offset, address, size }));
  return { ...(await describe(path)), segments, plt: parseInt(/\.plt +PROGBITS +(\w+)/.exec(text)?.[1], 16) };
}

const instructions = (start, count) => Array.from({ length: count }, (_, i) => start + 4 * i);

for (const machine of MACHINES) {
  const options = needing("clang", machine.linker ?? "ld.lld");
  const name = `${machine.name}, ${machine.linker ?? "lld"}`;

  test(`every instruction of a PLT and of a thunk has its caller: ${name}`, options, async () => {
    const { header, entry, thunk } = machine;
    const program = await link(machine);
    const back = program.symbols.caller + 4;
    const plain = (pc) => ({ pc, link: back });
    const samples = [];
    if (header) {
      const [first, ...rest] = instructions(program.plt, header.used);
      samples.push(plain(first), ...rest.map((pc) => ({ pc, link: header.losesLink ? 1234 : back, words: header.pushed(back) })));
      samples.push(...instructions(program.plt + header.size, entry.used).map(plain));
    }
    const [, start] = Object.entries(program.symbols).find(([symbol]) => /Thunk_far|far_veneer|__plt_imported/.test(symbol)) ?? [];
    if (thunk) samples.push(...instructions(start, thunk).map(plain));
    const callers = (await unwind(machine, program, samples)).map((stack) => stack.replace(/;[^;]*$/, ""));
    assert.deepEqual(callers, samples.map(() => "_start;caller"));
  });

  if (machine.trampoline && !machine.linker)
    test(`a signal trampoline without rules is passed and named: ${name}`, options, async () => {
      const { context, word } = machine;
      const program = await link(machine);
      const { caller, before, restorer } = program.symbols;
      const words = Object.assign(Array(1024 / word).fill(0), { [context.sp / word]: SP, [context.pc / word]: caller });
      const samples = [{ pc: before, link: restorer, words }, ...instructions(restorer, 3).map((pc) => ({ pc, link: 0, words }))];
      assert.deepEqual(await unwind(machine, program, samples), ["_start;caller;[signal frame];before", ...Array(3).fill("_start;caller;[signal frame]")]);
    });
}

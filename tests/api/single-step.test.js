// Real programs, sampled at every instruction: see fixtures/single_step.c.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { build, fixture, needing, sourceFile } from "../support/elf.js";
import { outputOf, run, STACKYARD, temporaryFolder } from "../support/process.js";

const elsewhere = process.arch !== "x64" && "this machine is not x86-64";
const stepper = elsewhere || (await build("gcc -O1", [fixture("single_step.c")]));
const requiring = (...programs) => ({ skip: elsewhere || needing(...programs).skip });

const PRELUDE = `
#define FUNCTION __attribute__((noipa))
#define MARK __asm__ volatile("int3" ::: "memory")
volatile long sink;
`;
const compile = (command, source) => build(`${command} -Wl,--build-id`, [sourceFile("app.c", PRELUDE + source)]);

/** The stack at each instruction, from main on if it gets that far. */
async function stacksOf(program, { unwinding = "dwarf", skid = 0 } = {}) {
  const recording = join(temporaryFolder(), "perf.data");
  await outputOf(stepper, [unwinding, String(skid), recording, program]);
  const stacks = [];
  for (const line of (await outputOf(STACKYARD, ["convert", "--no-inline", recording])).trim().split("\n")) {
    const [, step, stack] = /^(\d+);(.*) 1$/.exec(line);
    stacks[step] = stack.startsWith("[truncated]") ? stack : stack.replace(/^.*?;main(;|$)/, "main$1");
  }
  return stacks;
}

const distinct = (stacks) => [...new Set(stacks)].sort();

const CALLS_STUBS = `
#include <string.h>
const char *volatile text = "ab";
void _init(void), _fini(void);
extern void (*__init_array_start[])(void), (*__fini_array_start[])(void);
FUNCTION void caller(void) {
    sink = strlen(text);
    sink = strlen(text);
    _init();
    _fini();
    __init_array_start[0]();
    __fini_array_start[0]();
    sink++;
}
int main(void) { MARK; caller(); MARK; }
`;
const NO_RULES = "-Wl,--no-ld-generated-unwind-info";

for (const [linker, flags] of [
  ["ld.lld", "-fuse-ld=lld"],
  ["ld.lld", "-fuse-ld=lld -static"],
  ["ld.lld", "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt"],
  ["ld.lld", "-fuse-ld=lld -Wl,-z,now,-z,retpolineplt"],
  ["ld.gold", `-fuse-ld=gold ${NO_RULES}`],
  ["mold", "-fuse-ld=mold"],
  ["ld", `${NO_RULES} -no-pie`],
  ["ld", `${NO_RULES} -Wl,-z,ibtplt`],
  ["ld", `${NO_RULES} -Wl,-z,now`],
])
  test(`every instruction of the PLT and the start-up stubs has its caller: ${flags}`, requiring(linker), async () => {
    const stacks = distinct(await stacksOf(await compile(`gcc -O2 ${flags}`, CALLS_STUBS)));
    assert.deepEqual(stacks.filter((stack) => !stack.startsWith("main;caller")), ["main"]);
    for (const stub of ["strlen@plt", "_init", "_fini", "frame_dummy", "__do_global_dtors_aux"])
      assert.ok(stacks.includes(`main;caller;${stub}`), `no ${stub} in\n${stacks.join("\n")}`);
  });

test("a lazy retpoline's stack is whole or cut, and never wrong", requiring("ld.lld"), async () => {
  const stacks = await stacksOf(await compile("gcc -O2 -fuse-ld=lld -Wl,-z,retpolineplt", CALLS_STUBS));
  // The thunk that all entries share cannot tell that it is about to bind one: two instructions, for two functions.
  assert.deepEqual(stacks.filter((stack) => !/^main(;caller|$)/.test(stack)), Array(4).fill("[truncated];[app]"));
});

test("code without rules is followed through its prologue and epilogue", requiring(), async () => {
  const source = `
    FUNCTION void inner(void) { sink++; }
    FUNCTION void outer(void) { inner(); sink++; }
    int main(void) { MARK; outer(); MARK; }`;
  const stacks = await stacksOf(await compile("gcc -O0 -fno-asynchronous-unwind-tables", source));
  assert.deepEqual(distinct(stacks), ["main", "main;outer", "main;outer;inner"]);
});

// The system call is the victim's last instruction before `resumed`, which is where the signal interrupts.
const TAKES_A_SIGNAL = String.raw`
#include <signal.h>
#include <unistd.h>
void handler(int number) { sink = number; }
void victim(long pid, long signal);
__asm__("victim: .cfi_startproc; mov $62, %eax; syscall; .cfi_endproc; .size victim, .-victim\n"
        "resumed: .cfi_startproc; ret; .cfi_endproc; .size resumed, .-resumed");
int main(void) { long pid = getpid(); signal(SIGUSR1, handler); MARK; victim(pid, SIGUSR1); MARK; }
`;
const AROUND_A_SIGNAL = ["main", "main;resumed", "main;resumed;[signal frame]", "main;resumed;[signal frame];handler", "main;victim"];

for (const compiler of ["gcc", "gcc -static", "musl-gcc", "musl-gcc -static"])
  test(`a signal frame has one name, and its interrupted address is exact: ${compiler}`, requiring(compiler.split(" ")[0]), async () => {
    const program = await compile(`${compiler} -O0`, TAKES_A_SIGNAL);
    assert.deepEqual(distinct(await stacksOf(program)), AROUND_A_SIGNAL);
    assert.ok((await stacksOf(program, { unwinding: "fp" })).some((stack) => stack.endsWith(";[signal frame];handler")));
  });

const I386 = String.raw`
void handler(int number) { sink = number; }
void restorer(void), victim(long pid, long signal);
__asm__("nop; restorer: " RESTORER "; int $0x80; hlt\n"
        "victim: .cfi_startproc; mov 4(%esp), %ebx; mov 8(%esp), %ecx; mov $37, %eax; int $0x80; .cfi_endproc\n"
        "resumed: .cfi_startproc; ret; .cfi_endproc\n"
        ".globl _start; _start: .cfi_startproc; .cfi_undefined %eip; call main; .cfi_endproc");
long action[5] = {(long)handler, 0x4000000 | FLAGS, (long)restorer};
int main(void) {
    long pid, failed;
    __asm__ volatile("int $0x80" : "=a"(pid) : "a"(20));
    __asm__ volatile("int $0x80" : "=a"(failed) : "a"(174), "b"(10), "c"(action), "d"(0), "S"(8));
    MARK; victim(pid, 10); MARK;
}`;

for (const [form, flags, restorer] of [["sigreturn", 0, "pop %eax; mov $119, %eax"], ["rt_sigreturn", 4, "mov $173, %eax"]])
  test(`a 32-bit signal frame is passed: ${form}`, requiring(), async (t) => {
    const program = await compile("gcc -m32 -O0 -fno-pie -static -nostdlib", `#define FLAGS ${flags}\n#define RESTORER "${restorer}"${I386}`);
    if ((await run(program, []).catch(() => ({}))).signal !== "SIGTRAP") return t.skip("this kernel runs no 32-bit programs");
    assert.deepEqual(distinct(await stacksOf(program)), AROUND_A_SIGNAL);
  });

const MAKES_CALLS = `
FUNCTION void first(void) { sink++; }
FUNCTION void second(void) { sink += 2; }
FUNCTION void pointed(void) { sink += 3; }
void (*volatile pointer)(void) = pointed;
FUNCTION void middle(void) { first(); second(); sink++; pointer(); sink++; }
int main(void) { MARK; sink++; middle(); sink++; MARK; }
`;
const leafOf = (stack) => stack.split(";").at(-1);

for (const skid of [1, 3, 6])
  test(`a precise chain that is ${skid} instructions late keeps its leaf, and only true callers`, requiring(), async () => {
    const program = await compile("gcc -O0", MAKES_CALLS);
    const [truth, chains] = [await stacksOf(program), await stacksOf(program, { unwinding: "fp" })];
    const stacks = await stacksOf(program, { unwinding: "fp", skid });
    assert.deepEqual(stacks.map(leafOf), truth.slice(0, -skid).map(leafOf));
    stacks.forEach((stack, step) => {
      // A chain that is taken in a prologue or an epilogue lacks a caller anyway.
      if (chains[step + skid] !== truth[step + skid]) return;
      const allowed = leafOf(stack) === "pointed" ? [truth[step], "main;middle;[skid];pointed", "main;[skid];pointed"] : [truth[step]];
      assert.ok(allowed.includes(stack), `${stack} at ${step}, for ${truth[step]}`);
    });
  });

for (const level of ["-O0", "-O1"])
  test(`a precise dump with the next instruction's registers is whole, but for returns: ${level}`, requiring(), async () => {
    const program = await compile(`gcc ${level}`, MAKES_CALLS);
    const truth = await stacksOf(program);
    (await stacksOf(program, { skid: 1 })).forEach((stack, step) => {
      const returns = truth[step + 1].length < truth[step].length;
      assert.equal(stack, returns ? `[truncated];${leafOf(truth[step])}` : truth[step]);
    });
  });

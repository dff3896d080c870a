// Disturbs a measurement: spins, copies memory and rests, in spells of 0.05 to 2 s, until its input closes.
import { setTimeout as sleep } from "node:timers/promises";

process.stdin.on("end", () => process.exit()).resume();

const memory = Buffer.alloc(128 << 20, 1);
const spin = () => {
  for (let i = 0; i < 100_000; i++) memory[0] += Math.sqrt(i);
};
const copy = () => memory.copy(memory, 0, memory.length / 2);

for (;;) {
  const work = [spin, copy, null][Math.floor(Math.random() * 3)];
  const milliseconds = 50 * 40 ** Math.random();
  for (const end = performance.now() + milliseconds; work && performance.now() < end; ) work();
  await sleep(work ? 0 : milliseconds);
}

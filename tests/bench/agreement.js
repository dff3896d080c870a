// Compares our frames for one module of a recording with llvm-symbolizer's and eu-addr2line's.
//
//   make build/tests/bench/locations
//   node tests/bench/agreement.js RECORDING MODULE [DEBUG-FILE [SYMBOL-FOLDER]]
//
// MODULE is the path that was recorded. EXAMPLES=N shows N addresses of each kind of difference,
// and PEER=NAME asks only that peer.
import { join, normalize } from "node:path";

import { outputOf, ROOT } from "../support/process.js";

const [recording, module, debugFile = module, ...folders] = process.argv.slice(2);
const EXAMPLES = Number(process.env.EXAMPLES ?? 0);
const linesOf = (text) => text.trimEnd().split("\n");
const inPairs = (items) => items.flatMap((item, i) => (i % 2 ? [] : [[item, items[i + 1]]]));

async function ourLocations() {
  const headers = await outputOf("readelf", ["-W", "--segments", module]);
  const [, offset, address] = /LOAD +(\S+) (\S+) .* R E /.exec(headers).map(Number);
  const table = await outputOf(join(ROOT, "build/tests/bench/locations"), [recording, ...folders]);
  return linesOf(table)
    .map((line) => line.split("\t"))
    .filter(([path]) => path === module)
    .map(([, at, ...fields]) => ({
      address: `0x${(Number(at) - offset + address).toString(16)}`,
      frames: inPairs(fields).map(([name, place]) => ({ name, place })),
    }));
}

async function demangled(symbols) {
  const input = `${symbols.join("\n")}\n`;
  return linesOf(await outputOf("c++filt", ["--no-params", "--no-verbose"], { input }));
}

function peerFrame([name, place]) {
  const [, file, line] = /^(.*?):(\d+|\?)/.exec(place);
  const symbol = name.replace(/ inlined at .*|@.*/, "");
  return { symbol, place: file === "??" ? ":0" : `${normalize(file)}:${line}` };
}

/** Both peers print an address, then a name and a place for each frame, innermost first. */
async function peerChains(command, addresses) {
  const output = await outputOf(command[0], command.slice(1), { input: `${addresses.join("\n")}\n` });
  const chains = output.split(/^0x[0-9a-f]+\n/m).slice(1);
  const frames = chains.map((chain) => inPairs(linesOf(chain)).map(peerFrame).reverse());
  const names = await demangled(frames.flat().map(({ symbol }) => symbol));
  frames.flat().forEach((frame, i) => (frame.name = names[i]));
  return frames;
}

/** For each demangled name, the addresses of its symbols. */
async function symbolAddresses() {
  const rows = [...(await outputOf("nm", [debugFile])).matchAll(/^(\w+) . ([^@\n]+)/gm)];
  const names = await demangled(rows.map(([, , symbol]) => symbol));
  const table = new Map(names.map((name) => [name, []]));
  rows.forEach(([, address], i) => table.get(names[i]).push(address));
  return table;
}

const areAliases = (symbols, a, b) => symbols.get(a)?.some((address) => symbols.get(b)?.includes(address));

/** The kinds of difference, from none to the worst. */
const KINDS = [
  "identical",
  "same, but we qualify a name that the peer leaves bare",
  "same, but another symbol for the same address",
  "we name a PLT entry, and the peer does not",
  "a file or line differs",
  "a name differs",
  "the number of frames differs",
];

function compareFrame(ours, theirs, isReal, symbols) {
  const unnamed = ours.name.startsWith("[") && theirs.symbol === "??";
  if (ours.name.endsWith("@plt")) return 3;
  let kind = 5;
  if (ours.name === theirs.name || unnamed) kind = 0;
  else if (ours.name.endsWith(`::${theirs.name}`)) kind = 1;
  else if (isReal && areAliases(symbols, ours.name, theirs.name)) kind = 2;
  return Math.max(kind, ours.place === theirs.place ? 0 : 4);
}

function compareChain(ours, theirs, symbols) {
  if (ours.length !== theirs.length) return 6;
  return Math.max(...ours.map((frame, i) => compareFrame(frame, theirs[i], i === 0, symbols)));
}

function showExample({ address, frames, theirs }) {
  const text = (frame) => (frame ? `${frame.name.slice(-100)} ${frame.place}` : "-");
  console.log(`      ${address}`);
  for (let i = 0; i < Math.max(frames.length, theirs.length); i++)
    if (text(frames[i]) !== text(theirs[i]))
      console.log(`        ${i} ours ${text(frames[i])}\n        ${i} peer ${text(theirs[i])}`);
}

const locations = await ourLocations();
const symbols = await symbolAddresses();
const frameCount = locations.reduce((sum, { frames }) => sum + frames.length, 0);
console.log(`${locations.length} addresses, ${frameCount} frames`);
for (const command of [
  ["llvm-symbolizer", "--addresses", "--inlines", "--no-demangle", `--obj=${debugFile}`],
  ["eu-addr2line", "--addresses", "--inlines", "--functions", "--absolute", "-e", debugFile],
].filter(([peer]) => (process.env.PEER ?? peer) === peer)) {
  const chains = await peerChains(command, locations.map(({ address }) => address));
  const compared = locations.map((location, i) => ({
    ...location,
    theirs: chains[i],
    kind: compareChain(location.frames, chains[i], symbols),
  }));
  console.log(command[0]);
  KINDS.forEach((label, kind) => {
    const cases = compared.filter((each) => each.kind === kind);
    if (cases.length) console.log(`  ${String(cases.length).padStart(6)}  ${label}`);
    const step = Math.ceil(cases.length / EXAMPLES);
    if (kind && EXAMPLES) cases.filter((_, i) => i % step === 0).forEach(showExample);
  });
}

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

/** The parameters of a function that encloses a lambda or a class, which c++filt always prints. */
const ENCLOSING_PARAMETERS = /(?<!operator|[ :<(]|^)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)(?: const)?(?: &&?)?(?=::)/gm;

async function demangled(symbols) {
  const input = `${symbols.join("\n")}\n`;
  const names = await outputOf("c++filt", ["--no-params", "--no-verbose", "--no-recurse-limit"], { input });
  return linesOf(names.replace(ENCLOSING_PARAMETERS, ""));
}

function peerFrame([name, place]) {
  const [, file, line] = /^(.*?):(\d+|\?)/.exec(place);
  const symbol = name.replace(/ inlined at .*|(?<=\w)@.*/, "");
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
const KIND = {
  identical: "identical",
  cut: "same, but we cut a name at 4,096 bytes",
  qualified: "same, but we qualify a name that the peer leaves bare",
  alias: "same, but another symbol for the same address",
  plt: "we name a PLT entry, and the peer does not",
  place: "a file or line differs",
  name: "a name differs",
  depth: "the number of frames differs",
};
const KINDS = Object.values(KIND);

function compareNames(ours, theirs, symbols) {
  if (ours === theirs || (ours.startsWith("[") && theirs === "??")) return KIND.identical;
  if (ours.endsWith("…") && theirs.startsWith(ours.slice(0, -1))) return KIND.cut;
  if (ours.endsWith(`::${theirs}`)) return KIND.qualified;
  return areAliases(symbols, ours, theirs) ? KIND.alias : KIND.name;
}

function compareChain(ours, theirs, symbols) {
  if (ours.length !== theirs.length) return KIND.depth;
  if (ours[0].name.endsWith("@plt")) return theirs[0].place.endsWith(":0") ? KIND.plt : KIND.name;
  const kinds = ours.flatMap(({ name, place }, i) => [
    compareNames(name, theirs[i].name, i === 0 ? symbols : new Map()),
    place === theirs[i].place ? KIND.identical : KIND.place,
  ]);
  return KINDS.findLast((kind) => kinds.includes(kind));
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
  for (const kind of KINDS) {
    const cases = compared.filter((each) => each.kind === kind);
    if (cases.length) console.log(`  ${String(cases.length).padStart(6)}  ${kind}`);
    const step = Math.ceil(cases.length / EXAMPLES);
    if (kind !== KIND.identical && EXAMPLES) cases.filter((_, i) => i % step === 0).forEach(showExample);
  }
}

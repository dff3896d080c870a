// Counts false alarms and found regressions on real recordings, beside benchstat's test on the totals.
//
//   node tests/bench/comparing.js quiet|busy [--trials 40] [--keep FOLDER]    records, then analyses
//   node tests/bench/comparing.js kept FOLDER                                 analyses again
//
// Trials share no run. The cells of one trial share its baseline.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { temporaryFolder } from "../support/process.js";
import { parseFolded, startServer } from "../support/server.js";
import { mannWhitney } from "./mann-whitney.js";
import { median } from "./measure.js";
import { recordTrials, TURNS, VARIANTS } from "./trials.js";

const USAGE = "usage: comparing.js quiet|busy [--trials N] [--keep FOLDER], or comparing.js kept FOLDER";
const GATE_PERCENT = 2;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const isFinding = ({ verdict }) => !["noise", "unknown"].includes(verdict);
const increased = (rows, ...names) => rows.some(({ name, verdict }) => names.includes(name) && verdict === "increase");
const namesOther = (rows, ...names) => rows.some((row) => !names.includes(row.name) && isFinding(row));

/** The samples of a run: all, those in a function itself, and those in or under any of some functions. */
const weightWhere = (test) => (stacks) => sum(Object.keys(stacks).filter((s) => test(s.split(";"))).map((s) => stacks[s]));
const total = weightWhere(() => true);
const self = (name) => weightWhere((frames) => frames.at(-1) === name);
const under = (...names) => weightWhere((frames) => frames.some((frame) => names.includes(frame)));

/** update_index calls only index_document, so either is the cause. */
const INDEXING = ["update_index", "index_document"];

/**
 * `outcome` is what the cell counts in a reply, and `wrong` a finding that blames something else.
 * `part` weighs what was changed. benchstat's counterpart of the outcome is a difference in the totals,
 * an increase if `slower`.
 */
const CELLS = [
  ...[2, 3, TURNS].map((runs) => ({
    change: "None",
    variant: "unchanged",
    runs,
    counted: "Any finding",
    outcome: (diff) => [...diff.rows, ...diff.callers, diff.total].some(isFinding),
  })),
  ...[
    { change: "+10% in a large function", variant: "large", name: "encode" },
    { change: "+30% in a small function", variant: "small", name: "escape_html" },
  ].flatMap(({ name, ...cell }) =>
    [3, TURNS].map((runs) => ({
      ...cell,
      runs,
      slower: true,
      part: self(name),
      counted: "It is named",
      outcome: (diff) => increased(diff.rows, name),
      wrong: (diff) => namesOther([...diff.rows, ...diff.callers], name),
    })),
  ),
  {
    change: "+10% under one caller",
    variant: "caller",
    slower: true,
    part: under(...INDEXING),
    counted: "The caller is named",
    outcome: (diff) => increased(diff.callers, ...INDEXING),
    wrong: (diff) => namesOther(diff.callers, ...INDEXING),
  },
  {
    change: "+8% in everything",
    variant: "everything",
    slower: true,
    part: total,
    counted: "The total increased",
    outcome: (diff) => diff.total.verdict === "increase",
  },
  {
    change: "A large function renamed",
    variant: "renamed",
    counted: `The gate at ${GATE_PERCENT}% fails`,
    outcome: (diff) => diff.gate.verdict === "fail",
    wrong: (diff) => namesOther([...diff.rows, ...diff.callers], "encode", "pack"),
  },
].map((cell) => ({ runs: TURNS, ...cell }));

/** Uploads one trial: `{variant: [{id, stacks}]}`. */
async function uploadTrial(server, folder) {
  const trial = {};
  for (const variant of Object.keys(VARIANTS)) {
    trial[variant] = [];
    for (let turn = 0; turn < TURNS; turn++) {
      const text = readFileSync(join(folder, `${variant}-${turn}.folded`), "utf8");
      trial[variant].push({ id: (await server.upload(text)).id, stacks: parseFolded(text) });
    }
  }
  return trial;
}

async function judge(server, trial, { variant, runs, slower, part, outcome, wrong }) {
  const sides = [trial.base, trial[variant]].map((side) => side.slice(0, runs));
  const [baseIds, ids] = sides.map((side) => side.map(({ id }) => id));
  const diff = await server.api("diff", { "base.profile": baseIds, profile: ids, threshold: GATE_PERCENT, limit: 0 });
  const weigh = (weight) => sides.map((side) => side.map(({ stacks }) => weight(stacks)));
  const [before, after] = weigh(total);
  const [partBefore, partAfter] = weigh(part ?? total).map(sum);
  return {
    outcome: outcome(diff),
    wrong: wrong?.(diff),
    benchstat: mannWhitney(before, after) < 0.05 && (!slower || median(after) > median(before)),
    gate: diff.gate.verdict,
    share: partBefore / sum(before),
    growth: partAfter / partBefore - 1,
    before,
  };
}

const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

function variation(values) {
  const mean = sum(values) / values.length;
  return Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1)) / mean;
}

/** `results` holds, for each cell, what `judge` gave in each trial. */
function print(results, { trials, machine, hertz }) {
  const baselines = results.at(-1).map(({ before }) => before);
  console.log(
    `A ${machine}: ${median(baselines.flat())} samples a run at ${hertz} Hz, with a standard deviation of ` +
      `${percent(median(baselines.map(variation)))} within a trial (medians). Counts are of ${trials} trials.\n`,
  );
  console.log("| Change | Share of the program | Measured growth | Runs a side | Counted | stackyard | benchstat's test | Another cause named |");
  console.log("|---|--:|--:|--:|---|--:|--:|--:|");
  for (const [i, { change, runs, counted, part, wrong }] of CELLS.entries()) {
    const count = (key) => results[i].filter((result) => result[key]).length;
    const typical = (key) => (part ? percent(median(results[i].map((result) => result[key]))) : "");
    const columns = [change, typical("share"), typical("growth"), runs, counted, count("outcome"), count("benchstat")];
    console.log(`| ${[...columns, wrong ? count("wrong") : ""].join(" | ")} |`);
  }
  const gates = results[CELLS.findIndex(({ variant }) => variant === "renamed")].map(({ gate }) => gate);
  const [pass, undecided] = ["pass", "undecided"].map((verdict) => gates.filter((gate) => gate === verdict).length);
  console.log(`\nOn the rename, the gate passed ${pass} times and was undecided ${undecided} times.`);
  console.log("benchstat's test counts a difference in the totals at 0.05. It names nothing, and needs 4 runs a side.");
}

async function analyse(folder) {
  const about = JSON.parse(readFileSync(join(folder, "about.json"), "utf8"));
  const results = CELLS.map(() => []);
  const server = await startServer(null);
  try {
    for (let number = 0; number < about.trials; number++) {
      const trial = await uploadTrial(server, join(folder, `${number}`));
      for (const [i, cell] of CELLS.entries()) results[i].push(await judge(server, trial, cell));
    }
  } finally {
    await server.stop();
  }
  print(results, about);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { trials: { type: "string", default: "40" }, keep: { type: "string" } },
});
const [mode, kept] = positionals;
if (mode === "kept" && positionals.length === 2) {
  await analyse(kept);
} else {
  assert.ok(["quiet", "busy"].includes(mode) && positionals.length === 1 && /^[1-9]\d*$/.test(values.trials), USAGE);
  assert.ok(!values.keep || !existsSync(values.keep), `${values.keep} exists already`);
  const folder = values.keep ?? temporaryFolder();
  await recordTrials(folder, { trials: Number(values.trials), busy: mode === "busy" });
  await analyse(folder);
}

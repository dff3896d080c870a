// Reads processes' memory, descriptors and threads through a run.
import { readdirSync, readFileSync } from "node:fs";

import { isFlat, MEASURES, mediansOf } from "./flatness.js";

function readingOf(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)[1]);
  return {
    "resident MiB": field("VmRSS") / 1024,
    "anonymous MiB": field("RssAnon") / 1024,
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    threads: field("Threads"),
  };
}

const format = (value) => String(Math.round(10 * value) / 10);

export class Resources {
  #rows;

  /** `pids` is `{name: pid}`. A process that ends is a failure. The latest readings are printed each minute. */
  constructor(pace, pids) {
    const readings = Object.fromEntries(Object.keys(pids).map((name) => [name, []]));
    this.#rows = () => Object.entries(readings).flatMap(([name, all]) =>
      Object.keys(MEASURES).map((measure) => ({ name, measure, values: all.map((reading) => reading[measure]) })));
    pace.every(2, () => {
      for (const [name, pid] of Object.entries(pids)) readings[name].push(readingOf(pid));
    });
    console.log(`Each process's ${Object.keys(MEASURES).join(", ")}:`);
    pace.every(60, () => {
      const latest = (all) => Object.keys(MEASURES).map((measure) => format(mediansOf(all.slice(-30).map((reading) => reading[measure]), 1)[0]));
      const minute = Math.round((performance.now() - pace.began) / 60_000);
      console.log(`minute ${minute}: ${Object.entries(readings).map(([name, all]) => `${name} ${latest(all).join(" ")}`).join(", ")}`);
    });
  }

  /** Markdown, with the median of each sixth of the run. */
  get table() {
    const lines = this.#rows().map(({ name, measure, values }) =>
      `| ${name}, ${measure} | ${[...mediansOf(values, 6), Math.max(...values)].map(format).join(" | ")} |`);
    return ["| Sixth of the run | 1 | 2 | 3 | 4 | 5 | 6 | Highest |", `|---|${"--:|".repeat(7)}`, ...lines].join("\n");
  }

  get growing() {
    return this.#rows().filter(({ measure, values }) => !isFlat(values, MEASURES[measure])).map(({ name, measure }) => `${name}, ${measure}`);
  }
}

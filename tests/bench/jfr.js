// Reading a Java Flight Recorder file, beside the JDK's tool. Usage: [SCALE=1] [RUNS=5] node jfr.js FOLDER
import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";

import { outputOf, ROOT, STACKYARD } from "../support/process.js";
import { command, convert, megabytesOf, printHeading, printRows } from "./contest.js";
import { race, runs, scale } from "./measure.js";
import { env, folder } from "./recordings.js";

const path = join(folder, `recorded-${scale}.jfr`);
const SETTINGS = "settings=profile,maxsize=0,jdk.ExecutionSample#period=1ms,jdk.ObjectAllocationSample#throttle=5000/s";

if (!existsSync(path)) {
  mkdirSync(folder, { recursive: true });
  await outputOf("javac", ["-encoding", "UTF-8", "-d", folder, join(ROOT, "tests/api/fixtures/runtimes/Recorded.java")]);
  const options = [`-XX:StartFlightRecording=filename=${path},${SETTINGS}`, "-XX:FlightRecorderOptions:maxchunksize=1M"];
  await outputOf("java", [...options, "-cp", folder, "Recorded", String(Math.ceil(120000 * scale)), "2"], { env });
}

const summary = await outputOf("jfr", ["summary", path]);
const numberAfter = (label) => Number(new RegExp(`${label}\\s+(\\d+)`).exec(summary)[1]);
const text = await outputOf(STACKYARD, ["convert", "--samples", path]);
const samples = text.trim().split("\n").reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(" "))), 0);
assert.equal(samples, numberAfter("jdk.ExecutionSample"));

printHeading("JFR", [
  `${samples.toLocaleString("en")} CPU samples`,
  `${numberAfter("jdk.ObjectAllocationSample").toLocaleString("en")} allocation samples`,
  `${numberAfter("Chunks:")} chunks`,
  megabytesOf(path),
]);
const contestants = {
  "`jfr print`, only CPU samples and five frames": command("jfr", "print", "--events", "jdk.ExecutionSample", path),
  "`jfr print`": command("jfr", "print", path),
  "`convert`": convert(path),
};
printRows(await race(contestants, runs));

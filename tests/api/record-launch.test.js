// What `stackyard record` gives a command's runtimes, with stand-ins for them and for perf.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { client, NO_SERVER } from "../support/client.js";
import { temporaryFolder } from "../support/process.js";

const VERSIONS = { java: 'openjdk full version "21+35"', node: "v20.1.0", python3: "Python 3.13.1" };
const NODE = "--perf-basic-prof-only-functions --interpreted-frames-native-stack";
const JVM = "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";

/** Gives the `callGraph` that perf got, and the `words` and `variables` that the runtime got. */
async function launch(words, { versions, env, files = {}, command = "record" } = {}) {
  const cwd = temporaryFolder();
  const write = (name, text) => writeFileSync(join(cwd, name), text, { mode: 0o755 });
  mkdirSync(join(cwd, "bin"));
  write("bin/perf", `#!/bin/sh
    case $* in --version | *"-o /dev/null"*) exit 0;; esac
    echo "$*" >perf-words
    while [ "$1" != -- ]; do shift; done
    shift; exec "$@"\n`);
  for (const [name, version] of Object.entries({ ...VERSIONS, ...versions }))
    write(`bin/${name}`, `#!/bin/sh
      case $1 in -fullversion | --version | -V) echo '${version}'; exit;; esac
      echo "$*" >words; /usr/bin/env >variables\n`);
  for (const [name, text] of Object.entries({ words: "", variables: "", ...files })) write(name, text);
  const { stderr } = await client(NO_SERVER, [command, ...words], { cwd, env: { PATH: `${cwd}/bin:/usr/bin:/bin`, ...env } });
  const read = (name) => readFileSync(join(cwd, name), "utf8").trim();
  return {
    stderr,
    callGraph: / (-g|--call-graph \S+) /.exec(read("perf-words"))[1],
    words: read("words"),
    variables: Object.fromEntries([...read("variables").matchAll(/^(NODE_OPTIONS|JAVA_TOOL_OPTIONS|PYTHONPERFSUPPORT)=(.*)/gm)].map((match) => match.slice(1))),
  };
}

test("a runtime is found behind wrappers and scripts", async () => {
  const files = {
    shebang: "#!/usr/bin/env node\r\n",
    outer: "#!/bin/bash\n# Not java.\nexec ./inner\n",
    inner: '#!/bin/sh\ncd . && "bin/node" app.js\n',
    loop: "#!/bin/sh\nfalse && ./loop\nnode app.js\n",
  };
  for (const command of ["timeout 60 nice -n 1 node", "./outer", "bash -eu inner", "./loop", "sh -ec node"]) {
    const { variables, callGraph } = await launch(["--", ...command.split(" ")], { files });
    assert.deepEqual([variables, callGraph], [{ NODE_OPTIONS: NODE }, "--call-graph dwarf,32768"], command);
  }
  assert.match((await launch(["--", "./shebang"], { files })).stderr, /adding NODE_OPTIONS/);
});

test("a runtime's name as an argument changes nothing", async () => {
  const { stderr, callGraph } = await launch(["--", "nice", "echo", "java", "node"]);
  assert.equal(callGraph, "--call-graph dwarf,16384");
  assert.doesNotMatch(stderr, /adding/);
});

test("the user's options follow ours, wherever they are set", async () => {
  const env = { NODE_OPTIONS: "--inherited" };
  for (const [wrapper, own] of [["nice", " --inherited"], ["env NODE_OPTIONS=--given", " --given"], ["env -i", ""], ["env -u NODE_OPTIONS", ""]])
    assert.deepEqual((await launch(["--", ...wrapper.split(" "), "bin/node"], { env })).variables, { NODE_OPTIONS: NODE + own });
});

test("what the user has decided stays", async () => {
  assert.deepEqual((await launch(["--", "python3"], { env: { PYTHONPERFSUPPORT: "0" } })).variables, { PYTHONPERFSUPPORT: "0" });
  assert.deepEqual((await launch(["--", "node", "--perf-prof"])).variables, {});
  assert.equal((await launch(["--call-graph", "lbr", "--", "java"])).callGraph, "--call-graph lbr");
});

test("java gets arguments, and a script's JVM options that any version takes", async () => {
  const direct = await launch(["--", "java", "-jar", "app.jar"]);
  assert.deepEqual([direct.words, direct.variables, direct.callGraph], [`${JVM} -jar app.jar`, {}, "-g"]);
  const { variables } = await launch(["--", "sh", "-c", "java -jar app.jar"], { env: { JAVA_TOOL_OPTIONS: "-Xmx1g" } });
  assert.deepEqual(variables, { JAVA_TOOL_OPTIONS: `-XX:+IgnoreUnrecognizedVMOptions ${JVM} -Xmx1g` });
  const old = await launch(["--", "sh", "-c", "java App"], { versions: { java: 'openjdk full version "11.0.2+9"' } });
  assert.match(old.stderr, /writes no perf map.*StartFlightRecording/);
});

test("a runtime that our options would harm is left alone, with advice", async () => {
  for (const [command, versions, advice] of [
    [["java", "App"], { java: 'openjdk full version "1.8.0_402-b06"' }, /not version 16 or later.*StartFlightRecording/],
    [["python3", "App"], { python3: "Python 3.11.9" }, /not version 3\.12\.3 or later.*py-spy record/],
    [["python3", "App"], { python3: "Python 3.12.2" }, /py-spy record/],
    [["python3", "-I", "App"], {}, /needs -X perf/],
    [["sh", "-c", "java -version 2>&1 | head -1; java App"], {}, /first line of `java -version`/],
  ]) {
    const { stderr, words, variables } = await launch(["--", ...command], { versions });
    assert.match(stderr, advice);
    assert.match(words, /^(-I )?App$/);
    assert.deepEqual(variables, {});
  }
});

test("--runtime names one that cannot be found, or none", async () => {
  const hidden = ["--", "sh", "-c", "py'thon'3"];
  assert.deepEqual((await launch(hidden)).variables, {});
  assert.deepEqual((await launch(["--runtime", "python", ...hidden])).variables, { PYTHONPERFSUPPORT: "1" });
  assert.deepEqual((await launch(["--runtime=none", "--", "python3"])).variables, {});
  const { status, stderr } = await client(NO_SERVER, ["record", "--runtime", "perl", "--", "true"]);
  assert.equal(status, 2);
  assert.match(stderr, /"perl" is not jvm, node, python or none/);
});

test("diff gives both sides what either needs", async () => {
  const words = ["--no-upload", "--base-command", "node app.js", "--candidate-command", "python3 app.py"];
  const { variables, callGraph } = await launch(words, { command: "diff" });
  assert.deepEqual([variables, callGraph], [{ NODE_OPTIONS: NODE, PYTHONPERFSUPPORT: "1" }, "--call-graph dwarf,32768"]);
});

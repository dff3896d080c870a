// A perf that runs the command and takes what it writes to $PROFILE for the recording, so that a
// test decides every number.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { temporaryFolder } from "./process.js";

/** `env` puts it on the PATH, and `frequencies()` gives the -F of each recording so far. */
export function standInPerf() {
  const folder = temporaryFolder();
  const log = join(folder, "frequencies");
  const script = `#!/bin/sh
    case $* in --version | *"-o /dev/null"*) exit 0;; esac
    while [ "$1" != -- ]; do
      case $1 in -o) export PROFILE="$2";; -F) export FREQUENCY="$2";; esac
      shift
    done
    shift
    echo "$FREQUENCY" >>${log}
    echo >"$PROFILE"
    exec "$@"\n`;
  writeFileSync(join(folder, "perf"), script, { mode: 0o755 });
  writeFileSync(log, "");
  return {
    env: { PATH: `${folder}:${process.env.PATH}`, TMPDIR: temporaryFolder() },
    frequencies: () => readFileSync(log, "utf8").split("\n").slice(0, -1).map(Number),
  };
}

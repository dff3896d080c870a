// A real PostgreSQL on loopback, which ends with the process that started it.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { Daemon } from "./daemon.js";
import { freePort } from "./ports.js";
import { outputOf, roomyMemoryFolder, run } from "./process.js";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
const folders = [...versions.map((version) => join(DEBIAN, version, "bin")), ...process.env.PATH.split(":")];
const programs = folders.find((folder) => ["initdb", "postgres", "psql"].every((name) => existsSync(join(folder, name))));

export const noPostgres = !programs && "needs PostgreSQL";

/** The command that runs `statements` at `url`, and prints rows as the sqlite3 shell does. */
export function psqlCommand(url, ...statements) {
  const commands = statements.flatMap((statement) => ["-c", statement]);
  return [join(programs, "psql"), ["-XqAt", "-v", "ON_ERROR_STOP=1", ...commands, url]];
}

export const psql = async (url, statement) => (await outputOf(...psqlCommand(url, statement))).trim();

class Postgres extends Daemon {
  constructor(port, isDurable) {
    // Each test makes and drops a database of hundreds of files, which on some disks takes seconds.
    const parent = isDurable ? undefined : roomyMemoryFolder();
    // It refuses to run as root. SIGQUIT lets it free its shared memory.
    super({ user: process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {}, lastSignal: "SIGQUIT", parent });
    this.url = `postgresql://tests@127.0.0.1:${port}`;
    // Tests kill processes and never the machine, so what was written outlives them without fsync.
    const settings = ["-c", `fsync=${isDurable}`, "-c", "max_connections=500", "-c", "dynamic_shared_memory_type=mmap"];
    this.command = [join(programs, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", "", ...settings];
  }

  async answers() {
    return (await run(...psqlCommand(`${this.url}/postgres`, "SELECT 1"))).status === 0;
  }
}

/** Its `url` names no database. A durable one syncs to a disk, as a benchmark needs. */
export async function startPostgres({ isDurable = false } = {}) {
  const postgres = new Postgres(await freePort(), isDurable);
  const options = ["-D", "data", "-A", "trust", "-U", "tests", "-E", "UTF8", "--no-locale", "--no-sync"];
  await outputOf(join(programs, "initdb"), options, postgres.options);
  return postgres.start();
}

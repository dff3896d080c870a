// `make install` and `make deb`. Nothing here is installed outside a temporary folder.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { before, describe, test } from "node:test";

import { outputOf, PLAIN_STACKYARD, ROOT, run, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";
import { curl } from "../support/uploads.js";

const read = (...path) => readFileSync(join(...path), "utf8");
const filesIn = async (folder) => (await outputOf("find", [folder, "-type", "f", "-printf", "%P\n"])).trim().split("\n").sort();

/** Other tests are running the program, so it counts as up to date. */
function make(...args) {
  const env = { PATH: process.env.PATH, DEBFULLNAME: "Tests", DEBEMAIL: "tests@example.com" };
  return outputOf("make", ["--old-file=all", `BUILD=${relative(ROOT, dirname(PLAIN_STACKYARD))}`, ...args], { cwd: ROOT, env });
}

/** Runs `program` with a service's arguments, but on a free port and with a folder of its own. */
async function assertServesATeam(t, program, [command, ...options]) {
  assert.equal(command, "serve");
  const args = options.filter((_, at) => ![options[at], options[at - 1]].some((word) => word === "--data" || word === "--listen"));
  const server = await startServer(t, { program, args });
  const upload = ["-T", join(ROOT, "examples/sample.tar.gz"), `${server.url}/`];
  assert.equal((await curl(upload)).status, 401);
  const { status, json } = await curl(["--oauth2-bearer", server.token ?? read(server.data, "admin-token").trim(), ...upload]);
  assert.deepEqual([status, json.warnings], [201, []]);
}

test("make install puts the program and its manual page in place, and uninstall removes them", async () => {
  const root = join(temporaryFolder(), "a b");
  await make("install", `DESTDIR=${root}`, "PREFIX=/opt");
  assert.deepEqual(await filesIn(root), ["opt/bin/stackyard", "opt/share/man/man1/stackyard.1"]);
  assert.match(await outputOf(join(root, "opt/bin/stackyard"), ["--version"]), /^stackyard \d/);
  await make("uninstall", `DESTDIR=${root}`, "PREFIX=/opt");
  assert.deepEqual(await filesIn(root), [""]);
});

test("the container's command serves a team", async (t) => {
  const [, ...args] = JSON.parse(/^ENTRYPOINT (.*)/m.exec(read(ROOT, "deploy/Containerfile"))[1]);
  await assertServesATeam(t, PLAIN_STACKYARD, args);
});

const skip = !existsSync("/var/lib/dpkg/status") && "this is not a Debian system";

describe("the Debian package", { skip }, () => {
  const root = temporaryFolder();
  const field = async (name) => (await outputOf("dpkg-deb", ["--field", deb, name])).trim();
  let deb;

  before(async () => {
    const folder = temporaryFolder();
    await make("deb", `DEB_FOLDER=${folder}`);
    deb = join(folder, readdirSync(folder)[0]);
    await outputOf("dpkg-deb", ["--raw-extract", deb, root]);
  });

  test("holds these files, all root's and none writable by others", async () => {
    const pages = (await filesIn(join(ROOT, "docs"))).map((page) => `docs/${page}`);
    const documents = ["CHANGELOG.md", "README.md", "changelog.gz", "copyright", "examples/nginx.conf", "examples/sample.tar.gz", ...pages];
    assert.deepEqual(await filesIn(root), [
      ...["conffiles", "control", "md5sums", "postinst", "postrm", "prerm"].map((name) => `DEBIAN/${name}`),
      "etc/default/stackyard",
      "etc/default/stackyard-agent",
      "lib/systemd/system/stackyard-agent.service",
      "lib/systemd/system/stackyard-agent@.service",
      "lib/systemd/system/stackyard.service",
      "usr/bin/stackyard",
      "usr/lib/stackyard/stackyard.o",
      "usr/share/man/man1/stackyard.1.gz",
      ...documents.map((name) => `usr/share/doc/stackyard/${name}`),
    ].sort());
    for (const line of (await outputOf("dpkg-deb", ["--contents", deb])).trim().split("\n"))
      assert.match(line, line.endsWith("/default/stackyard-agent") ? /^-rw------- root\/root / : /^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root\/root /);
    assert.equal(read(root, "DEBIAN/conffiles"), "/etc/default/stackyard\n/etc/default/stackyard-agent\n");
    await outputOf("md5sum", ["--check", "DEBIAN/md5sums"], { cwd: root });
  });

  test("has the program's version, its builder's name and the libraries' packages", async () => {
    assert.equal(`stackyard ${await field("Version")}\n`, await outputOf(join(root, "usr/bin/stackyard"), ["--version"]));
    assert.equal(await field("Maintainer"), "Tests <tests@example.com>");
    const depends = await field("Depends");
    for (const name of ["adduser", "libc6", "libcurl", "libdw1", "libmicrohttpd12", "libpq5", "libseccomp2", "libsqlite3-0", "libyajl2"])
      assert.ok(depends.includes(name), `${name} is in ${depends}`);
  });

  test("has a program that starts without libcurl and libpq, which would slow every command and worker", async () => {
    const libraries = await outputOf("ldd", [join(root, "usr/bin/stackyard")]);
    assert.match(libraries, /libsqlite3/);
    assert.doesNotMatch(libraries, /libcurl|libpq/);
  });

  test("has a service that serves a team, on loopback", async (t) => {
    const [, options] = /^STACKYARD_OPTIONS="(.*)"/m.exec(read(root, "etc/default/stackyard"));
    assert.equal(options, "--listen 127.0.0.1:7373");
    const [, line] = /^ExecStart=(.*)/m.exec(read(root, "lib/systemd/system/stackyard.service"));
    const [program, ...args] = line.replace("$STACKYARD_OPTIONS", options).split(" ");
    await assertServesATeam(t, join(root, program), args);
  });

  test("has agents for the machine and for one unit, each with a spool of its own, and enables neither", () => {
    const settings = (unit) => read(root, "lib/systemd/system", unit).match(/^(ExecStart|StateDirectory|EnvironmentFile)=.*/gm);
    const command = (target) => `ExecStart=/usr/bin/stackyard agent ${target} --spool \${STATE_DIRECTORY} $STACKYARD_AGENT_OPTIONS`;
    const shared = "EnvironmentFile=/etc/default/stackyard-agent";
    assert.deepEqual(settings("stackyard-agent.service"), [shared, command("--all"), "StateDirectory=stackyard-agent/all"]);
    assert.deepEqual(settings("stackyard-agent@.service"), [
      shared, "EnvironmentFile=-/etc/default/stackyard-agent@%i", command("--unit %i"), "StateDirectory=stackyard-agent/%i",
    ]);
    assert.doesNotMatch(read(root, "DEBIAN/postinst"), /(enable| start| restart) '?stackyard-agent/);
  });

  test("has units that systemd accepts", { skip: !existsSync("/usr/bin/systemd-analyze") && "this system has no systemd" }, async () => {
    const folder = temporaryFolder();
    const units = readdirSync(join(root, "lib/systemd/system"));
    for (const unit of units)
      writeFileSync(join(folder, unit), read(root, "lib/systemd/system", unit).replace("=/usr/bin/", `=${root}/usr/bin/`));
    const paths = units.map((unit) => join(folder, unit.replace("@", "@nginx")));
    const { status, stderr } = await run("systemd-analyze", ["verify", "--man=no", ...paths]);
    assert.deepEqual([status, stderr.split("\n").filter((line) => line.includes("stackyard"))], [0, []]);
  });

  test("can be linked again by the command in its notice", async (t) => {
    const notice = read(root, "usr/share/doc/stackyard/copyright");
    assert.match(notice, /Lesser General Public License[^]*apt-get source libiberty=\d/);
    const cwd = temporaryFolder();
    copyFileSync((await outputOf("cc", ["-print-file-name=libiberty.a"])).trim(), join(cwd, "libiberty.a"));
    await outputOf("sh", ["-c", /^ +cc [^]*/m.exec(notice)[0].replace("/usr/lib/", `${root}/usr/lib/`)], { cwd });
    await assertServesATeam(t, join(cwd, "stackyard"), ["serve", "--team"]);
  });

  test("keeps an archive when it is purged, and says so", async () => {
    const system = temporaryFolder();
    const archive = join(system, "var/lib/stackyard");
    mkdirSync(archive, { recursive: true });
    writeFileSync(join(archive, "stackyard.db"), "profiles");
    // This machine's own services are not the test's business.
    writeFileSync(join(system, "deb-systemd-helper"), "#!/bin/sh\n", { mode: 0o755 });
    const env = { PATH: `${system}:${process.env.PATH}`, DPKG_ROOT: system };
    const { status, stdout } = await run(join(root, "DEBIAN/postrm"), ["purge"], { env });
    assert.deepEqual([status, read(archive, "stackyard.db")], [0, "profiles"]);
    assert.match(stdout, /\/var\/lib\/stackyard is kept/);
  });
});

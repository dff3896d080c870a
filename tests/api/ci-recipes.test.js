// Runs the shell steps of the guide's CI recipes on a small repository, with a stand-in for perf.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { clientEnvironment, startRelay } from "../support/client.js";
import { outputOf, ROOT, run, STACKYARD, temporaryFolder } from "../support/process.js";
import { startTeamServer } from "../support/server.js";
import { standInPerf } from "../support/stand-in-perf.js";

const skip = spawnSync("git", ["--version"]).status !== 0 && "needs git";
const guide = readFileSync(join(ROOT, "docs/guides/gate-a-pull-request.md"), "utf8");

/** The text of each `|` block of each recipe. */
const [github, gitlab] = [...guide.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, recipe]) =>
  [...recipe.matchAll(/ \|\n(( +).*\n(?:\2.*\n)*)/g)].map(([, script]) => script));

/** A checkout of a merge whose branch changes `encode` to this weight, and the commits' ids. */
async function checkout(encode) {
  const cwd = temporaryFolder();
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  const git = async (...args) => (await outputOf("git", [...identity, ...args], { cwd, env: clientEnvironment("") })).trim();
  const commit = async (weight) => {
    const script = `#!/bin/sh\n[ -z "$OTHER_SECRET" ] && printf 'main;encode ${weight}\\nmain;parse 300000\\nmain;log 100000\\n' >"$PROFILE"\n`;
    writeFileSync(join(cwd, "bench.sh"), script, { mode: 0o755 });
    await git("add", ".");
    await git("commit", "--allow-empty", "-m", "change");
    return git("rev-parse", "HEAD");
  };
  await git("init");
  writeFileSync(join(cwd, "Makefile"), "bench: bench.sh\n\tcp bench.sh bench\n");
  const base = await commit(100_000);
  const branch = await commit(encode);
  await git("checkout", "--detach", base);
  await git("merge", "--no-ff", "-m", "merge", branch);
  return { cwd, base, head: await git("rev-parse", "HEAD") };
}

/** A job's environment, with stackyard and these shell scripts on its PATH. */
function jobEnvironment(url, variables, scripts = {}) {
  const bin = temporaryFolder();
  symlinkSync(STACKYARD, join(bin, "stackyard"));
  for (const [name, script] of Object.entries(scripts)) writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return clientEnvironment(url, { PATH: `${bin}:${standInPerf().env.PATH}`, ...variables });
}

async function assertStored(server, match, { base, head }) {
  const diff = await server.api("diff", { "base.match": [match, "side=base"], match: [match, "side=candidate"] });
  assert.deepEqual([diff.base.labels.commit, diff.candidate.labels.commit], [[base.slice(0, 7)], [head.slice(0, 7)]]);
}

test("no step has an expression in its script, and each is valid shell", async () => {
  assert.deepEqual([github.length, gitlab.length], [4, 4]);
  for (const script of [...github, ...gitlab]) {
    assert.ok(!script.includes("${{"), script);
    await outputOf("bash", ["-n", "-c", script]);
  }
});

for (const [what, encode, expected, hasToken] of [["a regression, with a server", 150_000, 3, true], ["no change, without one", 100_000, 0, false]]) {
  const assertReport = (markdown) =>
    assert.deepEqual([/^\| `encode` .*\*\*more/m.test(markdown), /\*\*Total\*\*/.test(markdown), /\/compare\?/.test(markdown)], [expected === 3, true, hasToken], markdown);

  test(`GitHub Actions: ${what}`, { skip }, async (t) => {
    const server = await startTeamServer(t);
    const repository = await checkout(encode);
    const temp = temporaryFolder();
    const variables = { RUNNER_TEMP: temp, PULL_REQUEST: "12", GITHUB_STEP_SUMMARY: join(temp, "summary") };
    const gh = hasToken ? `[ "$1 $2 $3 $4" = "pr comment 12 --body-file" ] && cp "$5" ${temp}/comment` : "exit 1";
    const env = jobEnvironment(hasToken ? server.url : "", { ...variables, STACKYARD_TOKEN: hasToken ? await server.tokenFor("upload") : "" }, { gh });
    for (const [index, status] of [0, expected, 0].entries()) {
      const result = await run("bash", ["-ec", github[index + 1]], { cwd: repository.cwd, env });
      assert.equal(result.status, status, result.stderr);
    }
    assertReport(readFileSync(join(temp, "summary"), "utf8"));
    if (!hasToken) return;
    assertReport(readFileSync(join(temp, "comment"), "utf8"));
    await assertStored(server, "pull_request=12", repository);
  });

  test(`GitLab CI: ${what}`, { skip }, async (t) => {
    const server = await startTeamServer(t);
    const api = await startRelay(t, server, (_, response) => response.end("{}"));
    const repository = await checkout(encode);
    const secrets = hasToken ? { STACKYARD_TOKEN: await server.tokenFor("upload"), COMMENT_TOKEN: "for-comments" } : {};
    const variables = { CI_MERGE_REQUEST_DIFF_BASE_SHA: repository.base, CI_MERGE_REQUEST_IID: "12", CI_MERGE_REQUEST_PROJECT_ID: "5" };
    const env = jobEnvironment(hasToken ? server.url : "", { ...variables, ...secrets, CI_API_V4_URL: `${api.url}/api/v4`, OTHER_SECRET: "kept" });
    const options = { cwd: repository.cwd, env };
    const { status, stderr } = await run("bash", ["-ec", gitlab[1] + gitlab[2]], options);
    assert.equal(status, expected, stderr);
    assertReport(await outputOf("bash", ["-ec", gitlab[3]], options));
    assert.deepEqual(api.seen.map(({ url }) => url.pathname), hasToken ? ["/api/v4/projects/5/merge_requests/12/notes"] : []);
    if (!hasToken) return;
    assertReport(new URLSearchParams(api.seen[0].body.toString()).get("body"));
    await assertStored(server, "merge_request=12", repository);
  });
}

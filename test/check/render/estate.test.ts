import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { commitAll, makeEstate, replaceTree, runGit } from "../../../scripts/rig/estate.ts";
import { readTree } from "../../specs/build/support.ts";
import { specwave, tempProject } from "../../support/project.ts";
import { check, checkJson } from "./support.ts";

const estate = (...flags) => makeEstate(tempProject(), flags);

function edit(root, file, change) {
  writeFileSync(join(root, file), change(readFileSync(join(root, file), "utf8")));
}

test("the refactoring from the before layout to the after layout is IDENTICAL in all 166 rows", async () => {
  const root = commitAll(estate());
  replaceTree(root, estate("--layout", "after"));
  const { code, results } = await checkJson(root);
  assert.deepEqual(
    [code, results.length, new Set(results.map(({ verdict }) => verdict))],
    [0, 166, new Set(["IDENTICAL"])],
  );
});

test("the incident is one TREE-FAIL, which names the missing variable and the line that refers to it", async () => {
  const root = commitAll(estate());
  replaceTree(root, estate("--incident"));
  const line =
    readFileSync(join(root, "vars/platform.yml"), "utf8")
      .split("\n")
      .findIndex((text) => text.includes("vault_acme_dns_token")) + 1;
  const { code, stdout } = await check(root);
  assert.equal(code, 1);
  assert.match(stdout, /^staging: 80 IDENTICAL, 1 TREE-FAIL$/m);
  assert.match(stdout, /^production: 84 IDENTICAL, 1 DIFF/m);
  assert.match(stdout, new RegExp(`vars/platform\\.yml:${line}\\b.*vault_acme_dns_token`));
});

test("one edited group variable gives a report that fits on a screen, with its file and line", async () => {
  const root = commitAll(estate());
  const file = "inventories/production/group_vars/all/main.yml";
  for (const [from, to, cause] of [
    ["log_level: info", "log_level: error", `log_level (${file}:12)`],
    [".example.net", ".example.org", `internal_domain (${file}:4)`],
  ]) {
    runGit(root, "checkout", "--", ".");
    edit(root, file, (text) => text.replace(from, to));
    const { code, stdout } = await check(root);
    assert.equal(code, 2);
    assert.deepEqual(stdout.match(/^DIFF.*/gm), [`DIFF  ${cause}`]);
    assert.ok(stdout.split("\n").length <= 30 && stdout.split("\n").every((line) => line.length <= 120), stdout);
  }
});

/** Edits that keep a file well formed. Each takes the file's lines and a random number. */
const pickLine = (lines, pattern, dice) => {
  const indexes = [...lines.keys()].filter((index) => pattern.test(lines[index]));
  return indexes[dice % indexes.length];
};
const replaceIn = (pattern, replacement) => (lines, dice) => {
  const index = pickLine(lines, pattern, dice);
  if (index !== undefined) lines[index] = lines[index].replace(pattern, replacement);
};
const bump = replaceIn(/^(\s*\w+: )(\d+)$/, (_, key, number) => key + (Number(number) + 1));
const reword = replaceIn(/^(\s*(?!type|name|group|serial|mem)\w+: )([a-z]+)$/, "$1$2x");
const dropValue = replaceIn(/^ {0,4}\w+: [\w."/-]+$/, "");
const EDITS = [
  [/^inventories\/.*\/(group|host)_vars\/(?!.*(secrets|vault))/, [bump, reword, dropValue]],
  [/^inventories\/.*\/all\/main/, [bump, reword, dropValue]],
  [/^vars\//, [bump, reword, dropValue]],
  [/^specs\/fragments\//, [reword, replaceIn(/\[nats\]/, "[redis]"), replaceIn(/5_000/, "5000")]],
  [
    /^specs\/[^/]+$/,
    [
      replaceIn(/^ {4}[A-Z_]+=.*/, ""),
      replaceIn(/\{\{ (\w+) \}\}/, "{{ $1 | string }}"),
      replaceIn(/^( {2}group:).*/, "$1 nowhere"),
    ],
  ],
  [/^templates\//, [replaceIn(/^#.*/, "$& {{ rack }}"), replaceIn(/^SERVICE_NAME.*/, "{# why #}$&")]],
  [/^inventories\/production\/hosts/, [replaceIn(/^ {8}node\S+:$/, "")]],
  [/^inventories\/staging\/hosts/, [replaceIn(/^node\S+$/, "")]],
];

/** Each service's files as `render` writes them, or "fails". */
async function plainRender(root, stack) {
  const services = readdirSync(join(root, "specs")).flatMap((name) => /^(.*)\.yml$/.exec(name)?.[1] ?? []);
  const out = tempProject();
  const { stderr } = await specwave(root, ["render", "-s", stack, "--out", out]);
  const failing = new Set([...stderr.matchAll(/^ {2}service ([\w-]+), host/gm)].map(([, name]) => name));
  if (failing.size > 0) {
    const { stdout } = await specwave(root, ["graph", "-s", stack, "--json"]);
    const rest = JSON.parse(stdout)
      .units.map(({ id }) => id)
      .filter((name) => !failing.has(name));
    if (rest.length > 0) assert.equal((await specwave(root, ["render", "-s", stack, "--out", out, ...rest])).code, 0);
  } else assert.equal(stderr, "");
  const files = Object.entries(readTree(out));
  return Object.fromEntries(
    services.map((name) => [name, failing.has(name) ? "fails" : files.filter(([path]) => path.startsWith(`${name}/`))]),
  );
}

function verdictOf(before, after) {
  if (after === "fails") return "TREE-FAIL";
  if (before.length === 0) return after.length === 0 ? undefined : "ADDED";
  if (after.length === 0) return "REMOVED";
  return isDeepStrictEqual(before, after) ? "IDENTICAL" : "DIFF";
}

test("after random edits, the verdicts agree with two plain renders", async () => {
  const root = commitAll(estate("--specs", "10", "--hosts", "10", "--seed", "7"));
  const files = runGit(root, "ls-files").split("\n");
  const stacks = ["production", "staging"];
  const base = await Promise.all(stacks.map((stack) => plainRender(root, stack)));
  const seen = new Set();
  const rounds = fc.sample(fc.array(fc.noBias(fc.nat()), { minLength: 6, maxLength: 6 }), {
    seed: Number(process.env.EDITS_SEED ?? 1),
    numRuns: Number(process.env.ROUNDS ?? 16),
  });
  for (const [round, dice] of rounds.entries()) {
    runGit(root, "checkout", "--", ".");
    for (const [kind, [a, b, c]] of [
      [round, dice.slice(0, 3)],
      [dice[0] >> 4, dice.slice(3)],
    ]) {
      const [pattern, changes] = EDITS[kind % EDITS.length];
      const candidates = files.filter((file) => pattern.test(file));
      edit(root, candidates[a % candidates.length], (text) => {
        const lines = text.split("\n");
        changes[b % changes.length](lines, c);
        return lines.join("\n");
      });
    }
    const { results } = await checkJson(root);
    for (const [index, stack] of stacks.entries()) {
      for (const [name, after] of Object.entries(await plainRender(root, stack))) {
        const { verdict, changes = [] } = results.find((row) => row.stack === stack && row.unit === name) ?? {};
        // `render` writes no packages or probes, so it cannot see a change to those alone.
        const isUnseen = changes.length > 0 && changes.every(({ part }) => ["packages", "settings"].includes(part));
        const expected = verdictOf(base[index][name], after);
        assert.equal(
          isUnseen && expected === "IDENTICAL" ? expected : verdict,
          expected,
          `${stack} ${name}\n${runGit(root, "diff")}`,
        );
        seen.add(verdict);
      }
    }
  }
  for (const verdict of ["IDENTICAL", "DIFF", "TREE-FAIL"]) assert.ok(seen.has(verdict), `no round gave ${verdict}`);
});

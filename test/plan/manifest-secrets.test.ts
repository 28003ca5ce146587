import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { maskText } from "../../src/core/secret.ts";
import { leaksIn } from "../support/canaries.ts";
import { ageKey, sops } from "../support/sources.ts";
import { planOf, problemsOf } from "../support/stacks.ts";
import { requires } from "../support/tools.ts";

const PASSWORD = "k7qzw3xv9jm2hp5r";
const assertHidden = (text) => assert.deepEqual(leaksIn(text, { PASSWORD }), []);

describe("a manifest that reads a secret", requires("sops", "age-keygen"), () => {
  let encrypted;
  /** A project whose manifest has `$s`, and one release that ends in `body`, from line 5. */
  async function project(body, name = "api") {
    encrypted ??= ageKey().then(({ identity, recipient }) => {
      process.env.SOPS_AGE_KEY = identity;
      return sops(["encrypt", "--age", recipient], "yaml", `pw: ${PASSWORD}\nuser: deployer\n`);
    });
    const head = '[[ defineDatasource "s" "s.yml.sops" ]][[ $s := ds "s" ]]# é日';
    const manifest = `${head}\nreleases:\n  ${name}:\n    chart: { name: ./chart }\n    ${body}\n`;
    return { "s.yml.sops": await encrypted, "nelmwave.yml.tpl": manifest };
  }

  const REFUSED = {
    "an annotation": "annotations: { a: [[ $s.pw | base64.Encode ]] }",
    "a label": "labels: { a: [[ $s.pw | strings.Trunc 9 ]] }",
    "a label's name": "labels: { [[ $s.pw ]]: a }",
    "a namespace's annotation": "namespace: { annotations: { a: 'https://u:[[ $s.pw ]]@db' } }",
    "a field that is misspelt or mistyped": "deletePropagation: [[ $s.pw | toUpper ]]",
    "a source's path": "values: ['[[ $s.pw | toUpper ]].yml']",
    "a driver's address": "driverURL: postgres://u@[[ $s.pw ]]/db",
    "a label, through variables": "labels: { a: [[ $a := 1 ]][[ $a = $s.pw ]][[ $b := toUpper $a ]][[ $b ]] }",
    "a label, through with": "labels: { a: [[ with $s ]][[ .pw ]][[ end ]] }",
    "a label, through range":
      "labels: { [[ range $k, $v := $s ]][[ $k ]]: a, [[ end ]]b: [[ range $s ]][[ . ]][[ end ]] }",
    "a label, through a template": 'labels: { a: [[ define "t" ]][[ $.pw ]][[ end ]][[ template "t" $s ]] }',
    "a label, through tpl": 'labels: { a: [[ tpl `[[ (ds "s").pw ]][[ 1 ]]` ]] }',
    "a label, through a map": 'labels: { a: [[ $m := dict ]][[ $_ := coll.Set "k" $s.pw $m ]][[ $m.k ]] }',
  };
  for (const [where, body] of Object.entries(REFUSED)) {
    test(`cannot put it in ${where}`, async () => {
      const problems = await problemsOf(await project(body));
      assert.equal(problems.length, 1, problems.join("\n"));
      assert.match(problems[0], /^nelmwave.yml.tpl:5 this is made from a secret/);
      assertHidden(problems[0]);
    });
  }

  test("cannot put it in a release's name, nor in a field by way of an anchor", async () => {
    assert.match((await problemsOf(await project("", "a[[ $s.pw ]]")))[0], /:3 this is made from a secret/);
    const anchored = await project("sets: { a: &a [[ $s.pw ]] }\n    annotations: { a: *a }");
    assert.match((await problemsOf(anchored))[0], /:6 this is made from a secret/);
  });

  test("can put it in sets and in logins, and the rest stays readable", async () => {
    const files = await project(`labels: { a: [[ add 1 2 ]], [[ if $s.pw ]]b: c[[ end ]] }
    driverURL: postgres://app:[[ $s.pw ]]@db/main
    sets: [[ $s | toJSON ]]
repositories:
  a: { url: "https://a.example", UserName: [[ $s.user ]], password: [[ $s.pw ]] }
  b: https://u:[[ $s.pw ]]@b.example`);
    const [{ labels, driverURL, values, chart }] = (await planOf(files)).units;
    assert.deepEqual(labels, { a: "3", b: "c" });
    assert.equal(maskText(driverURL), "postgres://app:[secret]@db/main");
    assert.deepEqual(values, { json: { pw: PASSWORD, user: "deployer" }, secrets: [["pw"], ["user"]] });
    for (const { password } of Object.values(chart.repositories)) assert.equal(maskText(password), "[secret]");
  });

  test("cannot make it a key, in sets or in a values file, but can print a secret map and its keys", async () => {
    assert.match((await problemsOf(await project("sets: { [[ $s.pw ]]: 1 }")))[0], /:5 this key is made from a secret/);
    const withValues = async (text) => ({
      ...(await project("stores: [{ src: s.yml.sops, name: s.yml }]\n    values: [v.yml.tpl]")),
      "v.yml.tpl": `[[ $s := ds "stores/s.yml" ]]${text}\n`,
    });
    for (const key of ["[[ $s.pw ]]", "[[ $s.pw | base64.Encode | quote ]]", "'a-[[ $s.pw ]].txt'"]) {
      const [problem] = await problemsOf(await withValues(`tokens:\n  ${key}: admin`));
      assert.match(problem, /^v.yml.tpl:2 api: this key is made from a secret/);
      assertHidden(problem);
    }
    const allowed =
      "a: [[ $s | toJSON ]]\nb: |\n  [[ $s.user ]]: x\n[[ range $k, $v := $s ]][[ $k ]]: [[ $v ]]\n[[ end ]]";
    const [{ values }] = (await planOf(await withValues(allowed))).units;
    const map = { pw: PASSWORD, user: "deployer" };
    assert.deepEqual(values.json, { a: map, b: "deployer: x\n", ...map });
  });

  test("does not quote it when it is no valid YAML", async () => {
    for (const mark of ["!", "*"]) {
      const [problem] = await problemsOf(await project(`sets: { a: ${mark}[[ $s.pw | toUpper ]] }`));
      assert.match(problem, /:5 "." starts an? (tag|alias)/);
      assertHidden(problem);
    }
  });
});

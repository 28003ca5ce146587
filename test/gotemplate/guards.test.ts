import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { renderGoTemplate, SpecwaveError } from "../../src/gotemplate/index.ts";
import { tempProject } from "../support/project.ts";
import { failureOf } from "../support/sources.ts";

const baseDir = tempProject();
const render = (template, env = {}) => renderGoTemplate(template, { baseDir, env, file: "v.yml.tpl" });

test("an error gives the file, line, column, the line's text and what to do", async () => {
  assert.equal(
    await failureOf(render("a: 1\nb: [[ .Env.REGOIN ]]\n", { REGION: "eu" })),
    'v.yml.tpl:2:7: map has no entry for key "REGOIN"\n  in: b: [[ .Env.REGOIN ]]\n  hint: did you mean "REGION"?',
  );
  assert.match(await failureOf(render("[[ dict | toYaml ]]")), /unknown function "toYaml".*hint: use toYAML/s);
  assert.match(await failureOf(render("\n[[ if 1 ]]\n\n")), /:2:4: this if has no \[\[ end \]\]/);
});

test("cloud, DNS and CUE functions are refused by name", async () => {
  for (const name of ["aws.EC2Region", "gcp.Meta", "ec2tag", "net.LookupIP", "data.CUE", "sockaddr.GetPrivateIP"]) {
    assert.match(
      await failureOf(render(`[[ ${name} ]]`)),
      new RegExp(`: ${name.split(".")[0]}\\S*: not supported, as `),
    );
  }
});

test("gomplate 5's changes hold", async () => {
  const template =
    '[[ slice "abc" 1 ]] [[ env.Env.A ]] [[ env.HasEnv "B" ]] [[ env.HasEnv "C" ]] [[ coll.Omit 2 (coll.Slice 1 2) ]]';
  assert.equal(await render(template, { A: "a", B: "" }), "bc a true false [1]");
  assert.equal(await render('[[ crypto.EncryptAES "k" "text" | crypto.DecryptAES "k" ]]'), "text");
  assert.match(await failureOf(render('[[ split "a,b" "," ]]')), /hint: use strings\.Split/);
});

const RUNAWAYS = {
  recursion: '[[ define "a" ]][[ template "a" ]][[ end ]][[ template "a" ]]',
  "recursion through a function": '[[ define "a" ]][[ tmpl.Exec "a" ]][[ end ]][[ template "a" ]]',
  "a datasource merged with itself": '[[ defineDatasource "m" "merge:m|m" ]][[ ds "m" ]]',
  "a loop": "[[ range 9999999999 ]][[ end ]]",
  "a sequence": "[[ seq 9999999999 ]]",
  "a repeated string": '[[ strings.Repeat 9999999999 "x" ]]',
  "a doubled string": '[[ $s := "x" ]][[ range 99 ]][[ $s = print $s $s ]][[ end ]]',
  "a doubled list": "[[ $l := 1 ]][[ range 99 ]][[ $l = coll.Slice $l $l ]][[ end ]][[ toJSON $l ]]",
  "a map that holds itself": '[[ $m := dict ]][[ set "m" $m $m ]]',
  output: '[[ $s := strings.Repeat 9999999 "x" ]][[ range 999 ]][[ $s ]][[ end ]]',
  parentheses: `[[ ${"(".repeat(99_999)} ]]`,
  "else if": `[[ if 0 ]]${"[[ else if 0 ]]".repeat(9999)}[[ end ]]`,
};

for (const [name, template] of Object.entries(RUNAWAYS)) {
  test(`${name} without end is refused at a limit`, async () => {
    assert.match(await failureOf(render(template)), /^v\.yml\.tpl:1:\d+: .*(more than \d+|beyond 64 MiB)/);
  });
}

test("a template cannot reach JavaScript", async () => {
  const values = [
    ".",
    ".Env",
    "strings",
    "(dict)",
    "(coll.Slice)",
    "(print)",
    "(time.Unix 0)",
    '(base64.DecodeBytes "")',
    '(urlParse "a").Query',
  ];
  for (const name of ["constructor", "__proto__", "toString", "members", "length", "get", "process"]) {
    await failureOf(render(`[[ ${name} ]]`));
    for (const value of values) await failureOf(render(`[[ (${value}).${name} ]]`));
    assert.equal(
      await render(`[[ getenv "${name}" ]][[ index .Env "${name}" ]][[ index (dict) "${name}" ]]`),
      "<no value>",
    );
  }
  assert.equal(await render('[[ toml "[__proto__]\\npolluted = 1" | toJSON ]]'), '{"__proto__":{"polluted":1}}');
  assert.equal({}.polluted, undefined);
});

test("jq sees none of the process's environment", async () => {
  assert.equal(await render('[[ jq "env | has(\\"NODE_TEST_CONTEXT\\")" 1 ]]'), "false");
});

test("file.Write stays inside the project, links followed", async () => {
  const outside = tempProject();
  symlinkSync(outside, join(baseDir, "link"));
  for (const path of [`${outside}/x`, "link/x", "link/new/x"]) {
    assert.match(await failureOf(render(`[[ file.Write "${path}" 1 ]]`)), /is outside the project/);
  }
  assert.equal(existsSync(join(outside, "x")), false);
});

const PIECES =
  `[[ [[ ]] ]] [[- -]] /* */ ( ) | , := = . .a $ $x " \` ' \\ "a" "%[2]*d" 1 -1 1e9 0x nil true if else end range with define block
template break and index slice printf dict len eq tpl toYAML yaml coll.Slice é 😀`.split(/\s/);

test("any text renders or gets an error with a position", async () => {
  const piece = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...PIECES) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
  );
  const text = fc
    .array(fc.tuple(piece, fc.constantFrom("", " ", " ", "\n")), { maxLength: 12 })
    .map((parts) => parts.flat().join(""));
  const property = fc.asyncProperty(text, fc.boolean(), async (inner, wrap) => {
    await render(wrap ? `[[ ${inner} ]]` : inner).catch((error) => {
      assert.ok(error instanceof SpecwaveError && error.problems[0].at.line >= 1, error.stack);
    });
  });
  await fc.assert(property, { seed: 6, numRuns: 3000 });
});

test("any JSON value comes back the same through toYAML and yaml", async () => {
  const text = fc
    .string({ unit: fc.constantFrom(..."ay1 \n\t:#-'\"\\é😀.|>[{,&*~") })
    .filter((each) => !/^[\n\t]/.test(each));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3 }),
    ),
  }));
  const property = fc.asyncProperty(value, async (item) => {
    const json = JSON.stringify({ item });
    assert.deepEqual(
      JSON.parse(await render("[[ .Env.V | json | toYAML | yaml | toJSON ]]", { V: json })),
      JSON.parse(json),
    );
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
});

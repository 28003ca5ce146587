import assert from "node:assert/strict";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { toolPath } from "../../scripts/tools/find.ts";
import { redact } from "../../src/core/redact.ts";
import { openSource } from "../../src/sources/open.ts";
import { readCases } from "../support/jsonl.ts";
import { tempProject } from "../support/project.ts";
import { ageKey, failureOf, rendered, resolveIn, sops } from "../support/sources.ts";
import { requires } from "../support/tools.ts";

/** With no PATH, so that the sops program cannot help. */
async function decrypt(name, text, env) {
  const root = tempProject({ [name]: text });
  return (await openSource(name, { root, env: { HOME: root, PATH: "", ...env } })).bytes.toString();
}

describe("decrypts as sops does", () => {
  for (const { id, name, encrypted, key, expect } of readCases("sops/cases.jsonl")) {
    test(id, async () => {
      const decryption = decrypt(name, encrypted, { SOPS_AGE_KEY: key });
      if (expect.error) await assert.rejects(decryption, /cannot decrypt/);
      else assert.equal(await decryption, expect.output);
    });
  }
});

const COMMENTED =
  "# top\na: 1 # beside\n# public\nm:\n  # inside\n  k: v\n  n:\n    - x # item\n    # between\n    - y: 1\n      # deep\n      z: 2\n# secret\nb: |\n  # not a comment\n  text\nc: last\n";

const CLEARTEXTS = [
  [
    "yaml",
    'numbers: [0, -1, 0755, 1e3, 1.5e-9, 1e21, 2.50, 9223372036854775807]\nwords: [yes, "no", "", ~, "null", true, "1", "a: b", " a", "😀", é]',
  ],
  [
    "yaml",
    'empty: {m: {}, l: []}\nnested: [[1, [2]], {a: [{b: c}]}]\n"a:b": 1\n"1": 2\n"é y": 3\n"y": 4\ntext: ["a\\nb\\n", "a\\tb"]',
  ],
  ["yaml", 'lead: "\\nx"\nindented: " x\\ny"\nkeep: "x\\n\\n"'],
  ["yaml", "base: &b {x: 1}\ncopy: *b\nsops_like: {sops: 1}"],
  ["yaml", "a: 1\n---\nb: 2\n"],
  ["yaml", COMMENTED],
  ["yaml", COMMENTED, "encrypted_regex: ^(k|c)$"],
  ["yaml", COMMENTED, "unencrypted_regex: (?i)^M"],
  ["yaml", COMMENTED, "unencrypted_comment_regex: public"],
  ["yaml", COMMENTED, "encrypted_comment_regex: secret"],
  [
    "yaml",
    "a_hidden: {b: [1]}\nday: 2024-03-09\nf: 1.0\nn: null\nt: true\ns: 'x'\nbig: 1e21",
    "encrypted_suffix: _hidden",
  ],
  [
    "json",
    '{"z": [1, 2.50, 1e21, 1e-7, 9007199254740993, null, true, [], {}], "a": "<é>&\\u2028\\n\\"\\u0001", "": ""}',
  ],
  ["json", '{"a": "x", "n_unencrypted": [1.0, 1e3, 12345678901234567, "<", null, false]}'],
  ["json", '{"data": "only"}'],
  ["dotenv", "# note\nA=1\n\nB=two\\nlines\nC= spaced \nD_unencrypted=é\nE=\n"],
  ["binary", "\ufeffline\r\n\ttab é \0 [[ x ]]"],
];
const EXTENSIONS = { yaml: "yml", json: "json", dotenv: "env", binary: "txt" };

describe("with the real sops", requires("sops", "age-keygen"), () => {
  let key;
  let env;
  const encrypt = (format, text, rule = "") =>
    sops(["encrypt"], format, text, { files: { ".sops.yaml": `creation_rules:\n- age: ${key.recipient}\n  ${rule}` } });
  before(async () => {
    key = await ageKey();
    env = { SOPS_AGE_KEY: key.identity };
  });

  for (const [format, text, rule = ""] of CLEARTEXTS) {
    test(`${format} ${JSON.stringify(text.slice(0, 24))} ${rule} comes out the same, under any name`, async () => {
      const encrypted = await encrypt(format, text, rule);
      const expected = await sops(["decrypt"], format, encrypted, { env });
      assert.equal(await decrypt(`f.${EXTENSIONS[format]}.sops`, encrypted, env), expected);
      assert.equal(await decrypt(`f.${EXTENSIONS[format]}`, encrypted.replaceAll("\n", "\r\n"), env), expected);
    });
  }

  test("key groups work in a dotenv file, and all are needed by default", async () => {
    const other = await ageKey();
    const files = {
      ".sops.yaml": `creation_rules: [{key_groups: [{age: [${key.recipient}]}, {age: [${other.recipient}]}]}]`,
    };
    const encrypted = await sops(["encrypt"], "dotenv", "A=1\n", { files });
    assert.equal(await decrypt("a.env.sops", encrypted, { SOPS_AGE_KEY: key.identity + other.identity }), "A=1\n");
    await assert.rejects(decrypt("a.env.sops", encrypted, env), /keys from 2 of these groups/);
  });

  test("keys are found where sops finds them", async () => {
    const encrypted = await encrypt("yaml", "a: 1\n");
    const home = tempProject({ "sops/age/keys.txt": key.identity.replaceAll("\n", "\r\n") });
    const keyFile = join(home, "sops/age/keys.txt");
    for (const setting of [
      { SOPS_AGE_KEY_FILE: keyFile },
      { XDG_CONFIG_HOME: home },
      { ...env, SOPS_AGE_KEY_FILE: join(home, "absent") },
      { SOPS_AGE_KEY_CMD: `cat ${keyFile}`, PATH: toolPath() },
    ]) {
      assert.equal(await decrypt("a.yml.sops", encrypted, setting), "a: 1\n");
    }
    await assert.rejects(decrypt("a.yml.sops", encrypted, {}), new RegExp(`no age key was found.*${key.recipient}`));
    await assert.rejects(
      decrypt("a.yml.sops", encrypted, { SOPS_AGE_KEY_FILE: key.identity }),
      (error) => !error.message.includes("AGE-SECRET"),
    );
  });

  test("a value that is added, renamed or swapped is refused, even where the MAC covers only encrypted ones", async () => {
    const encrypted = await encrypt("yaml", "a: 1\nl: [x, z]", "mac_only_encrypted: true");
    const swapped = encrypted.replace(/( +- ENC.*\n)( +- ENC.*\n)/, "$2$1");
    for (const edited of [
      `admin: true\n${encrypted}`,
      encrypted.replace("a: ", "b: "),
      swapped,
      encrypted.replace(/^ +mac: .*\n/m, ""),
    ]) {
      await assert.rejects(decrypt("a.yml", edited, env), /outside sops|metadata is damaged/);
    }
  });

  test("only what a secret source gives is marked, and its strings are masked in logs", async () => {
    const files = {
      "base.yml": "db: {host: h}",
      "secrets.yaml": await encrypt("yaml", "db: {password: canary-8f2k}\ntls: {key: k}\napi: {token: t, url: u}"),
      "over.yml": "api: {url: public}",
    };
    const { values, valueFiles } = await resolveIn({ files, values: Object.keys(files), env });
    assert.equal(values.json.db.password, "canary-8f2k");
    assert.deepEqual(values.secrets, [["db", "password"], ["tls"], ["api", "token"]]);
    assert.deepEqual(
      valueFiles.map(({ content }) => content.secrets.length),
      [0, 1, 0],
    );
    assert.equal(redact("is canary-8f2k"), "is [secret]");
  });

  describe("a template that reads a secret", () => {
    let options;
    before(async () => {
      const files = { "s.yml.sops": await encrypt("yaml", "password: canary-5m1q"), "plain.yml": "a: 1" };
      options = { files, env, stores: [{ src: "s.yml.sops", name: "s.yml" }] };
    });

    test("is secret as a whole, however it reads it", async () => {
      const reads = [
        'ds "stores/s.yml"',
        'defineDatasource "d" "s.yml.sops" ]][[ ds "d"',
        'defineDatasource "m" "merge:plain.yml|s.yml.sops" ]][[ include "m"',
        'tpl `[[ include "stores/s.yml" ]]`',
      ];
      for (const read of reads) {
        const { text, secrets } = await rendered(`a: [[ ${read} | base64.Encode ]]`, options);
        assert.deepEqual(secrets, [[0, text.length]]);
      }
      assert.deepEqual((await rendered("a: 1", options)).secrets, []);
    });

    test("quotes no value in an error", async () => {
      const failures = [
        "fail $s",
        "conv.ToInt $s",
        "tpl (print `[[ ` $s ` ]]`)",
        "tpl (print `[[ (dict).` $s ` ]]`)",
        "tmpl.Exec $s",
        "ds $s",
        "file.Read $s",
        "regexp.Find (print `(` $s) 1",
        "(dict $s 1).anary",
        "jq (print `error(` (quote $s) `)`) 1",
        'file.Write "out" $s',
      ];
      for (const failure of failures) {
        const template = `[[ $s := (ds "stores/s.yml").password | strings.TrimSuffix "-5m1q" ]]\n[[ ${failure} ]]`;
        const message = await failureOf(rendered(template, options));
        assert.match(message, /^t\.tpl:2:\d+: api@app: /);
        assert.doesNotMatch(message, /canary/);
      }
    });

    test("quotes none of its output when that is not YAML", async () => {
      const files = { ...options.files, "v.tpl": 'a: 1\nb: *[[ (ds "stores/s.yml").password | toUpper ]]' };
      const message = await failureOf(resolveIn({ ...options, files, values: ["v.tpl"] }));
      assert.match(message, /^v\.tpl:2: /);
      assert.doesNotMatch(message, /canary/i);
    });

    test("cannot ship ciphertext as values", async () => {
      const files = { ...options.files, "v.tpl": '[[ file.Read "s.yml.sops" ]]' };
      assert.match(await failureOf(resolveIn({ files, values: ["v.tpl"] })), /output is an encrypted sops file/);
    });
  });

  test("an encrypted template is rendered, and its errors quote none of it", async () => {
    const files = {
      "a.yml.tpl.sops": await encrypt("binary", "a: [[ add 1 1 ]]"),
      "b.yml.tpl.sops": await encrypt("binary", "\nb: [[ canary ]]"),
    };
    assert.deepEqual((await resolveIn({ files, env, values: ["a.yml.tpl.sops"] })).values, {
      json: { a: 2 },
      secrets: [["a"]],
      secretKeys: ["a"],
    });
    const message = await failureOf(resolveIn({ files, env, values: ["b.yml.tpl.sops"] }));
    assert.match(message, /^b\.yml\.tpl\.sops:2:/);
    assert.doesNotMatch(message, /canary/);
  });

  test("an encrypted file that values merely carry is left alone", async () => {
    const inner = await encrypt("yaml", "a: 1");
    const files = { "v.yml": `file: |\n${inner.replace(/^(?=.)/gm, "  ")}` };
    assert.deepEqual((await resolveIn({ files, values: ["v.yml"] })).values, { json: { file: inner }, secrets: [] });
  });
});

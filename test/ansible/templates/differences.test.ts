import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createEngine, parseYaml, SpecwaveError } from "../../../src/ansible/index.ts";
import { readCases } from "../../support/jsonl.ts";
import { RELEASES } from "./support.ts";

const both = (outcome) => ({ "2.16": outcome, "2.20": outcome });

// An error with a cause is a fault in our own code.
const isDiagnosis = (error) => error instanceof SpecwaveError && !error.cause;

const BINARY = /not valid utf-8.*b64encode/s;
const SAMEAS = /sameas is not supported on equal strings or numbers.*==/s;
const TO_JSON = /vault_to_text=false and preprocess_unsafe=true are not supported/;
const WRAPPED = /wrap_object=true is not supported/;

/** What specwave does instead: an error that matches a pattern, or a text. In a release not named, it agrees. */
const KNOWN_DIFFERENCES = {
  "more-filters/numbers-21": both(/cannot be rounded as Python would/),
  "more-filters/collections-46": { "2.16": "v=str AnsibleUnicode AnsibleUnicode AnsibleUnicode" },
  "more-filters/collections-47": both(SAMEAS),
  "more-filters/json-11": { "2.16": TO_JSON },
  "more-filters/json-12": { "2.16": TO_JSON },
  "more-filters/encoding-05": both(BINARY),
  // Ansible fails on these two only because passlib cannot load bcrypt 5.
  "more-filters/encoding-18": both("v=$2b$04$123456789012345678901uX4g8WLtxnpaVgZOTaWQCgb7xoZw9DFK"),
  "more-filters/encoding-19": both("v=$2y$05$abcdefghijklmnopqrstuuKu1GLRsz4r8jvuCir5ziTflSNo/OKtK"),
  "more-filters/encoding-22": both(WRAPPED),
  "more-filters/encoding-23": both(WRAPPED),
  "more-tests/kinds-13": { "2.20": /a filter's name must be a string/ },
  "more-edges/vault-01": both(WRAPPED),
  "more-edges/vault-02": both(WRAPPED),
  "more-edges/vault-03": both(WRAPPED),
  "more-edges/binary-03": { "2.16": BINARY },
  "more-edges/urls-01": both(/must be a string, not NoneType/),
  "more-edges/kinds-04": { "2.20": SAMEAS },
  "more-edges/kinds-05": { "2.20": SAMEAS },
  "more-edges/kinds-06": both(SAMEAS),
  "more-edges/kinds-07": both(SAMEAS),
  "loading/yaml-01": both(/takes "\?" for the start of a key/),
  "loading/yaml-02": both(/invisible line separator/),
  "loading/yaml-03": both("v=list"),
  "loading/yaml-04": both(/invalid YAML/),
  "loading/yaml-05": both(/has no key/),
  "loading/yaml-06": both("v=['x']"),
};

const cases = readCases("differences/templates.jsonl");

test("every known difference has a case, and every case is known", () => {
  assert.deepEqual(cases.map(({ id }) => id).sort(), Object.keys(KNOWN_DIFFERENCES).sort());
});

describe("differs from Ansible only as docs/ansible-differences.md says", () => {
  for (const { id, template, vars, expect } of cases) {
    for (const ansible of RELEASES) {
      test(`${id}, ${ansible}`, () => {
        const render = () => createEngine({ ansible }).render(template, parseYaml(vars));
        const outcome = KNOWN_DIFFERENCES[id][ansible] ?? expect[ansible].output ?? /./;
        if (outcome instanceof RegExp)
          assert.throws(render, (error) => isDiagnosis(error) && outcome.test(error.message));
        else assert.equal(render(), outcome);
      });
    }
  }
});

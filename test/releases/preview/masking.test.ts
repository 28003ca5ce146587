import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { partsOfUnit } from "../../../src/check/render/parts.ts";
import { maskText } from "../../../src/core/secret.ts";
import { buildPlan } from "../../../src/plan/build.ts";
import { loadStack } from "../../../src/plan/load.ts";
import { findTarget } from "../../../src/plan/target.ts";
import { renderOffline } from "../../../src/releases/preview/offline.ts";
import { chartFiles, configMap, MESSAGE } from "../../support/charts.ts";
import { tempProject } from "../../support/project.ts";
import { ageKey, sops } from "../../support/sources.ts";
import { requires } from "../../support/tools.ts";

/** All that is shown of a release: its masked objects and values, or its error. */
async function shownOf(files, fields, file = "stacks/prod.yml") {
  const stack = `releases:\n  api:\n    chart: { name: ./chart }\n    ${fields}\n`;
  const root = tempProject({ ...files, [file]: stack });
  const [release] = (await buildPlan(await loadStack(findTarget({}, root)))).units;
  const values = maskText(partsOfUnit(release).get("values"));
  return renderOffline(release, { root }).then(
    (objects) => [...Object.values(objects), values].join("\n"),
    (error) => error.message,
  );
}

describe("a chart's error", requires("helm"), () => {
  test("about its schema names the field and the rule, and no part of a secret", async () => {
    const properties = {
      url: { format: "uri" },
      mail: { format: "email" },
      address: { format: "ipv4" },
      expression: { format: "regex" },
      code: { pattern: "^[a-z]+$" },
      pin: { maximum: 10 },
      count: { type: "string" },
    };
    const schema = { $schema: "http://json-schema.org/draft-07/schema#", properties };
    const sets = [
      'url: !secret "postgres://app:Zk81mQx7/a@db/app"',
      'mail: !secret "Zk81mQx7 %~@b"',
      'address: !secret "1.2.3.Zk81mQx7"',
      `expression: !secret "(%~Zk81mQx7\\n' is not valid Zk81mQx7"`,
      `code: !secret "a' does not match pattern 'Zk81mQx7"`,
      "pin: !secret 817263",
      "count: 3",
    ];
    const files = chartFiles({ MESSAGE }, { "values.schema.json": JSON.stringify(schema) });
    const shown = await shownOf(files, `sets: { ${sets.join(", ")} }`);
    assert.doesNotMatch(shown, /Zk81|817|263|%~/);
    assert.match(
      shown,
      /^values don't meet the specifications of the schema\(s\) in the following chart\(s\):\n *app:/,
    );
    assert.match(shown, /at '\/url': \[secret\] is not valid uri$/m);
    assert.match(shown, /at '\/code': \[secret\] does not match pattern '\^\[a-z\]\+\$'$/m);
    assert.match(shown, /at '\/pin': maximum: got \[secret\], want 10$/m);
    assert.match(shown, /at '\/count': got number, want string$/m);
  });

  test("from a template holds neither the letters nor the signs of a part of a secret", async () => {
    const files = chartFiles({ check: '{{ fail (printf "not usable: %s" (trunc 12 .Values.a)) }}' });
    const shown = await shownOf(files, 'sets: { a: !secret "%~Zk81mQx7^&more" }');
    assert.match(shown, /not usable: \[secret\]$/);
  });
});

describe("the keys of a file that is encrypted whole", requires("helm", "sops", "age-keygen"), () => {
  const TOKENS = "tokens: { Zk81mQx7: admin }\n";
  const template = configMap(
    "fixed: readable\njson: {{ toJson .Values.tokens | quote }}\n{{- range $k, $v := .Values.tokens }}\n{{ $k }}: x\n{{- end }}",
  );

  async function encrypted(format, others) {
    const { identity, recipient } = await ageKey();
    process.env.SOPS_AGE_KEY = identity;
    const name = format === "yaml" ? "s.yml.sops" : "s.sops";
    return { ...chartFiles({ template }, others), [name]: await sops(["encrypt", "--age", recipient], format, TOKENS) };
  }

  test("are masked, alone, merged with a plain file and through a template", async () => {
    const files = {
      ...(await encrypted("binary")),
      "plain.yml": "tokens: { guest: none }",
      "v.yml.tpl": '[[ include "stores/s" ]]',
    };
    const ways = [
      "values: [s.sops]",
      "values: [plain.yml, s.sops]",
      "stores: [{ src: s.sops, name: s }]\n    values: [v.yml.tpl]",
    ];
    for (const fields of ways) {
      const shown = await shownOf(files, fields);
      assert.doesNotMatch(shown, /Zk81/);
      assert.match(shown, /fixed: readable/);
    }
  });

  test("are masked when a manifest prints them into `sets`", async () => {
    const read = '[[ defineDatasource "s" "s.sops" ]][[ $s := include "s" | data.YAML ]]';
    const ways = [
      "[[ $s | toJSON ]]",
      "{ tokens: { [[ range $k, $v := $s.tokens ]][[ $k ]]: [[ $v ]][[ end ]] } }",
      "{ [[ range $k, $v := $s.tokens ]]tokens.[[ $k ]]: {}[[ end ]] }",
    ];
    const files = await encrypted("binary");
    for (const sets of ways) {
      const shown = await shownOf(files, `sets: ${read}${sets}`, "nelmwave.yml.tpl");
      assert.doesNotMatch(shown, /Zk81/);
      assert.match(shown, /fixed: readable/);
    }
  });

  test("are masked in a schema's error", async () => {
    for (const additionalProperties of [false, { type: "integer" }]) {
      const schema = JSON.stringify({ properties: { tokens: { additionalProperties } } });
      const shown = await shownOf(await encrypted("binary", { "values.schema.json": schema }), "values: [s.sops]");
      assert.match(shown, /at '\/tokens.*\[secret\]/);
      assert.doesNotMatch(shown, /Zk81/);
    }
  });

  test("differ from those that sops leaves readable, which are shown", async () => {
    assert.match(await shownOf(await encrypted("yaml"), "values: [s.yml.sops]"), /Zk81mQx7: x/);
  });
});

import assert from "node:assert/strict";
import { delimiter, dirname } from "node:path";
import { describe, test } from "node:test";
import { findTool } from "../../../scripts/tools/find.ts";
import { project, readTree, spec, stackWith, vault } from "../../specs/build/support.ts";
import { requires } from "../../support/tools.ts";
import { check, checkJson, repository } from "./support.ts";

const withAnsible = (release) => ({
  env: { PATH: dirname(findTool(`ansible-${release}/ansible-playbook`)) + delimiter + process.env.PATH },
});

const PYTHON_FILTER =
  'class FilterModule:\n    def filters(self):\n        return {"backwards": lambda text: str(text)[::-1]}\n';

for (const release of ["2.16", "2.20"]) {
  describe(`with the real Ansible ${release}`, requires(`ansible-${release}/ansible-playbook`), () => {
    test("--against ansible agrees on templates, fields and files, and shows where a filter of ours does not", async () => {
      const root = project({
        "stacks/prod.yml": stackWith(
          `ansible: "${release}"\nvars: vars.yml\ntemplates: { environment: templates/e.j2 }\nfilters: filters.mjs`,
        ),
        "inventory/hosts": "[web]\nweb1 ansible_host=192.0.2.1\n[monitoring]\nmon1\n",
        "vars.yml": `app: { ratio: 1.0e+20, raw: !unsafe "{{ x }}", flags: { a: 1, b: true } }\npw: ${vault("hunter2")}\nday: 2024-01-02`,
        "templates/e.j2": "{% include 'head.j2' %}\n\n{{ service.environments }}",
        "templates/head.j2": "# {{ service.name }} in {{ playbook_dir }}\n",
        "filters.mjs": "export const backwards = (text) => text;",
        "filter_plugins/own.py": PYTHON_FILTER,
        "specs/api.yml": spec(`ports: { http: 80 }
exec: { start: "/usr/bin/{{ service.name }} {{ app.flags | set_flags }}" }
deploy: { probe: { port: "{{ service.ports.http }}" } }
environments: |
  A={{ app.ratio }} {{ app.raw }} {{ day }}{{ '\\n' }}B={{ groups.web | hosts_addrs(hostvars) | hosts_port(ports.api.http) | first }}
secrets: { PW: "{{ pw }}", SEALED: "{{ pw | vault_base64 }}" }
files: { "/etc/{{ service.name }}.json": { content: "{{ inventory_hostname }}", hosts: monitoring } }`),
        "specs/odd.yml": spec("environments: |\n  A={{ 'abc' | backwards }}"),
      });
      const { verdicts, results } = await checkJson(root, ["--against", "ansible"], withAnsible(release));
      assert.deepEqual(verdicts, { api: "IDENTICAL", odd: "DIFF" }, JSON.stringify(results));
      assert.deepEqual([results[1].changes[0].removed, results[1].changes[0].added], [["A=cba"], ["A=abc"]]);
    });

    test("--engine ansible renders with the project's Python filters, and shows no secret", async () => {
      const variables = (secret) => ({ "inventory/group_vars/all.yml": `pw: ${vault(secret)}` });
      const root = repository(
        {
          "inventory/hosts": "[web]\nweb1\n",
          "filter_plugins/own.py": PYTHON_FILTER,
          "specs/api.yml": spec("environments: |\n  PW={{ pw | backwards }}"),
          "specs/bad.yml": spec("environments: '{{ nope }}'"),
          "specs/same.yml": spec("environments: \"{{ 'abc' | backwards }}\""),
          ...variables("1-yranac"),
        },
        variables("2-yranac"),
      );
      const before = readTree(root);
      const { code, stdout } = await check(root, ["--engine", "ansible"], withAnsible(release));
      assert.equal(code, 2, stdout);
      assert.match(stdout, /! PW=\[secret\] \(changed\)/);
      assert.match(stdout, /BOTH-FAIL {2}bad\n.*specs\/bad\.yml:3.*Ansible cannot render this:.*nope/);
      assert.match(stdout, /1 IDENTICAL, 1 DIFF, 1 BOTH-FAIL/);
      assert.doesNotMatch(stdout, /canary|yranac/);
      assert.deepEqual(readTree(root), before);
    });
  });
}

test("--against another release shows what it would change, and needs no repository", async () => {
  const root = project({
    "stacks/prod.yml": stackWith('ansible: "2.16"'),
    "inventory/group_vars/all.yml": 'xs: "[{{ 1 }}, {{ 2 }}]"',
    "specs/api.yml": spec("environments: |\n  N={{ xs | length }}"),
    "specs/same.yml": spec(),
  });
  const { code, stdout } = await check(root, ["--against", "2.20"]);
  assert.equal(code, 2);
  assert.match(stdout, /- N=2\n {2}\+ N=6\n.*1 IDENTICAL, 1 DIFF/s);
});

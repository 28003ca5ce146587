import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import { findTool } from "../../scripts/tools/find.ts";
import { freeze } from "../../src/ansible/frozen.ts";
import { fromPlain } from "../../src/core/data.ts";
import { describeProblems } from "../../src/core/redact.ts";
import { secret } from "../../src/core/secret.ts";
import { openRun } from "../../src/playbooks/in-graph.ts";
import { loadPlaybooks, runPlaybooks } from "../../src/playbooks/runner.ts";
import { noteRoles, runRoles } from "../../src/specs/deploy/roles.ts";
import { requires } from "../support/tools.ts";
import { playProject } from "./support.ts";

const contextOf = ({ root }) => ({ root, signal: new AbortController().signal, note() {}, event() {} });

async function play(project, setting, options) {
  const { run, journal } = await openRun({ inventory: ["hosts.ini"], ...setting }, contextOf(project), options);
  await runPlaybooks(run, loadPlaybooks(run, ["site.yml"]));
  return journal.failures(run).map((report) => report.message());
}

test("a preview runs a command that says it changes nothing, and no module that is known to", async () => {
  const project = playProject(
    `
    - { shell: echo read >ran, check_mode: false, changed_when: false }
    - { file: { path: kept, state: absent }, check_mode: false, changed_when: false }`,
    { kept: "here" },
  );
  assert.deepEqual(await play(project, {}, { check: true, isPreview: true }), []);
  assert.deepEqual([project.read("ran"), project.read("kept")], ["read\n", "here"]);
});

test("the tags that ansible.cfg skips are skipped in a stack too", async () => {
  const project = playProject("\n    - { shell: touch wiped, tags: wipe }\n    - shell: touch ran", {
    "ansible.cfg": "[tags]\nskip = wipe\n",
  });
  await play(project, {}, { tags: [], skipTags: [] });
  assert.deepEqual([project.read("wiped"), project.read("ran")], [undefined, ""]);
});

test("a filter that the stack gives as a function is an error, and the built-in one does not stand in", async () => {
  const project = playProject("\n    - copy: { content: \"{{ 'a' | upper }}\", dest: out }");
  const [message] = await play(project, { inlinePlugins: { filter: ["upper"] } });
  assert.match(message, /upper.*function in the stack.*services\.filters/s);
  assert.equal(project.read("out"), undefined);
});

test("roles that need Ansible are refused on a stack's own hosts, unless a condition may spare them", async () => {
  const project = playProject("", {
    "roles/sure/tasks/main.yml": "- ufw: {}\n",
    "roles/maybe/tasks/main.yml": "- { ufw: {}, when: wanted }\n",
  });
  const setting = { inventory: [], inline: freeze(fromPlain({ all: { hosts: { web: {} } } })) };
  const note = (name) =>
    noteRoles(
      { names: [name], inventory: [], setting },
      [{ name: "web", connection: { become: false } }],
      contextOf(project),
    );
  await assert.rejects(note("sure"), /need ansible-playbook, which cannot see the hosts/);
  assert.deepEqual(await note("maybe"), []);
});

const ANSIBLE = "ansible-2.20/ansible-playbook";

test(
  "roles that go to Ansible see the stack's variables in their places, and print no secret",
  requires(ANSIBLE),
  async () => {
    process.env.PATH = `${dirname(findTool(ANSIBLE))}:${process.env.PATH}`;
    const project = playProject("", {
      "ansible.cfg": "[defaults]\ninventory = hosts.ini\ngathering = explicit\nlocal_tmp = .tmp\n",
      "group_vars/all.yml": "{ w: inventory, x: inventory }",
      "roles/r/defaults/main.yml": "v: role",
      "roles/r/vars/main.yml": "{ y: role, z: role }",
      "roles/r/tasks/main.yml": `
      - raw: echo {{ service.name }} {{ v }} {{ w }} {{ x }} {{ y }} {{ z }} >{{ playbook_dir }}/{{ inventory_hostname }}
      - fail: { msg: "it is {{ token }}" }`,
    });
    const frozen = (data) => freeze(fromPlain(data));
    const setting = {
      inventory: [],
      defaults: [frozen({ v: "default", w: "default" })],
      vars: [{ hosts: ["a"], data: frozen({ x: "{{ service.name }}-stack", y: "stack" }) }],
      own: frozen({ service: { name: "api" } }),
      extraVars: frozen({ z: "extra", token: secret("canary-token") }),
    };
    const roles = { names: ["r"], inventory: [], setting, pythonPlugins: ["own.py"] };
    const hosts = ["a", "b"].map((name) => ({ name, connection: { become: false } }));
    const error = await runRoles(roles, hosts, contextOf(project)).catch((thrown) => thrown);
    assert.equal(project.read("a"), "api default inventory api-stack role extra\n");
    assert.equal(project.read("b"), "api default inventory inventory role extra\n");
    assert.match(describeProblems(error.problems), /it is \[secret\]/);
  },
);

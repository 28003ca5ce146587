import assert from "node:assert/strict";
import { test } from "node:test";
import { freeze } from "../../src/ansible/frozen.ts";
import { fromPlain } from "../../src/core/data.ts";
import { openRun } from "../../src/playbooks/in-graph.ts";
import { loadPlaybooks, runPlaybooks } from "../../src/playbooks/runner.ts";
import { noteRoles } from "../../src/specs/deploy/roles.ts";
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

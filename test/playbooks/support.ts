import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { specwave, tempProject } from "../support/project.ts";

/** A project whose site.yml has these tasks for the local aliases a and b. */
export function playProject(tasks, files = {}, head = "") {
  const root = tempProject({
    "hosts.ini": "a\nb\n[all:vars]\nansible_connection=local\n",
    "ansible.cfg": "[defaults]\ninventory = hosts.ini\nforks = 1\n",
    "site.yml": `- hosts: all\n  gather_facts: false\n${head}  tasks:${tasks}\n`,
    ...files,
  });
  return {
    root,
    read: (name) => (existsSync(join(root, name)) ? readFileSync(join(root, name), "utf8") : undefined),
    async play(flags = "", options = {}) {
      const result = await specwave(root, ["play", "site.yml", ...flags.split(" ").filter(Boolean)], options);
      return { ...result, text: result.stdout + result.stderr };
    },
  };
}

/** A project whose PATH starts with programs that only note their arguments. */
export function withStandIns(tasks, programs, head = "", more = "") {
  const standIn = `#!/bin/sh\necho "$*" >>notes\n${more}`;
  const project = playProject(
    tasks,
    Object.fromEntries(programs.map((name) => [`bin/${name}`, standIn])),
    `  environment: { PATH: "{{ playbook_dir }}/bin:/usr/bin:/bin" }\n${head}`,
  );
  for (const name of programs) chmodSync(join(project.root, "bin", name), 0o755);
  return project;
}

import type { AnsibleConfig } from "./config.ts";

const SETTINGS = {
  roles: ["roles_path", "ANSIBLE_ROLES_PATH", ["~/.ansible/roles", "/usr/share/ansible/roles", "/etc/ansible/roles"]],
  collections: [
    "collections_path",
    "ANSIBLE_COLLECTIONS_PATH",
    ["~/.ansible/collections", "/usr/share/ansible/collections"],
  ],
  modules: ["library", "ANSIBLE_LIBRARY", ["~/.ansible/plugins/modules", "/usr/share/ansible/plugins/modules"]],
} as const;

/** The folders that Ansible looks in after those beside the playbook. */
export function searchPathOf(config: AnsibleConfig, kind: keyof typeof SETTINGS): string[] {
  const [key, variable, usual] = SETTINGS[kind];
  return config.getSearchPath("defaults", key, variable) ?? usual.map((path) => config.resolvePath(path));
}

// The settings of ansible.cfg that would make Ansible do something else, and that specwave cannot follow.
import type { AnsibleConfig } from "../ansible/config.ts";
import type { Problem } from "../core/errors.ts";

const OFF = /^(n|no|off|0|false|f)?$/i;
const UNSET = /^$/;

/** Each with the values under which it changes nothing. */
const LACKING: readonly (readonly [section: string, key: string, variable: string, harmless: RegExp])[] = [
  ["privilege_escalation", "become_allow_same_user", "ANSIBLE_BECOME_ALLOW_SAME_USER", OFF],
  ["defaults", "duplicate_dict_key", "ANSIBLE_DUPLICATE_YAML_DICT_KEY", /^(warn|ignore)$/],
  ["defaults", "enable_task_debugger", "ANSIBLE_ENABLE_TASK_DEBUGGER", OFF],
  ["defaults", "facts_modules", "ANSIBLE_FACTS_MODULES", /^(smart|(ansible\.\w+\.)?setup)$/],
  ["defaults", "null_representation", "ANSIBLE_NULL_REPRESENTATION", UNSET],
  ["defaults", "playbook_vars_root", "ANSIBLE_PLAYBOOK_VARS_ROOT", /^top$/],
  ["defaults", "plugin_filters_cfg", "ANSIBLE_PLUGIN_FILTERS_CFG", UNSET],
  ["defaults", "vars_plugins_enabled", "ANSIBLE_VARS_ENABLED", /^(ansible\.\w+\.)?host_group_vars$/],
  ["ssh_connection", "pkcs11_provider", "ANSIBLE_PKCS11_PROVIDER", UNSET],
];

export function lackingSettings(config: AnsibleConfig): Problem[] {
  return LACKING.flatMap(([section, key, variable, harmless]) => {
    const value = config.get(section, key, variable);
    if (value === undefined || harmless.test(value)) return [];
    const at = config.originOf(section, key, variable);
    return [{ at, message: `specwave lacks the setting ${at ? key : variable} = ${value}` }];
  });
}

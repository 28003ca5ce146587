import { fail } from "../../jinja/errors.ts";
import { needInteger } from "../../jinja/filters/numbers.ts";
import type { Value } from "../../jinja/values/value.ts";
import { type AnsibleConfig, loadConfig } from "../config.ts";
import type { Lookup } from "../lookup.ts";
import { textTerms } from "./terms.ts";

type Reader = (config: AnsibleConfig, ...where: [section: string, key: string, variable: string]) => Value | undefined;
type Setting = readonly [read: Reader, section: string, key: string, usual: Value];

const text: Reader = (config, ...where) => config.get(...where);
const path: Reader = (config, ...where) => config.getPath(...where);
const flag: Reader = (config, ...where) => config.getBoolean(...where);
const count: Reader = (config, ...where) => {
  const given = config.get(...where);
  return given === undefined ? undefined : needInteger(given, where[1]);
};

/** The settings that describe a project, not an installation of Ansible. */
const SETTINGS = new Map<string, Setting>([
  ["DEFAULT_BECOME", [flag, "privilege_escalation", "become", false]],
  ["DEFAULT_BECOME_METHOD", [text, "privilege_escalation", "become_method", "sudo"]],
  ["DEFAULT_BECOME_USER", [text, "privilege_escalation", "become_user", "root"]],
  ["DEFAULT_FORKS", [count, "defaults", "forks", 5n]],
  ["DEFAULT_GATHERING", [text, "defaults", "gathering", "implicit"]],
  ["DEFAULT_HASH_BEHAVIOUR", [text, "defaults", "hash_behaviour", "replace"]],
  ["DEFAULT_PRIVATE_KEY_FILE", [path, "defaults", "private_key_file", null]],
  ["DEFAULT_REMOTE_PORT", [count, "defaults", "remote_port", null]],
  ["DEFAULT_REMOTE_USER", [text, "defaults", "remote_user", null]],
  ["DEFAULT_TIMEOUT", [count, "defaults", "timeout", 10n]],
  ["DEFAULT_TRANSPORT", [text, "defaults", "transport", "ssh"]],
  ["DEFAULT_VAULT_PASSWORD_FILE", [path, "defaults", "vault_password_file", null]],
  ["HOST_KEY_CHECKING", [flag, "defaults", "host_key_checking", true]],
]);

export const config: Lookup = ({ baseDir }, terms, options) => {
  if ([...options.keys()].some((name) => name !== "on_missing"))
    fail("the config lookup reads no plugin's settings and no origins");
  const loaded = loadConfig(baseDir);
  return textTerms(terms).map((name) => {
    const [read, section, key, usual] =
      SETTINGS.get(name) ??
      fail(`the setting ${name} is not supported`, `these are: ${[...SETTINGS.keys()].join(", ")}`);
    return read(loaded, section, key, `ANSIBLE_${key.toUpperCase()}`) ?? usual;
  });
};

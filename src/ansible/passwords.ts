import { type Data, type DataMap, originOf, setOrigins, VaultText } from "../core/data.ts";
import { isSecret } from "../core/secret.ts";
import { toSecret } from "../core/yaml/tags.ts";

/** The variables that Ansible logs in or becomes root with, such as `ansible_become_pass` and `ansible_ssh_password`. */
const LOGIN_SECRET = /^ansible_(\w+_)?(pass|passwd|password|passphrase|private_key)$/;

/** Whether a variable is secret by its name, and is not encrypted in place. */
export const isPlainPassword = (name: Data, value: Data): boolean =>
  typeof name === "string" && LOGIN_SECRET.test(name) && value !== null && !(value instanceof VaultText);

/** The variables with their passwords marked as secret, wherever they were written. */
export function markPasswords(variables: DataMap): DataMap {
  const passwords = [...variables].filter(([name, value]) => isPlainPassword(name, value) && !isSecret(value));
  if (passwords.length === 0) return variables;
  const copy: DataMap = new Map(variables);
  for (const [name, value] of passwords) copy.set(name, toSecret(value));
  setOrigins(copy, (name) => originOf(variables, name));
  return copy;
}

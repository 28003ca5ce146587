import type { AnsibleConfig } from "../../ansible/config.ts";
import { readPassword } from "../../ansible/vault/passwords.ts";
import type { LoginOptions } from "./options.ts";

export interface PasswordFiles {
  readonly connectionPasswordFile?: string;
  readonly becomePasswordFile?: string;
}

/** The passwords in the files that the flags, or else ansible.cfg, name. */
export function passwordsInFiles(
  config: AnsibleConfig,
  flags: PasswordFiles = {},
): Pick<LoginOptions, "password" | "becomePassword"> {
  function read(kind: string, flag: string | undefined): string | undefined {
    const key = `${kind}_password_file`;
    const path = flag ? config.resolvePath(flag) : config.getPath("defaults", key, `ANSIBLE_${key.toUpperCase()}`);
    return path && readPassword(path, kind, config, kind).toString();
  }
  return {
    password: read("connection", flags.connectionPasswordFile),
    becomePassword: read("become", flags.becomePasswordFile),
  };
}

// How a task reaches its host: from variables, else keywords, else the command line, else ansible.cfg.
import { tryBoolean } from "../../ansible/boolean.ts";
import type { AnsibleConfig } from "../../ansible/config.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { rememberSecret } from "../../core/redact.ts";
import { trySplitWords } from "../../core/words.ts";
import type { Become } from "../../hosts/session.ts";
import type { Connection } from "../../model/service.ts";
import { lack } from "../module/define.ts";
import type { Evaluator } from "./evaluate.ts";
import type { LoginOptions } from "./options.ts";
import { writtenIn } from "./variables.ts";

export interface Target {
  readonly connection: Connection;
  readonly password?: string;
  readonly become?: Become;
  /** Where a local shell starts. */
  readonly folder: string;
}

type Setting = readonly [section: string, key: string, ...environment: string[]];

interface Sources {
  /** Without `ansible_`, the strongest first. */
  readonly variables: readonly string[];
  readonly keyword?: string;
  readonly flag?: Exclude<keyof LoginOptions, "keys">;
  readonly config?: Setting;
  /** The setting of the connection's own section, which beats `config`. */
  readonly sshKey?: string;
  /** The same for the become method, with how the names of its own variables end. */
  readonly methodKey?: readonly [key: string, variable: string];
}

const escalation = (key: string): Setting => ["privilege_escalation", key, `ANSIBLE_${key.toUpperCase()}`];
const overSsh = (key: string): Setting => ["ssh_connection", key, `ANSIBLE_${key.toUpperCase()}`];

const SETTINGS = {
  type: {
    variables: ["connection"],
    keyword: "connection",
    flag: "connection",
    config: ["defaults", "transport", "ANSIBLE_TRANSPORT"],
  },
  address: { variables: ["ssh_host", "host"] },
  port: {
    variables: ["ssh_port", "port"],
    keyword: "port",
    config: ["defaults", "remote_port", "ANSIBLE_REMOTE_PORT"],
  },
  user: {
    variables: ["ssh_user", "user"],
    keyword: "remote_user",
    flag: "user",
    config: ["defaults", "remote_user", "ANSIBLE_REMOTE_USER"],
  },
  password: { variables: ["ssh_password", "ssh_pass", "password"], flag: "password" },
  key: { variables: ["ssh_private_key_file", "private_key_file"], flag: "privateKey" },
  checkKey: {
    variables: ["ssh_host_key_checking", "host_key_checking"],
    config: ["defaults", "host_key_checking", "ANSIBLE_HOST_KEY_CHECKING", "ANSIBLE_SSH_HOST_KEY_CHECKING"],
    sshKey: "host_key_checking",
  },
  timeout: {
    variables: ["ssh_timeout"],
    flag: "timeout",
    config: ["defaults", "timeout", "ANSIBLE_TIMEOUT", "ANSIBLE_SSH_TIMEOUT"],
    sshKey: "timeout",
  },
  program: { variables: ["ssh_executable"], config: overSsh("ssh_executable") },
  args: { variables: ["ssh_args"], config: overSsh("ssh_args") },
  commonArgs: { variables: ["ssh_common_args"], flag: "sshCommonArgs", config: overSsh("ssh_common_args") },
  extraArgs: { variables: ["ssh_extra_args"], flag: "sshExtraArgs", config: overSsh("ssh_extra_args") },
  become: { variables: ["become"], keyword: "become", flag: "become", config: escalation("become") },
  becomeMethod: {
    variables: ["become_method"],
    keyword: "become_method",
    flag: "becomeMethod",
    config: escalation("become_method"),
  },
  becomeUser: {
    variables: ["become_user"],
    keyword: "become_user",
    flag: "becomeUser",
    config: escalation("become_user"),
    methodKey: ["user", "USER"],
  },
  becomePassword: {
    variables: ["become_pass", "become_password"],
    flag: "becomePassword",
    methodKey: ["password", "PASS"],
  },
  becomeProgram: {
    variables: ["become_exe"],
    keyword: "become_exe",
    config: escalation("become_exe"),
    methodKey: ["executable", "EXE"],
  },
  becomeFlags: {
    variables: ["become_flags"],
    keyword: "become_flags",
    config: escalation("become_flags"),
    methodKey: ["flags", "FLAGS"],
  },
} as const satisfies Record<string, Sources>;

export const pluginName = (name: string): string => name.replace(/^ansible\.(builtin|legacy)\./, "");
export const CONNECTIONS = /^(local|ssh|smart|paramiko(_ssh)?)$/;
export const BECOME_METHODS = /^(sudo|su)$/;

/** `ofHost` has the variables of the host to reach. For a delegated task, `ofTask` has those of another. */
export function targetOf(ofTask: Evaluator, ofHost: Evaluator, login: LoginOptions, config: AnsibleConfig): Target {
  const { context, play } = ofTask.viewpoint;
  function text(setting: keyof typeof SETTINGS): string | undefined {
    const { variables, keyword, flag, config: key, sshKey, methodKey }: Sources = SETTINGS[setting];
    const method = methodKey && pluginName(text("becomeMethod") ?? "sudo");
    const ofMethod = methodKey ? [`${method}_${methodKey[1].toLowerCase()}`] : [];
    for (const name of [...ofMethod, ...variables]) {
      const data = writtenIn(ofHost.variables, `ansible_${name}`);
      const value = data === undefined ? undefined : ofHost.text({ data, at: play.at });
      if (value) return value;
    }
    const [, , ...environment] = key ?? [];
    const ownSetting = sshKey
      ? config.get("ssh_connection", sshKey, ...environment)
      : methodKey &&
        config.get(
          `${method}_become_plugin`,
          methodKey[0],
          `ANSIBLE_BECOME_${methodKey[1]}`,
          `ANSIBLE_${method}_${methodKey[1]}`.toUpperCase(),
        );
    return (
      (ofTask.text(context.keywords.get(keyword ?? "")) ??
        (flag && login[flag]?.toString()) ??
        ownSetting ??
        (key && config.get(...key))) ||
      undefined
    );
  }
  function words(setting: keyof typeof SETTINGS): string[] | undefined {
    const line = text(setting);
    return line === undefined
      ? undefined
      : (trySplitWords(line) ?? refuse(setting, "has a quote that is never closed"));
  }
  function secret(setting: keyof typeof SETTINGS): string | undefined {
    const password = text(setting);
    if (password !== undefined) rememberSecret(password);
    return password?.includes("\n") ? refuse(setting, "holds a line break") : password;
  }
  const flag = (setting: keyof typeof SETTINGS, fallback: string): boolean =>
    tryBoolean(text(setting) ?? fallback) ?? refuse(setting, "must be true or false");

  function become(): Become | undefined {
    if (!flag("become", "no")) return undefined;
    const method = pluginName(text("becomeMethod") ?? "sudo");
    if (!BECOME_METHODS.test(method)) lack(`the become method ${method}`);
    const user = text("becomeUser") ?? "root";
    if (user.startsWith("-")) refuse("becomeUser", "cannot start with a dash");
    return {
      method: method as Become["method"],
      user,
      password: secret("becomePassword"),
      program: text("becomeProgram"),
      flags: words("becomeFlags"),
    };
  }

  const type = pluginName(text("type") ?? "ssh");
  if (!CONNECTIONS.test(type)) lack(`the connection ${type}`);
  const common = { become: become(), folder: play.folder };
  if (type === "local") return { ...common, connection: { type, address: "localhost", sshArgs: [], become: false } };
  if (!/^(\/usr\/bin\/)?ssh$/.test(text("program") ?? "ssh")) lack("ssh_executable: it runs the ssh on PATH");
  const [port, timeout, key] = [text("port"), text("timeout"), text("key")];
  if (port !== undefined && !/^\d+$/.test(port)) refuse("port", "must be a number");
  const sshArgs = [
    ...(words("args") ?? []),
    ...(flag("checkKey", "yes") ? [] : ["-o", "StrictHostKeyChecking=no"]),
    ...(timeout ? ["-o", `ConnectTimeout=${timeout}`] : []),
    ...(words("commonArgs") ?? []),
    ...(words("extraArgs") ?? []),
  ];
  const connection: Connection = {
    type: "ssh",
    address: text("address") ?? ofHost.viewpoint.host ?? "",
    port: port === undefined ? undefined : Number(port),
    user: text("user"),
    privateKeyFile: key ?? config.getPath("defaults", "private_key_file", "ANSIBLE_PRIVATE_KEY_FILE"),
    sshArgs,
    become: false,
    ...login.keys?.[ofHost.viewpoint.host ?? ""],
  };
  return { ...common, connection, password: secret("password") };
}

function refuse(setting: keyof typeof SETTINGS, fault: string): never {
  throw new SpecwaveError(`ansible_${SETTINGS[setting].variables.at(-1)} ${fault}`);
}

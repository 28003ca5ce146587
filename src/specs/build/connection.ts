import { type DataMap, originOf, VaultText } from "../../core/data.ts";
import { type Problem, problemsOf, throwIfAny } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { type MarkedText, secretText } from "../../core/secret.ts";
import { trySplitWords } from "../../core/words.ts";
import type { Connection } from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { keysOf } from "./inline-hosts.ts";
import { HOST_NAME, LOGIN_NAME, type NameRule, refusal } from "./names.ts";
import { tryFlag, tryText, tryWhole } from "./reader.ts";

/** Where Ansible looks for a setting: variables, the strongest first, then the environment and ansible.cfg. */
interface Sources {
  readonly variables: readonly string[];
  readonly config?: readonly [section: string, key: string, ...environment: string[]];
}

const SETTINGS = {
  type: { variables: ["ansible_connection"], config: ["defaults", "transport", "ANSIBLE_TRANSPORT"] },
  address: { variables: ["ansible_ssh_host", "ansible_host"] },
  port: { variables: ["ansible_ssh_port", "ansible_port"], config: ["defaults", "remote_port", "ANSIBLE_REMOTE_PORT"] },
  user: { variables: ["ansible_ssh_user", "ansible_user"], config: ["defaults", "remote_user", "ANSIBLE_REMOTE_USER"] },
  key: { variables: ["ansible_ssh_private_key_file", "ansible_private_key_file"] },
  checkKey: {
    variables: ["ansible_ssh_host_key_checking", "ansible_host_key_checking"],
    config: ["defaults", "host_key_checking", "ANSIBLE_HOST_KEY_CHECKING", "ANSIBLE_SSH_HOST_KEY_CHECKING"],
  },
  timeout: {
    variables: ["ansible_ssh_timeout"],
    config: ["defaults", "timeout", "ANSIBLE_TIMEOUT", "ANSIBLE_SSH_TIMEOUT"],
  },
  args: { variables: ["ansible_ssh_args"], config: ["ssh_connection", "ssh_args", "ANSIBLE_SSH_ARGS"] },
  commonArgs: {
    variables: ["ansible_ssh_common_args"],
    config: ["ssh_connection", "ssh_common_args", "ANSIBLE_SSH_COMMON_ARGS"],
  },
  extraArgs: {
    variables: ["ansible_ssh_extra_args"],
    config: ["ssh_connection", "ssh_extra_args", "ANSIBLE_SSH_EXTRA_ARGS"],
  },
  become: { variables: ["ansible_become"], config: ["privilege_escalation", "become", "ANSIBLE_BECOME"] },
  becomeMethod: {
    variables: ["ansible_become_method"],
    config: ["privilege_escalation", "become_method", "ANSIBLE_BECOME_METHOD"],
  },
  becomeUser: {
    variables: ["ansible_become_user"],
    config: ["privilege_escalation", "become_user", "ANSIBLE_BECOME_USER"],
  },
  becomePassword: { variables: ["ansible_sudo_pass", "ansible_become_pass", "ansible_become_password"] },
} as const satisfies Record<string, Sources>;

type Setting = keyof typeof SETTINGS;

const VARIABLES = Object.values(SETTINGS).flatMap(({ variables }): readonly string[] => variables);
const searched = new WeakMap<DataMap, boolean>();

/** Few layers have any, and hosts share most layers. */
function hasSettings(layer: DataMap): boolean {
  if (!searched.has(layer))
    searched.set(
      layer,
      VARIABLES.some((name) => layer.has(name)),
    );
  return searched.get(layer) === true;
}

/** One host's connection settings. One that is unset or wrong reads as `undefined`. */
class HostSettings {
  readonly problems: Problem[] = [];
  private readonly layers: readonly DataMap[];

  constructor(
    private readonly catalog: ServiceCatalog,
    readonly host: string,
    private readonly offline: boolean,
  ) {
    this.layers = catalog.layersOf(undefined, host).filter(hasSettings);
  }

  marked(setting: Setting): MarkedText | undefined {
    const variable = this.find(setting);
    if (!variable) return undefined;
    try {
      const found = this.catalog.scopeOf(undefined, this.host).read([variable.name]);
      if (!found || found.value === null) return undefined;
      return tryText(found) ?? this.refuse(setting, "must be text");
    } catch (error) {
      if (!this.offline) throw error;
      // Without the vault password, an edit still shows in the ciphertext.
      const written = variable.layer.get(variable.name);
      if (setting === "becomePassword" && written instanceof VaultText) return secretText(written.ciphertext);
      this.problems.push(...problemsOf(error));
      return undefined;
    }
  }

  /** `stackDefault` lies between the variables and ansible.cfg. */
  text(setting: Setting, stackDefault?: string): string | undefined {
    const marked = this.marked(setting);
    if (marked?.secrets.length) {
      return this.refuse(
        setting,
        "is made from a secret, but would be stored and shown in clear",
        "keep its value out of the vault, or set it in ssh's config",
      );
    }
    const { config }: Sources = SETTINGS[setting];
    return (marked?.text ?? stackDefault ?? (config && this.catalog.ansibleConfig.get(...config))) || undefined;
  }

  parsed<T>(
    setting: Setting,
    wanted: string,
    parse: (text: string) => T | undefined,
    stackDefault?: string,
  ): T | undefined {
    const text = this.text(setting, stackDefault);
    if (text === undefined) return undefined;
    return parse(text) ?? this.refuse(setting, `must be ${wanted}, but is ${JSON.stringify(text)}`);
  }

  name(setting: Setting, rule: NameRule, stackDefault?: string): string | undefined {
    const text = this.text(setting, stackDefault);
    return text === undefined || rule.pattern.test(text)
      ? text
      : this.refuse(setting, `is refused: ${refusal(text, rule)}`, rule.hint);
  }

  private refuse(setting: Setting, fault: string, hint?: string): undefined {
    const variable = this.find(setting);
    const { config }: Sources = SETTINGS[setting];
    const name = variable?.name ?? `the ${config?.[1] ?? setting} of services.ssh, ansible.cfg or the environment`;
    this.problems.push({
      at: variable && originOf(variable.layer, variable.name)?.key,
      message: `${name} ${fault}`,
      hint,
    });
    return undefined;
  }

  private find(setting: Setting): { readonly name: string; readonly layer: DataMap } | undefined {
    for (const name of SETTINGS[setting].variables) {
      const layer = this.layers.findLast((each) => each.has(name));
      if (layer) return { name, layer };
    }
    return undefined;
  }
}

const shortName = (plugin: string): string => plugin.replace(/^ansible\.(builtin|legacy)\./, "");

function tryType(text: string): Connection["type"] | undefined {
  if (shortName(text) === "local") return "local";
  return /^(ssh|smart|paramiko(_ssh)?)$/.test(shortName(text)) ? "ssh" : undefined;
}

function tryPositive(text: string): number | undefined {
  const number = tryWhole(text);
  return number !== undefined && number >= 1 && number <= 65_535 ? number : undefined;
}

function sshArguments(settings: HostSettings): string[] {
  const words = (setting: Setting): string[] =>
    settings.parsed(setting, "arguments with each quote closed", trySplitWords) ?? [];
  const checkKey = settings.parsed("checkKey", "true or false", tryFlag) ?? true;
  const timeout = settings.parsed("timeout", "a number of seconds", tryPositive);
  return [
    ...words("args"),
    ...(checkKey ? [] : ["-o", "StrictHostKeyChecking=no"]),
    ...(timeout ? ["-o", `ConnectTimeout=${timeout}`] : []),
    ...words("commonArgs"),
    ...words("extraArgs"),
  ];
}

function privileges(
  settings: HostSettings,
  byDefault: boolean | undefined,
): Pick<Connection, "become" | "becomePassword"> {
  if (!settings.parsed("become", "true or false", tryFlag, byDefault?.toString())) return { become: false };
  settings.parsed("becomeMethod", "sudo", (text) => shortName(text) === "sudo" || undefined);
  settings.parsed("becomeUser", "root", (text) => text === "root" || undefined);
  const password = settings.marked("becomePassword")?.text;
  return password ? { become: true, becomePassword: secretText(password) } : { become: true };
}

function overSsh(
  settings: HostSettings,
  { root, config, ansibleConfig, settings: { ssh } }: ServiceCatalog,
): Omit<Connection, "become"> {
  const port = settings.parsed("port", "a port", tryPositive);
  const user = settings.name("user", LOGIN_NAME, ssh?.user);
  const key = settings.text("key") ?? ansibleConfig.getPath("defaults", "private_key_file", "ANSIBLE_PRIVATE_KEY_FILE");
  return {
    type: "ssh",
    address: settings.name("address", HOST_NAME) ?? settings.host,
    ...(port && { port }),
    ...(user && { user }),
    ...(key && { privateKeyFile: key.startsWith("~") ? key : displayPath(root, key) }),
    ...keysOf(config, settings.host),
    sshArgs: sshArguments(settings),
  };
}

/** How to reach a host: from its variables, else the stack's `ssh`, else ansible.cfg. `offline` takes faults along. */
export function readConnection(catalog: ServiceCatalog, host: string, offline = false): Connection {
  const settings = new HostSettings(catalog, host, offline);
  const isLocal = settings.parsed("type", "ssh or local", tryType) === "local";
  const route = isLocal ? { type: "local" as const, address: host, sshArgs: [] } : overSsh(settings, catalog);
  const connection = { ...route, ...privileges(settings, catalog.settings.ssh?.become) };
  if (offline && settings.problems.length > 0)
    return { ...connection, faults: settings.problems.map(({ message }) => message) };
  throwIfAny(settings.problems);
  return connection;
}

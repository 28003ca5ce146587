// The filters that service specs have beyond Ansible's.
import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needDict, needText } from "../../jinja/filters/arguments.ts";
import { formatString } from "../../jinja/methods/index.ts";
import { iterate } from "../../jinja/values/access.ts";
import { type Cell, force, listOf, Sealed } from "../../jinja/values/cell.ts";
import type { Dict } from "../../jinja/values/dict.ts";
import { repr, str } from "../../jinja/values/print.ts";
import { defined, Undefined, type Value } from "../../jinja/values/value.ts";

function hostVariables(hostvars: Value, host: Value): Value {
  return needDict(hostvars, "hostvars").get(host) ?? new Undefined(`the inventory has no host ${repr(host)}`);
}

function addressOf(host: Value, hostvars: Value, attribute: Value): Cell {
  const cell = needDict(hostVariables(hostvars, host), "a host's variables").cell(attribute);
  return cell === undefined ? host : cell;
}

function withPort(address: string, port: string): string {
  return address.includes(":") ? `[${address}]:${port}` : `${address}:${port}`;
}

function flagWords(flags: Dict, prefix: string): string[] {
  const words: string[] = [];
  for (const [name, value] of flags.entries()) {
    for (const item of Array.isArray(value) ? value : [value]) {
      if (item !== false && item !== null) words.push(`${prefix}${str(name)}${item === true ? "" : `=${str(item)}`}`);
    }
  }
  return words;
}

function vaultBase64(value: Value): string {
  const ciphertext = value instanceof Sealed ? value.about.ciphertext : undefined;
  if (ciphertext !== undefined) return Buffer.from(ciphertext).toString("base64");
  defined(value);
  return fail("vault_base64 takes an inline !vault value", "make one with `specwave vault encrypt-string`");
}

function memberOf(item: Value, key: Value): Cell {
  const cell = needDict(item, "each item").cell(key);
  return cell === undefined ? fail(`an item has no key ${repr(key)}`) : cell;
}

export const SERVICE_FILTERS: BuiltinTable = {
  hosts_addrs: builtin("hostvars, attr?", (_, hosts, hostvars, attribute = "ansible_host") =>
    listOf(iterate(hosts).map((host) => addressOf(host, hostvars, attribute))),
  ),
  hosts_port: builtin("port", (_, addresses, port) =>
    iterate(addresses).map((address) => withPort(needText(address, "an address"), str(port))),
  ),
  set_flags: builtin("prefix?", (_, flags, prefix = "--") => flagWords(needDict(flags), str(prefix)).join(" ")),
  vault_base64: builtin("", (_, input) => vaultBase64(input), { sealed: true }),
  each_hostvars: builtin("hostvars", (_, hosts, hostvars) =>
    iterate(hosts).map((host) => hostVariables(hostvars, host)),
  ),
  keep_attribute: builtin("key", (_, items, key) => listOf(iterate(items).map((item) => memberOf(item, key)))),
  each_format: builtin("fmt", (_, items, format) =>
    iterate(items).map((item) =>
      formatString(needText(format, "the format"), [], { get: (name: string) => force(memberOf(item, name)) }),
    ),
  ),
};

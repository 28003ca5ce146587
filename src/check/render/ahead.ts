import { vaultTextsIn } from "../../ansible/vault/keyring.ts";
import type { Data } from "../../core/data.ts";
import type { Estate } from "../../specs/estate.ts";

const EXPRESSION = /\{\{.*?\}\}/gs;
const NAME = /(?<![.\w])\w+/g;

function expressionsIn(data: Data): string[] {
  if (typeof data === "string") return data.includes("{{") ? (data.match(EXPRESSION) ?? []) : [];
  return data instanceof Map || Array.isArray(data) ? [...data.values()].flatMap(expressionsIn) : [];
}

/** The variables that some data seems to need in clear. */
function namesIn(data: Data): string[] {
  const expressions = [...new Set(expressionsIn(data))].filter((text) => !text.includes("vault_base64"));
  return expressions.join().match(NAME) ?? [];
}

/**
 * Has other threads derive the keys of the vault values that the specs seem to decrypt, while this one loads and
 * renders. It is a guess: any other key is derived when it is needed.
 */
export function deriveKeysAhead(estate: Estate): void {
  const { inventory, keyring, specs } = estate;
  const definitions = new Map<Data, Data[]>();
  for (const layer of new Set([estate.varsOf(), ...inventory.hosts.flatMap((host) => inventory.layers(host))])) {
    for (const [name, value] of layer) {
      if (!definitions.has(name)) definitions.set(name, []);
      definitions.get(name)?.push(value);
    }
  }
  const names = new Set(["service_resources", ...namesIn(specs.map(({ data }) => data))]);
  for (const name of names) for (const next of namesIn(definitions.get(name) ?? null)) names.add(next);
  void keyring.deriveAhead([...names].flatMap((name) => vaultTextsIn(definitions.get(name) ?? null)));
}

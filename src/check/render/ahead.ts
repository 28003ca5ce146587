import { vaultTextsIn } from "../../ansible/vault/keyring.ts";
import type { Data } from "../../core/data.ts";
import type { Estate } from "../../specs/estate.ts";

const EXPRESSION = /\{\{.*?\}\}/gs;

function expressionsIn(data: Data | undefined): string[] {
  if (typeof data === "string") return data.includes("{{") ? (data.match(EXPRESSION) ?? []) : [];
  return data instanceof Map || Array.isArray(data) ? [...data.values()].flatMap(expressionsIn) : [];
}

/**
 * Has other threads derive the keys of the vault values that the specs seem to decrypt, while this one loads and
 * renders. It is a guess: any other key is derived when it is needed.
 */
export function deriveKeysAhead(estate: Estate): void {
  const { inventory, keyring, specs } = estate;
  const layers = [...new Set(inventory.hosts.flatMap((host) => inventory.layers(host))), estate.varsOf()];
  const sources = [
    estate.varsOf(),
    ...specs.map(({ data }) => data),
    ...layers.map((layer) => layer.get("service_resources")),
  ];
  const expressions = [...new Set(sources.flatMap(expressionsIn))].filter((text) => !text.includes("vault_base64"));
  const names = new Set(expressions.join().match(/(?<![.\w])\w+/g));
  const values = layers.flatMap((layer) =>
    [...layer].filter(([name]) => names.has(String(name))).map(([, value]) => value),
  );
  void keyring.deriveAhead(values.flatMap(vaultTextsIn));
}

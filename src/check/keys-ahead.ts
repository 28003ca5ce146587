import { deriveGuesses } from "../ansible/vault/guesses/threads.ts";
import { vaultTextsIn } from "../ansible/vault/keyring.ts";
import type { Data, DataMap } from "../core/data.ts";
import type { Estate } from "../specs/estate.ts";

const RESOURCES = "service_resources";
const MANY_NAMES = 20;
const EXPRESSION = /\{\{.*?\}\}/gs;
const NAME = /(?<![.\w])\w+/g;

function gatherTemplates(data: Data, texts: string[]): string[] {
  if (typeof data === "string" && data.includes("{{")) texts.push(data);
  else if (data instanceof Map || Array.isArray(data)) data.forEach((item: Data) => void gatherTemplates(item, texts));
  return texts;
}

/** The variables that some data seems to need in clear. */
function namesIn(data: Data): string[] {
  const texts = gatherTemplates(data, []);
  if (texts.length === 0) return [];
  const expressions = [...new Set(texts.join().match(EXPRESSION))].filter((text) => !text.includes("vault_base64"));
  return expressions.join().match(NAME) ?? [];
}

/** The lines of the resources that a spec lists. */
function resourcesOf(spec: DataMap, definitions: readonly Data[]): Data[] {
  const names = spec.get("resources");
  if (!Array.isArray(names)) return [];
  return names.map((name) => definitions.map((all) => (all instanceof Map ? (all.get(name) ?? null) : null)));
}

/** The vault values that the specs seem to decrypt. */
export function guessVaults(estate: Estate): string[] {
  const { inventory, specs } = estate;
  const definitions = new Map<Data, Data[]>();
  for (const layer of new Set([estate.varsOf(), ...inventory.hosts.flatMap((host) => inventory.layers(host))])) {
    layer.forEach((value, name) => {
      if (!definitions.has(name)) definitions.set(name, []);
      definitions.get(name)?.push(value);
    });
  }
  const needed: Data[] = [];
  const resources = definitions.get(RESOURCES) ?? [];
  const read = specs.map(({ data }) => [resourcesOf(data, resources), data]);
  // Depth first, so that the keys come in about the order in which they are wanted.
  let waiting = [...new Set([...namesIn(read), RESOURCES])].reverse();
  for (let name = waiting.pop(); name !== undefined; name = waiting.pop()) {
    const values = definitions.get(name);
    if (!values) continue;
    definitions.delete(name);
    needed.push(values);
    const names = namesIn(values).reverse();
    // A map that names so many is read a little at a time.
    waiting = names.length > MANY_NAMES ? names.concat(waiting) : waiting.concat(names);
  }
  return vaultTextsIn(needed);
}

/** Has other threads derive the keys that these estates seem to need. Any other key is derived when it is needed. */
export function expectKeys(estates: readonly Estate[]): void {
  deriveGuesses(estates.flatMap((estate) => estate.keyring.keySources(guessVaults(estate))));
}

import { setImmediate } from "node:timers/promises";
import { type Keyring, vaultTextsIn } from "../ansible/vault/keyring.ts";
import type { Data } from "../core/data.ts";
import type { Estate } from "../specs/estate.ts";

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

/** The vault values that the specs seem to decrypt. */
function guessVaults(estate: Estate): string[] {
  const { inventory, specs } = estate;
  const definitions = new Map<Data, Data[]>();
  for (const layer of new Set([estate.varsOf(), ...inventory.hosts.flatMap((host) => inventory.layers(host))])) {
    layer.forEach((value, name) => {
      if (!definitions.has(name)) definitions.set(name, []);
      definitions.get(name)?.push(value);
    });
  }
  const needed: Data[] = [];
  // Depth first, so that the keys come in about the order in which they are wanted.
  const waiting = [...new Set(["service_resources", ...namesIn(specs.map(({ data }) => data))])].reverse();
  for (let name = waiting.pop(); name !== undefined; name = waiting.pop()) {
    const values = definitions.get(name);
    if (!values) continue;
    definitions.delete(name);
    needed.push(values);
    for (const next of namesIn(values).reverse()) waiting.push(next);
  }
  return vaultTextsIn(needed);
}

/** Node ends only when its pool has done all that it was given, and a guess may hold thousands that nobody needs. */
export const MOST_AT_ONCE = 24;

/** The next one is last. */
let queue: { readonly keyring: Keyring; readonly ciphertext: string }[] = [];
let running = 0;

function feedPool(): void {
  while (running < MOST_AT_ONCE) {
    const next = queue.pop();
    if (!next) return;
    running++;
    void next.keyring.deriveAhead([next.ciphertext]).then(() => running--);
  }
}

/**
 * Has other threads derive the keys that an estate seems to need, for as long as `takeTurn` is called. It is a guess:
 * any other key is derived when it is needed.
 */
export function expectKeys(estate: Estate): void {
  const { keyring } = estate;
  const guessed = guessVaults(estate).map((ciphertext) => ({ keyring, ciphertext }));
  queue = [...guessed.reverse(), ...queue];
  feedPool();
}

/** Call it between renders. It lets Ctrl-C through, and the keys that are ready. */
export async function takeTurn(): Promise<void> {
  await setImmediate();
  feedPool();
}

// Secrecy travels with the values that templates make. What comes back from a host has lost it, and is masked by its text.
import type { Evaluated } from "../../ansible/evaluated.ts";
import { type Data, DataTuple, neverRendered, UnsafeText, VaultText } from "../../core/data.ts";
import { redact, rememberSecret } from "../../core/redact.ts";
import { literally } from "../../core/regexp.ts";
import { isSecret, MASK, type MarkedText, maskText, type Path, secret } from "../../core/secret.ts";
import { saysSecret } from "../../core/secret-names.ts";
import { mapStrings } from "../../core/yaml/tags.ts";
import type { Diff } from "../module/shell.ts";

/** For a text of which only parts are secret, which parts. */
const partly = new WeakMap<object, MarkedText>();
const LABELLED = /([\w.-]+)(["']?(?:[ \t]*[:=][ \t]*|[ \t]+(?=\S+$)))(\S.*)/;

function mapItems(data: Data, change: (item: Data, key: Data) => Data): Data {
  if (data instanceof Map) return new Map([...data].map(([key, item]) => [key, change(item, key)]));
  if (data instanceof DataTuple) return data.items.map(change);
  return Array.isArray(data) ? data.map(change) : data;
}

const isContainer = (data: Data): boolean => data instanceof Map || Array.isArray(data) || data instanceof DataTuple;

/** A rendered value, fit to be a variable: it is never rendered again, and what is secret in it stays so. */
export function sealed({ value, secretPaths, marked }: Evaluated): Data {
  function seal(data: Data, paths: readonly Path[]): Data {
    if (paths.length === 0) return mapStrings(data, neverRendered);
    if (paths.some((path) => path.length === 0)) return secret(mapStrings(data, neverRendered));
    return mapItems(data, (item, key) =>
      seal(
        item,
        paths.filter(([step]) => String(step) === String(key)).map((path) => path.slice(1)),
      ),
    );
  }
  const data = seal(value, secretPaths);
  if (marked && isSecret(data)) partly.set(data, marked);
  return data;
}

/** The reverse of `sealed`. */
export function unsealed(data: Data): Data {
  if (isSecret(data)) return unsealed(data.reveal());
  return data instanceof UnsafeText ? data.text : mapItems(data, unsealed);
}

/** The items of a list or a map that may be secret as a whole, each then secret by itself. */
export function opened(data: Data): Data {
  const inner = isSecret(data) ? data.reveal() : undefined;
  return inner !== undefined && isContainer(inner) ? mapItems(inner, (item) => secret(item)) : data;
}

/** The secrets that one task has used on one host. However short, they are masked in what that task prints. */
export class TaskSecrets {
  readonly #texts = new Set<string>();

  add(text: string): void {
    rememberSecret(text);
    if (text.trim() !== "") this.#texts.add(text.trim());
    // A command line falls apart at its blanks, and a program may quote one word of it.
    if (!text.trim().includes("\n")) for (const word of text.match(/[^\s"']{4,}/g) ?? []) this.#texts.add(word);
  }

  get isEmpty(): boolean {
    return this.#texts.size === 0;
  }

  addMarked({ text, secrets }: MarkedText): void {
    for (const [start, end] of secrets) this.add(text.slice(start, end));
  }

  /** Notes the secrets in a value, and gives it as `sealed` does. */
  take(evaluated: Evaluated): Data {
    const data = sealed(evaluated);
    if (evaluated.secret) this.note(data);
    return data;
  }

  note(data: Data): void {
    this.#collect(data, false);
  }

  mask(text: string): string {
    const found = [...this.#texts].filter((each) => text.includes(each)).sort((a, b) => b.length - a.length);
    return redact(found.length === 0 ? text : text.replace(new RegExp(found.map(literally).join("|"), "g"), MASK));
  }

  /** A value as it may be printed. */
  masked(data: Data): Data {
    if (isSecret(data) || data instanceof VaultText) {
      const marked = partly.get(data);
      return marked ? this.mask(maskText(marked)) : MASK;
    }
    if (typeof data === "string" || data instanceof UnsafeText)
      return this.mask(typeof data === "string" ? data : data.text);
    if (data instanceof Map) return new Map([...data].map(([key, item]) => [this.masked(key), this.masked(item)]));
    return mapItems(data, (item) => this.masked(item));
  }

  /** A result as a variable. A text that holds one of the task's secrets is secret too. */
  stored(data: Data): Data {
    const texts = [...this.#texts];
    return mapStrings(data, (text) =>
      texts.some((each) => text.includes(each)) ? secret(neverRendered(text)) : neverRendered(text),
    );
  }

  /**
   * The old text may hold the secret's old value, which the run does not know. So beside a secret no line that goes
   * is shown, and nor is any value after a key such as `password`.
   */
  maskedDiff({ subject, before, after }: Diff): Diff {
    const hideValue = (line: string): string =>
      line.replace(LABELLED, (whole, key: string, between: string, value: string) => {
        return saysSecret(key) && !/^["']?(yes|no|true|false|on|off)\b/i.test(value) ? key + between + MASK : whole;
      });
    const mask = (text: string): string => this.mask(text).split("\n").map(hideValue).join("\n");
    const shown = mask(after);
    const staying = new Set(after.split("\n"));
    const old =
      this.#texts.size === 0
        ? mask(before)
        : this.mask(before)
            .split("\n")
            .map((line) => {
              const isKnown = line === "" || staying.has(line) || (line.includes(MASK) && shown.includes(line));
              return isKnown ? hideValue(line) : "[a line that may hold a secret]";
            })
            .join("\n");
    return {
      subject: this.mask(subject),
      before: old === shown && before !== after ? `${old}[a secret that changes]\n` : old,
      after: shown,
    };
  }

  #collect(data: Data, isInside: boolean): void {
    const marked = isSecret(data) ? partly.get(data) : undefined;
    if (marked) this.addMarked(marked);
    else if (isSecret(data)) this.#collect(data.reveal(), true);
    else if (isContainer(data)) mapItems(data, (item) => this.#collect(item, isInside) ?? null);
    else if (isInside && data !== null && typeof data !== "boolean") this.add(String(unsealed(data)));
  }
}

/** Offsets into a string, the end excluded. */
export type Span = readonly [start: number, end: number];

/**
 * Text that knows which of its parts are secret. It is plain data, so secrecy survives JSON, a saved plan and the
 * trip to the provider. Spans are sorted and do not overlap; an empty one marks a secret that rendered as nothing.
 */
export interface MarkedText {
  readonly text: string;
  readonly secrets: readonly Span[];
}

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}
export type Path = readonly (string | number)[];

/** A JSON document that knows which of its values are secret. A path covers everything beneath it. */
export interface MarkedJson {
  readonly json: JsonObject;
  readonly secrets: readonly Path[];
  /** The keys that only a wholly encrypted file holds. Other keys are names, and are shown. */
  readonly secretKeys?: readonly string[];
}

export const MASK = "[secret]";

export function plainText(text: string): MarkedText {
  // V8 is slow to make a literal that holds another.
  const secrets: Span[] = [];
  return { text, secrets };
}

export const secretText = (text: string): MarkedText => ({ text, secrets: [[0, text.length]] });

export function concatText(parts: readonly (MarkedText | string)[]): MarkedText {
  let text = "";
  const secrets: Span[] = [];
  parts.forEach((part) => {
    if (typeof part !== "string" && part.secrets.length > 0) {
      for (const [start, end] of part.secrets) secrets.push([text.length + start, text.length + end]);
    }
    text += typeof part === "string" ? part : part.text;
  });
  return { text, secrets };
}

/** The text with more of it secret. */
export function withSecrets({ text, secrets }: MarkedText, more: readonly Span[]): MarkedText {
  const merged: [number, number][] = [];
  for (const [start, end] of [...secrets, ...more].sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return { text, secrets: merged };
}

/** The text with each secret part replaced. Pass `standIn` to show that a secret changed, by a keyed digest. */
export function maskText({ text, secrets }: MarkedText, standIn: (secret: string) => string = () => MASK): string {
  let masked = "";
  let done = 0;
  for (const [start, end] of secrets) {
    // A final line break stays, so that the next line is not drawn into this one.
    const hidden = text.slice(start, end);
    masked += text.slice(done, start) + standIn(hidden) + (hidden.endsWith("\n") ? "\n" : "");
    done = end;
  }
  return masked + text.slice(done);
}

// A user's stack may load another copy of this module than the CLI's, so `instanceof` would not do.
const SECRET = Symbol.for("specwave.secret");

/** A value that the user marked as secret. */
export interface Secret<T = string> {
  readonly reveal: () => T;
}

/** Marks a value as secret, so that it and all that is made from it are masked. */
export function secret<T>(value: T): Secret<T> {
  return Object.assign(Object.create({ [SECRET]: true, toString: () => MASK, toJSON: () => MASK }), {
    reveal: () => value,
  });
}

export function isSecret(value: unknown): value is Secret<unknown> {
  return typeof value === "object" && value !== null && SECRET in value;
}

export function sliceText({ text, secrets }: MarkedText, from: number, to: number = text.length): MarkedText {
  const inside = secrets.filter(([start, end]) =>
    start === end ? start >= from && start <= to : start < to && end > from,
  );
  return {
    text: text.slice(from, to),
    secrets: inside.map(([start, end]) => [Math.max(start, from) - from, Math.min(end, to) - from]),
  };
}

/** Rewrites the plain and the secret parts of a text one by one, so that each stays what it was. */
export function mapText(marked: MarkedText, rewrite: (part: string, isSecret: boolean) => string): MarkedText {
  const parts: (MarkedText | string)[] = [];
  let done = 0;
  for (const [start, end] of marked.secrets) {
    parts.push(
      rewrite(marked.text.slice(done, start), false),
      secretText(rewrite(marked.text.slice(start, end), true)),
    );
    done = end;
  }
  return concatText([...parts, rewrite(marked.text.slice(done), false)]);
}

export function trimText(marked: MarkedText): MarkedText {
  const start = marked.text.length - marked.text.trimStart().length;
  return sliceText(marked, start, start + marked.text.trim().length);
}

export function joinText(parts: readonly MarkedText[], separator: string): MarkedText {
  return concatText(parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part])));
}

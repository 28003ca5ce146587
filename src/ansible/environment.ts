// What templates read of the environment, and which of it is secret.
import { rememberSecret } from "../core/redact.ts";
import { type MarkedText, type Span, secretText, withSecrets } from "../core/secret.ts";
import { followsSecretLabel, isMadeFrom, saysSecret } from "../core/secret-names.ts";
import { Sealed } from "../jinja/values/cell.ts";
import { taint } from "../jinja/values/taint.ts";
import type { Value } from "../jinja/values/value.ts";

/** The values that were read under a name that says nothing. A key that receives one may still make it secret. */
const plainValues = new Set<string>();
let plainReads = 0;

export function environmentVariable(name: string): string | undefined {
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (value && saysSecret(name)) {
    taint.raised = true;
    rememberSecret(value);
  } else if (value) {
    plainValues.add(value);
    plainReads++;
  }
  return value;
}

/** Renders the value of a key. The result is secret if the key says so and the environment went into it. */
export function receivedBy(key: string, render: () => Value): Value {
  const readsBefore = plainReads;
  const value = render();
  if (plainValues.size === 0 || !saysSecret(key)) return value;
  const text = value instanceof Sealed && value.isText ? value.openQuietly() : value;
  if (typeof text !== "string" && typeof text !== "bigint") return value;
  // A variable that was rendered earlier brings the value without another read.
  if (plainReads === readsBefore && ![...plainValues].some((each) => isMadeFrom(String(text), each))) return value;
  rememberSecret(String(text));
  return typeof text === "string" ? Sealed.text(secretText(text)) : Sealed.of(text);
}

/** A rendered text, with each value from the environment secret that follows a key such as `password=`. */
export function withLabelledSecrets(content: MarkedText): MarkedText {
  const { text } = content;
  const spans: Span[] = [];
  for (const value of plainValues) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
      if (!followsSecretLabel(text, start)) continue;
      spans.push([start, start + value.length]);
      rememberSecret(value);
    }
  }
  return spans.length === 0 ? content : withSecrets(content, spans);
}

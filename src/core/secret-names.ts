// A value from the environment is secret when the name of its variable, or of the key that receives it, says so.

const SECRET_WORD = /passw(or)?d|passphrase|secret|credential|(token|key)s?$|^pass$/;
/** `TLS_KEY_FILE` and `secretName` tell where a secret is, and are none themselves. */
const POINTER_WORD = /^(file|path|dir|name)$/;

/** Whether a variable's or a key's name says that its value is secret: `PGPASSWORD`, `apiKey`, `db.token`. */
export function saysSecret(name: string): boolean {
  const spaced = name.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  const words = spaced.match(/[a-z]+/g) ?? [];
  return words.some((word) => SECRET_WORD.test(word)) && !POINTER_WORD.test(words.at(-1) ?? "");
}

const LABEL = /([\w.-]+)["']?[ \t]*[:=][ \t]*["']?$/;
const LONGEST_LABEL = 200;

/** Whether the text just before `offset` is a key that says so, such as `password=` or `"token": "`. */
export function followsSecretLabel(text: string, offset: number): boolean {
  return saysSecret(LABEL.exec(text.slice(Math.max(0, offset - LONGEST_LABEL), offset))?.[1] ?? "");
}

/** A value shorter than this is a part of too many texts to be recognised inside one. */
const SHORTEST_PART = 4;

/** Whether `text` is `value`, or holds it as it is or in a common encoding. */
export function isMadeFrom(text: string, value: string): boolean {
  if (value.length < SHORTEST_PART) return text === value;
  const bytes = Buffer.from(value);
  const encoded = [encodeURIComponent(bytes.toString()), bytes.toString("base64"), JSON.stringify(value).slice(1, -1)];
  return [value, value.trim() || value, ...encoded].some((form) => text.includes(form));
}

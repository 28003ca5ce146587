import { str } from "./print.ts";
import { compareText, textLength } from "./text.ts";
import { type BinaryOperator, PyObject, type Value } from "./value.ts";

/** Text that is safe as HTML: `escape` leaves it alone, and whatever is added to it is escaped. */
export class Markup extends PyObject {
  readonly typeName = "Markup";

  constructor(readonly text: string) {
    super();
  }

  override str(): string {
    return this.text;
  }
  override repr(): string {
    return `Markup(${str([this.text]).slice(1, -1)})`;
  }
  override length(): number {
    return textLength(this.text);
  }
  override iterate(): readonly Value[] {
    return [...this.text];
  }
  override contains(item: Value): boolean {
    return this.text.includes(str(item));
  }
  override equals(other: Value): boolean {
    return unmark(other) === this.text;
  }
  override compare(other: Value): number | undefined {
    const text = unmark(other);
    return typeof text === "string" ? compareText(this.text, text) : undefined;
  }
  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator !== "+" || typeof unmark(other) !== "string") return undefined;
    const { text } = escapeHtml(other);
    return new Markup(reflected ? text + this.text : this.text + text);
  }
  override hashKey(): string {
    return this.text;
  }
}

export const unmark = (value: Value): Value => (value instanceof Markup ? value.text : value);

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

export function escapeHtml(value: Value): Markup {
  if (value instanceof Markup) return value;
  return new Markup(str(value).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character));
}

import { checkLimit } from "../limits.ts";
import { runesOf } from "./bytes.ts";
import { formatValue, show } from "./format.ts";
import { integerOf, typeOf, type Value } from "./values.ts";

/** `fmt.Sprint`: a space goes between two operands when neither is a string. */
export function sprint(args: readonly Value[]): string {
  const spaced = (index: number): boolean =>
    index > 0 && [args[index - 1], args[index]].every((arg) => typeof arg !== "string");
  return args.map((arg, index) => (spaced(index) ? " " : "") + show(arg)).join("");
}

/** `fmt.Sprintf`, which reports a mistake in its output rather than failing. */
export const sprintf = (format: string, args: readonly Value[]): string => new Printer(format, args).print();

const WIDEST = 1_000_000;

class Printer {
  private output = "";
  private offset = 0;
  private nextArgument = 0;
  private reordered = false;
  private badIndex = false;

  constructor(
    private readonly format: string,
    private readonly args: readonly Value[],
  ) {}

  print(): string {
    for (;;) {
      this.output += this.take(/[^%]*/y);
      if (!this.take(/%/y)) break;
      this.directive();
      checkLimit("bytes", this.output.length);
    }
    const extra = this.reordered ? [] : this.args.slice(this.nextArgument);
    if (extra.length === 0) return this.output;
    const listed = extra.map((arg) => (arg === null ? "<nil>" : `${typeOf(arg)}=${show(arg)}`));
    return `${this.output}%!(EXTRA ${listed.join(", ")})`;
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    const [text = ""] = pattern.exec(this.format) ?? [];
    this.offset += text.length;
    return text;
  }

  private directive(): void {
    this.badIndex = false;
    let flags = this.take(/[-+# 0]*/y);
    let width = this.size("WIDTH");
    if (width !== undefined && width < 0) [flags, width] = [`${flags}-`, -width];
    const precision = this.take(/\.(?=.)/sy) ? this.size("PREC") : undefined;
    this.index();
    const [letter] = runesOf(this.format.slice(this.offset, this.offset + 4));
    this.offset += letter?.length ?? 0;
    if (letter === undefined) this.output += "%!(NOVERB)";
    else if (letter === "%") this.output += "%";
    else if (this.badIndex) this.output += `%!${letter}(BADINDEX)`;
    else if (this.nextArgument >= this.args.length) this.output += `%!${letter}(MISSING)`;
    else this.output += formatValue(this.args[this.nextArgument++] ?? null, { letter, flags, width, precision });
  }

  /** Reads `[n]`, which picks the next argument. */
  private index(): boolean {
    const text = this.take(/\[([^\]]*\])?/y);
    if (!text) return false;
    const position = /^\[\d+\]$/.test(text) ? Number(text.slice(1, -1)) : 0;
    this.reordered = true;
    if (position >= 1 && position <= this.args.length) this.nextArgument = position - 1;
    else this.badIndex = true;
    return true;
  }

  /** Reads a width or a precision: digits, or `*` for the next argument. */
  private size(what: "WIDTH" | "PREC"): number | undefined {
    const indexed = this.index();
    if (this.take(/\*/y)) {
      const size = Number(integerOf(this.args[this.nextArgument++] ?? null));
      if (Math.abs(size) <= WIDEST && (size >= 0 || what === "WIDTH")) return size;
      this.output += `%!(BAD${what})`;
      return undefined;
    }
    const digits = this.take(/\d*/y);
    if (what === "WIDTH" && indexed && (digits || this.format[this.offset] === ".")) this.badIndex = true;
    if (Number(digits) > WIDEST * 10) this.offset = this.format.length;
    return digits || what === "PREC" ? Number(digits) : undefined;
  }
}

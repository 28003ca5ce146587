import { fail } from "../errors.ts";
import { DAY, floorDivide, pad, SECOND } from "../time/calendar.ts";
import { toRatio } from "./numbers.ts";
import { type BinaryOperator, PyFunction, PyObject, type Value } from "./value.ts";

const MAX_DAYS = 999_999_999n;

/** A number as an exact fraction. */
function ratioOf(value: Value): [bigint, bigint] | undefined {
  if (typeof value === "bigint" || typeof value === "boolean") return [BigInt(value), 1n];
  return typeof value === "number" && Number.isFinite(value) ? toRatio(value) : undefined;
}

const nonZero = (divisor: bigint): bigint => (divisor === 0n ? fail("division by zero") : divisor);

export function divideToEven(dividend: bigint, divisor: bigint): bigint {
  const nearest = floorDivide(2n * dividend + divisor, 2n * nonZero(divisor));
  const isTie = (2n * dividend + divisor) % (2n * divisor) === 0n;
  return isTie && nearest % 2n !== 0n ? nearest - 1n : nearest;
}

export class TimeDelta extends PyObject {
  readonly typeName = "timedelta";
  private readonly parts: Readonly<Record<"days" | "seconds" | "microseconds", bigint>>;

  constructor(readonly microseconds: bigint) {
    super();
    const days = floorDivide(microseconds, DAY);
    if (days > MAX_DAYS || days < -MAX_DAYS) fail("the time span is too long");
    const rest = microseconds - days * DAY;
    this.parts = { days, seconds: rest / SECOND, microseconds: rest % SECOND };
  }

  override str(): string {
    const { days, seconds, microseconds } = this.parts;
    const clock = `${seconds / 3600n}:${pad((seconds / 60n) % 60n)}:${pad(seconds % 60n)}`;
    const time = microseconds ? `${clock}.${pad(microseconds, 6)}` : clock;
    return days ? `${days} day${days === 1n || days === -1n ? "" : "s"}, ${time}` : time;
  }

  override repr(): string {
    const given = Object.entries(this.parts).filter(([, amount]) => amount !== 0n);
    return `datetime.timedelta(${given.map(([name, amount]) => `${name}=${amount}`).join(", ") || "0"})`;
  }

  override attribute(name: string): Value | undefined {
    if (name === "days" || name === "seconds" || name === "microseconds") return this.parts[name];
    return name === "total_seconds" ? new PyFunction(name, () => Number(this.microseconds) / 1e6) : undefined;
  }

  override truthy(): boolean {
    return this.microseconds !== 0n;
  }
  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }
  override compare(other: Value): number | undefined {
    return other instanceof TimeDelta ? Number(this.microseconds - other.microseconds) : undefined;
  }
  override hashKey(): string {
    return `\ud800timedelta${this.microseconds}`;
  }

  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    const own = this.microseconds;
    if (other instanceof TimeDelta) return reflected ? undefined : this.operateOnSpan(operator, other.microseconds);
    const ratio = ratioOf(other);
    if (!ratio) return undefined;
    const [numerator, denominator] = ratio;
    if (operator === "*") return new TimeDelta(divideToEven(own * numerator, denominator));
    if (reflected) return undefined;
    if (operator === "/") return new TimeDelta(divideToEven(own * denominator, numerator));
    if (operator === "//" && typeof other !== "number") return new TimeDelta(floorDivide(own, nonZero(numerator)));
    return undefined;
  }

  private operateOnSpan(operator: BinaryOperator, other: bigint): Value | undefined {
    const own = this.microseconds;
    if (operator === "+") return new TimeDelta(own + other);
    if (operator === "-") return new TimeDelta(own - other);
    if (operator === "/") return Number(own) / Number(nonZero(other));
    if (operator === "//") return floorDivide(own, nonZero(other));
    return operator === "%" ? new TimeDelta(own - other * floorDivide(own, nonZero(other))) : undefined;
  }
}

import { formatOffset, SECOND } from "../time/calendar.ts";
import { TimeDelta } from "./timedelta.ts";
import { PyObject, type Value } from "./value.ts";

/** Python's `datetime.timezone`. */
export class TimeZone extends PyObject {
  readonly typeName = "timezone";

  /** Seconds east of UTC. */
  constructor(readonly offset: number) {
    super();
  }

  override str(): string {
    return `UTC${this.offset ? formatOffset(this.offset, ":") : ""}`;
  }
  override repr(): string {
    if (this.offset === 0) return "datetime.timezone.utc";
    return `datetime.timezone(${new TimeDelta(BigInt(this.offset) * SECOND).repr()})`;
  }
  override equals(other: Value): boolean {
    return other instanceof TimeZone && other.offset === this.offset;
  }
}

/** A person's wish that a unit be left as it is. */
export interface Hold {
  readonly user: string;
  readonly reason: string;
  /** An ISO 8601 time. */
  readonly time: string;
  /** The hosts that are held. It is unset when the whole unit is. */
  readonly hosts?: readonly string[];
  /** A rollback's hold lasts only while the stack gives the unit this digest. */
  readonly digest?: string;
}

export function describeHold({ user, reason, time, hosts }: Hold): string {
  const where = hosts ? ` on ${hosts.join(", ")}` : "";
  return `held${where} by ${user} since ${time.slice(0, "2000-01-01T00:00".length).replace("T", " ")} UTC: ${reason}`;
}

import { SpecwaveError } from "../../core/errors.ts";
import { findUnit } from "../../graph/select.ts";
import { matches, parseSelector } from "../../graph/selector.ts";
import { keyOf, type Unit } from "../../model/unit.ts";

/** Names and a selector, held against several stacks on two sides: each need fit only somewhere. */
export class CheckSelection {
  private readonly seen: Unit[] = [];
  private readonly found = new Set<string>();
  private anySelected = false;

  constructor(
    private readonly names: readonly string[],
    private readonly selector: string | undefined,
  ) {}

  /** `broken` holds the services whose labels are unknown, as they do not load. No selector leaves those out. */
  select(units: readonly Unit[], broken: ReadonlySet<string>): Unit[] {
    this.seen.push(...units);
    const selector = this.selector === undefined ? [] : parseSelector(this.selector);
    const selected = units.filter(
      (unit) =>
        this.isNamed(unit) && (matches(selector, unit.labels) || (unit.kind === "service" && broken.has(unit.id))),
    );
    this.anySelected ||= selected.length > 0;
    return selected;
  }

  /** A typo must not pass for "nothing changed". */
  requireMatches(): void {
    const units = [...new Map(this.seen.map((unit) => [keyOf(unit), unit])).values()];
    for (const name of this.names) if (!this.found.has(name)) findUnit(units, name);
    if (this.selector !== undefined && !this.anySelected) throw new SpecwaveError(`no unit matches "${this.selector}"`);
  }

  private isNamed({ kind, id }: Unit): boolean {
    const spellings = [id, id.split("@")[0]].flatMap((spelling) => [spelling, `${kind}:${spelling}`]);
    const names = this.names.filter((name) => spellings.includes(name));
    for (const name of names) this.found.add(name);
    return this.names.length === 0 || names.length > 0;
  }
}

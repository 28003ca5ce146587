export type UnitKind = "release" | "service" | "task";

/** Unique in a stack: a release and a service may share a name. */
export type UnitKey = `${UnitKind}:${string}`;

export type Labels = Readonly<Record<string, string>>;

/** An edge of the graph. */
export interface Need {
  readonly unit: UnitKey;
  /** Only a `required` need stops a run that leaves it out. */
  readonly type: "required" | "optional" | "labels";
  /** The selector that matched, for `labels`. */
  readonly selector?: string;
}

export interface Unit {
  readonly kind: UnitKind;
  /** A release's identity, or a service's or task's name. */
  readonly id: string;
  readonly labels: Labels;
  readonly needs: readonly Need[];
}

export const keyOf = ({ kind, id }: Pick<Unit, "kind" | "id">): UnitKey => `${kind}:${id}`;

/** A unit as messages name it: `release api@app`. */
export const describeKey = (key: UnitKey): string => key.replace(":", " ");

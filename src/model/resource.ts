import { isPlainObject } from "../core/data.ts";
import type { UnitKey, UnitKind } from "./unit.ts";

// What the components, the provider and the CLI agree on. These names are in people's state: never change one.

/** The Pulumi resource that stands for a unit. */
export const UNIT_TYPES = {
  release: "specwave:unit:Release",
  service: "specwave:unit:Service",
  task: "specwave:unit:Task",
} as const satisfies Record<UnitKind, string>;

export const PLATFORM_TYPE = "specwave:index:Platform";

/** The function through which a program that the CLI runs gets that run's plan. */
export const INPUT_FUNCTION = "specwave:index:getRun";
/** Holds the password for that function, and is set only under the CLI. */
export const INPUT_VARIABLE = "SPECWAVE_RUN_TOKEN";

/** The function through which a program tells the provider all the units that it has. */
export const DECLARE_FUNCTION = "specwave:index:declareUnits";
/** The function through which a program tells the CLI its units' labels and needs, for a selection. */
export const LIST_FUNCTION = "specwave:index:listUnits";
/** The function through which a program reads a live object of a release. */
export const OBJECT_FUNCTION = "specwave:index:getObject";
/** The function through which a program gets the arguments that a unit was deployed with, for `ignoreChanges`. */
export const ARGUMENTS_FUNCTION = "specwave:index:getDeployedArguments";
/** The function through which a program asks which unit has failed in this run, if one has. */
export const FAILURE_FUNCTION = "specwave:index:getFailure";

/** The digest of a new unit that bare `pulumi` records but does not deploy, because a unit that it needs is held. */
export const WAITING = "waiting";

/** Ends the error with which a program keeps Pulumi from deleting anything. */
export const REMOVALS_WITHHELD = "was not deployed, so this run removes nothing";

/** A unit's name in its URN, where `::` is a separator and `*` a wildcard. */
export function resourceName(id: string): string {
  return id.replace(/[%*]|:(?=:)|^:/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

export interface ParsedUrn {
  readonly stack: string;
  readonly project: string;
  readonly type: string;
  readonly name: string;
  /** Set when the resource stands for a unit. */
  readonly unit?: UnitKey;
}

export function parseUrn(urn: string): ParsedUrn {
  const [stack = "", project = "", types = "", ...rest] = urn.slice("urn:pulumi:".length).split("::");
  const type = types.slice(types.lastIndexOf("$") + 1);
  const name = rest.join("::");
  const kind = (Object.keys(UNIT_TYPES) as UnitKind[]).find((each) => UNIT_TYPES[each] === type);
  return { stack, project, type, name, unit: kind && `${kind}:${decodeURIComponent(name)}` };
}

/** How Pulumi marks a secret, on the wire and in an exported state. */
export const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

export const wrapSecret = (value: unknown): object => ({ [SIGNATURE]: SECRET, value });

export const isWrappedSecret = (value: unknown): value is Record<string, unknown> =>
  isPlainObject(value) && value[SIGNATURE] === SECRET;

export function unwrapSecret(value: unknown): unknown {
  if (!isWrappedSecret(value)) return value;
  return unwrapSecret(typeof value.plaintext === "string" ? JSON.parse(value.plaintext) : value.value);
}

/** Set for a run of Pulumi whose output specwave masks before anyone sees it. */
export const MASKING_VARIABLE = "SPECWAVE_MASKS_OUTPUT";

import { SpecwaveError } from "../core/errors.ts";
import { secret as mark, type Secret } from "../core/secret.ts";
import type { ServiceSpec } from "../specs/build/schema.ts";
import type { StackConfig } from "./schema.ts";

/** Holds the stack trace of the call that defined a value, from which errors get their file and line. */
export const CALL_SITE = Symbol.for("specwave.callSite");

function remember<T extends object>(value: T, caller: (value: T) => T): T {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, caller);
  // Anything but an object is left for the schema to refuse.
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.defineProperty({ ...value }, CALL_SITE, { value: trace.stack });
}

/**
 * Everything that one environment runs. Make it the default export of `stacks/<name>.ts`.
 * @example
 * export default defineStack({
 *   releases: { "api@app": { chart: { name: "./charts/api" }, sets: { replicaCount: 3 } } },
 *   services: { inventory: "inventories/production", specs: "specs/*.yml" },
 * });
 */
export function defineStack(config: StackConfig): StackConfig {
  return remember(config, defineStack);
}

/**
 * One binary under systemd on a group of hosts. List it in a stack's `services.specs`. Any string may hold Jinja.
 * @example
 * const uploader = defineService({ name: "uploader", group: "applications", ports: { http: 8080 } });
 */
export function defineService(spec: ServiceSpec): ServiceSpec {
  return remember(spec, defineService);
}

function refuseAsText(): never {
  throw new SpecwaveError("a secret cannot be a part of a text; make the text first, and pass all of it to secret()");
}

/**
 * Marks a value as secret: it is masked in previews and logs, and encrypted in plans and state.
 * @example sets: { "db.url": secret(`postgres://app:${process.env.DB_PASSWORD}@db/main`) }
 */
export function secret<T>(value: T): Secret<T> {
  // Joined into a URL or a JSON document, its mask would be deployed in its place.
  const guards = { [Symbol.toPrimitive]: { value: refuseAsText }, toJSON: { value: refuseAsText } };
  return Object.defineProperties(mark(value), guards);
}

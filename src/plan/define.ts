import { SpecwaveError } from "../core/errors.ts";
import { secret as mark, type Secret } from "../core/secret.ts";
import type { ServiceSpec, StackConfig } from "../model/config.ts";
import type { SpecObject, StackContext, StackFunction, StackObject, StackResult } from "./stack-types.ts";

/** Holds the stack trace of the call that defined a value, from which errors get their file and line. */
export const CALL_SITE = Symbol.for("specwave.callSite");

/** Gives a copy of `value` that knows where it was written. Anything but an object is left for the schema to refuse. */
export function writtenAt<T>(value: T, trace: string | undefined): T {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.defineProperty({ ...value }, CALL_SITE, { value: trace });
}

/** The stack trace from where `caller` was called. */
export function traceFrom(caller: object): string | undefined {
  const trace: { stack?: string } = {};
  const { prepareStackTrace } = Error;
  // Pulumi replaces Node's formatter with one that cannot see the source maps of tsx.
  if (process.sourceMapsEnabled) Reflect.set(Error, "prepareStackTrace", undefined);
  Error.captureStackTrace(trace, caller as () => void);
  const { stack } = trace;
  Error.prepareStackTrace = prepareStackTrace;
  return stack;
}

/**
 * Everything that one environment runs. Make it the default export of `stacks/<name>.ts`.
 * @example
 * export default defineStack({
 *   releases: { "api@app": { chart: { name: "./charts/api" }, sets: { replicaCount: 3 } } },
 *   services: { inventory: "inventories/production", specs: "specs/*.yml" },
 * });
 * @example
 * export default defineStack(({ config, inputs }) => ({
 *   releases: { "api@app": { chart, sets: { "db.host": inputs.dbHost, "image.tag": config.require("tag") } } },
 * }));
 */
export function defineStack<const Given = StackConfig, const Returned = never>(
  stack: StackObject<Given> | ((context: StackContext) => StackResult<Returned>),
): [Returned] extends [never] ? StackConfig : StackFunction {
  const trace = traceFrom(defineStack);
  if (typeof stack !== "function") return writtenAt(stack, trace) as never;
  const written = (context: StackContext): unknown => writtenAt(stack(context), trace);
  return Object.defineProperty(written, CALL_SITE, { value: trace }) as never;
}

/**
 * One binary under systemd on a group of hosts. List it in a stack's `services.specs`. Any string may hold Jinja.
 * @example
 * const web = defineService({ name: "web", group: "applications", ports: { http: 8080 } });
 * defineService({ name: "lb", group: "edge", environments: { UPSTREAM: web.ports.http } });
 */
export function defineService<const Spec extends ServiceSpec = ServiceSpec>(spec: SpecObject<Spec>): Spec {
  return writtenAt(spec, traceFrom(defineService)) as never;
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

// Every use of what Pulumi does not promise. test/e2e/deploy/internals.test.ts runs them on the oldest and the newest
// Pulumi. Nothing here loads the SDK until it is called, since a run with nothing to do needs none of it.
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Grpc from "@grpc/grpc-js";

/**
 * Loads a module of the Pulumi SDK, such as `./proto/provider_pb`, or the SDK's own copy of a package. The SDK's public
 * `provider.main` cannot say which properties differ, so we speak the protocol through its generated stubs.
 */
export function fromSdk<Module>(name: string): Module {
  return createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi/package.json"))(name);
}

export const loadGrpc = (): typeof Grpc => fromSdk("@grpc/grpc-js");

/** What Pulumi passes for a value that is not known until an update. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/**
 * The Automation API's language server, which runs a program in this process. The Automation API itself would start
 * Pulumi five more times for each run, and keep the events in a temporary file.
 */
export function languageServer(program: () => Promise<void>): { service: object; methods: object } {
  const { LanguageServer } = fromSdk<{ LanguageServer: new (run: () => unknown) => object }>("./automation/server");
  const { LanguageRuntimeService } = fromSdk<{ LanguageRuntimeService: object }>("./proto/language_grpc_pb");
  return { service: LanguageRuntimeService, methods: new LanguageServer(program) };
}

/** The hidden flags that make Pulumi ask that server for the program. */
export const clientFlags = (port: number): string[] => [`--client=127.0.0.1:${port}`, "--exec-kind=auto.inline"];

/** Makes Pulumi call this process for these providers, so that a plan's secrets never reach a file. */
export function attachProviders(packages: readonly string[], port: number): Record<string, string> {
  const all = [...packages.map((name) => `${name}:${port}`), process.env.PULUMI_DEBUG_PROVIDERS];
  return { PULUMI_DEBUG_PROVIDERS: all.filter(Boolean).join(",") };
}

/** Without this, `pulumi preview --json` prints one summary at its end, and no events. */
export const STREAMING_PREVIEW = { PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true" };

/** The SDK's gRPC client sends even loopback calls to `https_proxy`, unless this variable names the address. */
export function withoutGrpcProxy(): Record<string, string> {
  const { no_grpc_proxy, no_proxy } = process.env;
  const hosts = new Set(["127.0.0.1", "localhost", ...(no_grpc_proxy || no_proxy || "").split(",")]);
  return { no_grpc_proxy: [...hosts].filter(Boolean).join(",") };
}

/** No resource has this URN, and Pulumi does not mind a wildcard that matches nothing. */
export const NO_TARGET = "urn:pulumi:**::specwave:none:None::*";

/** A refresh of this URN takes the lock and then fails before it writes, which shows who holds the lock. */
export const ABSENT_TARGET = "urn:pulumi:none::none::specwave:none:None::none";

/** Where a `file://` backend keeps a stack. Pulumi cannot unlock or replace a stack whose file is cut short. */
export function stackPaths(
  backend: string,
  project: string,
  stack: string,
): Record<"state" | "history" | "locks", string> {
  const home = join(backend, ".pulumi");
  return {
    state: join(home, "stacks", project, `${stack}.json`),
    history: join(home, "history", project, stack),
    locks: join(home, "locks", "organization", project, stack),
  };
}

/** Pulumi reports these in words alone, with no code to test for. */
export const MESSAGES = {
  noStack: /no stack named/,
  stackExists: /already exists/,
  locked: /stack is currently locked/,
  lockedInCloud: /Another update is currently in progress/i,
  lockHolder: /created by (\S+) \(pid (\d+)\) at (\S+)/g,
  lockWasTaken: /Previewing refresh/,
  damaged: /snapshot integrity (failure|error)|failed to load checkpoint/i,
  wrongPassphrase: /incorrect passphrase/,
  noPassphrase: /passphrase must be set/,
  noAccessToken: /ACCESS_TOKEN must be set/,
  noLanguageHost: /pulumi-language-nodejs/,
  untargetedNeed: /depends on '(urn:.+?)' which (?:was )+not specified in --target/,
  /** Pulumi's closing words, which add nothing to the errors before them. */
  summary: /^(update|preview|destroy|refresh) (failed|cancell?ed)$/,
  /** Warnings about what specwave sees to itself, or about a plugin that is where it should be. */
  noise: /pending operations|^using pulumi-\S+ from \$PATH|resource plugin \S+ is expected to have version/,
  interrupted: /\^C received/,
} as const;

/** In an update, an output stays unknown only when its resource was skipped, or failed with no state. The SDK says so in no other way. */
export const isKnown = (output: object): Promise<boolean> => (output as { isKnown: Promise<boolean> }).isKnown;

/** Waits for an Output, even for one that stays unknown. `apply` would never call back for that, and nor would a preview. */
export async function settle(output: object): Promise<{ value: unknown; isKnown: boolean; isSecret: boolean }> {
  const inner = output as { promise(): Promise<unknown>; isSecret: Promise<boolean> };
  const [value, known, isSecret] = await Promise.all([inner.promise(), isKnown(output), inner.isSecret]);
  return { value, isKnown: known, isSecret };
}

/** An Output that is given this value is unknown. */
export const unknownValue = (sdk: object): never => (sdk as { unknown: never }).unknown;

/** The config keys whose values are secret. `pulumi.Config` would hand those over as plain text. */
export const isConfigSecret = (runtime: object, key: string): boolean =>
  (runtime as { isConfigSecret(key: string): boolean }).isConfigSecret(key);

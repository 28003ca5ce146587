import type { MarkedText } from "../core/secret.ts";
import type { Connection } from "./service.ts";

/**
 * What a stack gives a playbook or a role that runs in its graph. The inventory and the roles are read again when it
 * runs. Each `MarkedText` is data as `ansible/frozen.ts` writes it.
 */
export interface PlaySetting {
  /** From the project root. With none and no `inline`, ansible.cfg names the inventory. */
  readonly inventory: readonly string[];
  readonly inline?: MarkedText;
  /** The keys that the stack gives for its own hosts. */
  readonly keys?: Readonly<Record<string, Pick<Connection, "privateKey" | "hostKeys">>>;
  readonly user?: string;
  readonly become?: boolean;
  readonly release?: "2.16" | "2.20";
  readonly allowLookups?: readonly string[];
  /** The files of the stack's own filters, tests and lookups. */
  readonly plugins?: Readonly<Partial<Record<"filter" | "test" | "lookup", string>>>;
  /** The names of those that the stack gives as functions, which a plan cannot hold. */
  readonly inlinePlugins?: Readonly<Partial<Record<"filter" | "test" | "lookup", readonly string[]>>>;
  /** Beneath the inventory. */
  readonly defaults?: readonly MarkedText[];
  /** Over the inventory, for the hosts that each names. */
  readonly vars?: readonly { readonly hosts: readonly string[]; readonly data: MarkedText }[];
  /** `service` and `ports`. */
  readonly own?: MarkedText;
  readonly extraVars?: MarkedText;
}

/** What a playbook or a role may read, so that an edit to it is a change. */
export interface PlayInputs {
  /** The SHA-256 of each file, by its name. */
  readonly files: Readonly<Record<string, string>>;
  /** As JSON, the SHA-256 of each variable by its host and its name. It is secret if one of them is. */
  readonly variables: MarkedText;
}

type VariableDigests = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** Each host asks for its own. */
const parsed = new WeakMap<MarkedText, VariableDigests>();

export function variableDigests({ variables }: PlayInputs): VariableDigests {
  const digests: VariableDigests = parsed.get(variables) ?? JSON.parse(variables.text);
  parsed.set(variables, digests);
  return digests;
}

/** One keyed digest for each file, and one for each variable on all hosts. They are safe to store and to show. */
export function fingerprintsOf(inputs: PlayInputs, fingerprint: (text: string) => string): Record<string, string> {
  const values = new Map<string, string[]>();
  for (const [name, digest] of Object.values(variableDigests(inputs)).flatMap(Object.entries<string>)) {
    if (!values.has(name)) values.set(name, []);
    values.get(name)?.push(digest);
  }
  // A value that all hosts share stays the same when one joins them.
  const variables = [...values].map(
    ([name, all]) => [`the variable ${name}`, new Set(all).size === 1 ? (all[0] ?? "") : all.join()] as const,
  );
  return Object.fromEntries(
    [...Object.entries(inputs.files), ...variables].map(([name, digest]) => [name, fingerprint(digest).slice(0, 8)]),
  );
}

export interface PlannedPlaybook {
  /** From the project root. */
  readonly file: string;
  readonly tags: readonly string[];
  readonly skipTags: readonly string[];
  readonly limit?: string;
  readonly setting: PlaySetting;
  readonly inputs: PlayInputs;
}

export interface PlannedRoles {
  readonly names: readonly string[];
  readonly inventory: readonly string[];
  /** A plan that an earlier version saved has none of the following. */
  readonly setting?: PlaySetting;
  readonly inputs?: PlayInputs;
  /** The plugins in Python that the roles use. */
  readonly pythonPlugins?: readonly string[];
}

import { type Data, type DataMap, originOf } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import type { Path } from "../../core/secret.ts";
import type { Place } from "../../jinja/runtime/source.ts";
import type { Variables } from "./variables.ts";

export type Container = DataMap | readonly Data[];

/** How the strings beneath an entry are treated. */
export interface Treatment {
  /** They came from an encrypted file, or the user marked them. */
  readonly secret?: boolean;
  /** They are not rendered: 2.16's `vars`. */
  readonly raw?: boolean;
  /** One that needs an undefined variable stays as it was written: 2.16's `hostvars`. */
  readonly forgiving?: boolean;
}

export const PLAIN: Treatment = {};

/** One place in the variables: a key of a map or an index of a list, and the way there. */
export class Entry implements Place {
  constructor(
    readonly variables: Variables,
    readonly container: Container,
    readonly key: Data,
    readonly treatment: Treatment,
    private readonly parent?: Entry,
  ) {}

  get secret(): boolean {
    return this.treatment.secret ?? false;
  }

  /** The variable that it lies in. */
  get rootKey(): Data {
    return this.parent ? this.parent.rootKey : this.key;
  }

  child(container: Container, key: Data): Entry {
    return new Entry(this.variables, container, key, this.treatment, this);
  }

  asSecret(): Entry {
    return new Entry(this.variables, this.container, this.key, { ...this.treatment, secret: true }, this.parent);
  }

  /** The keys inside a secret are secret too, so the path stops at it. */
  path(): Path {
    if (this.parent?.secret) return this.parent.path();
    const step = typeof this.key === "number" ? this.key : String(this.key);
    return [...(this.parent?.path() ?? []), step];
  }

  keyOrigin(): Origin | undefined {
    return originOf(this.container, this.key)?.key ?? this.parent?.keyOrigin();
  }

  origin(): Origin {
    return originOf(this.container, this.key)?.value ?? this.parent?.origin() ?? { file: "<variables>" };
  }
}

export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`)).join("");
}

const templateTexts = new WeakMap<Container, Set<Data>>();

/** Has this entry's string rendered as a template file is, not as a variable: its result is always text. */
export function markTemplateText(container: DataMap, key: string): void {
  templateTexts.set(container, (templateTexts.get(container) ?? new Set<Data>()).add(key));
}

export const isTemplateText = (container: Container, key: Data): boolean =>
  templateTexts.get(container)?.has(key) ?? false;

export const holdsTemplateText = (container: Container): boolean => templateTexts.has(container);

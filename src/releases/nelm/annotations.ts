// Reads nelm's annotations of one object. `check.ts` has refused the values that make no sense.
import { tryParseDuration } from "../../core/fields.ts";
import type { KubeObject } from "../../kube/manifest.ts";

/** The part of a release's policy that says whether these annotations count. */
export interface NelmPolicy {
  readonly werfAnnotations?: false;
}

/** The objects of a release that another waits for. A field that is unset matches any. */
export interface Dependency {
  readonly annotation: string;
  readonly state: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly kind?: string;
  readonly group?: string;
  readonly version?: string;
}

/** An object outside the release. Without `apiVersion`, `kind` is as kubectl takes it. */
export interface ExternalDependency {
  readonly apiVersion?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export const NELM_ANNOTATION = /^werf\.io\/|[.-]dependency\.werf\.io(\/|$)/;

export const hasNelmAnnotations = ({ metadata }: KubeObject): boolean =>
  Object.keys(metadata.annotations ?? {}).some((key) => NELM_ANNOTATION.test(key));

export const listOf = (text = ""): string[] => text.split(",").flatMap((word) => word.trim() || []);

export const propertiesOf = (text: string): string[][] =>
  listOf(text).map((pair) => pair.split("=").map((part) => part.trim().replace(/^(["'])(.*)\1$/, "$2")));

/** `apiVersion:Kind[:namespace]:name`. */
function parseAddress(text: string): Required<Pick<ExternalDependency, "apiVersion">> & ExternalDependency {
  const [apiVersion = "", kind = "", ...rest] = text.split(":");
  return { apiVersion, kind, namespace: rest.length > 1 ? rest[0] : undefined, name: rest.at(-1) ?? "" };
}

export class NelmAnnotations {
  private readonly all: ReadonlyMap<string, string>;

  constructor(object: KubeObject, { werfAnnotations }: NelmPolicy) {
    const entries = werfAnnotations === false ? [] : Object.entries(object.metadata.annotations ?? {});
    this.all = new Map(entries.map(([key, value]) => [key, String(value ?? "")]));
  }

  /** Whether the object was written for nelm, and so for all of its rules. */
  get hasAny(): boolean {
    return [...this.all.keys()].some((key) => NELM_ANNOTATION.test(key));
  }

  /** `name` is without `werf.io/`. */
  text(name: string): string | undefined {
    return this.all.get(`werf.io/${name}`) || undefined;
  }

  list = (name: string): string[] => listOf(this.text(name));
  isOn = (name: string): boolean => /^(1|t|true)$/i.test(this.text(name) ?? "");
  seconds = (name: string): number | undefined => tryParseDuration(this.text(name) ?? "");

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text);
  }

  get isBlocking(): boolean {
    return this.text("track-termination-mode") !== "NonBlocking";
  }

  get mayFail(): boolean {
    return this.text("fail-mode") === "IgnoreAndContinueDeployProcess";
  }

  deletes = (when: string): boolean => this.list("delete-policy").includes(when);

  /** Whether the resource policy forbids the write that an object needs. */
  skipsWrite = (exists: boolean): boolean =>
    this.list("resource-policy").includes(exists ? "skip-update" : "skip-create");

  get dependencies(): Dependency[] {
    return [...this.all].flatMap(([annotation, value]): Dependency[] => {
      if (annotation.startsWith("werf.io/deploy-dependency-"))
        return [{ state: "present", ...Object.fromEntries(propertiesOf(value)), annotation }];
      if (!annotation.endsWith(".dependency.werf.io")) return [];
      const { apiVersion, namespace = "", ...rest } = parseAddress(value);
      const [version, group = ""] = apiVersion.split("/").reverse();
      return [{ annotation, state: "present", group, version, namespace, ...rest }];
    });
  }

  get externalDependencies(): ExternalDependency[] {
    return [...this.all].flatMap(([key, value]): ExternalDependency[] => {
      if (key.endsWith(".external-dependency.werf.io")) return [parseAddress(value)];
      if (!key.endsWith(".external-dependency.werf.io/resource")) return [];
      const [kind = "", name = ""] = value.split("/");
      return [{ kind, name, namespace: this.all.get(key.replace(/resource$/, "namespace")) }];
    });
  }
}

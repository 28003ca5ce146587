import type { Labels, UnitKey } from "../model/unit.ts";

/** An object of a chart. Each kind has fields of its own. */
// biome-ignore lint/suspicious/noExplicitAny: a test reaches deep into them.
export type TestObject = Record<string, any>;

/** What all units have. Every secret in a unit is masked as `[secret]`. */
export interface TestUnit {
  /** Its kind and name, such as `release:api@app`. */
  readonly unit: UnitKey;
  /** Its labels. */
  readonly labels: Labels;
  /** The units that are deployed before it. */
  readonly needs: readonly UnitKey[];
}

/** A release, as `helm template` renders it. */
export interface TestRelease extends TestUnit {
  /** Its name in Helm. */
  readonly name: string;
  /** Its namespace, which is `default` unless its identity names one. */
  readonly namespace: string;
  /** What the stack gives the chart. */
  readonly values: TestObject;
  /** All of its objects, with its hooks. */
  readonly objects: readonly TestObject[];
  /** One of its objects. It throws if there is none, or if `namespace` is needed to tell which. */
  object<T = TestObject>(kind: string, name: string, namespace?: string): T;
}

/** A file that a service puts on a host. */
export interface TestFile {
  /** Its absolute path. */
  readonly path: string;
  /** Its text. */
  readonly content: string;
  /** Four octal digits. */
  readonly mode: string;
  /** Its owner. */
  readonly owner: string;
  /** Its group. */
  readonly group: string;
}

/** What a service puts on one host. */
export interface TestHost {
  /** The host's name in the inventory. */
  readonly name: string;
  /** All of its files. */
  readonly files: readonly TestFile[];
  /** The packages to install, each with the version that it is held at, if any. */
  readonly packages: readonly { readonly name: string; readonly version?: string | undefined }[];
  /** The text of one file. It throws if there is none. */
  file(path: string): string;
}

/** A service, rendered for each of its hosts. */
export interface TestService extends TestUnit {
  /** Its name. */
  readonly name: string;
  /** Its `ports`, as they are on its first host. */
  readonly ports: Readonly<Record<string, number>>;
  /** Its hosts, in the order of the rollout. */
  readonly hosts: readonly TestHost[];
  /** One of its hosts. It throws if there is none. */
  host(name: string): TestHost;
}

/** A task. */
export interface TestTask extends TestUnit {
  /** Its name. */
  readonly name: string;
  /** Its command. */
  readonly run: string | undefined;
  /** The variables that it is given. */
  readonly environment: Readonly<Record<string, string>>;
  /** The host that it runs on, unless it runs here. */
  readonly host: string | undefined;
}

/** A stack with everything rendered. Each lookup throws if there is no such unit. */
export interface TestPlan {
  /** The releases, each after those that it needs. */
  readonly releases: readonly TestRelease[];
  /** The services, each after those that it needs. */
  readonly services: readonly TestService[];
  /** The tasks, each after those that it needs. */
  readonly tasks: readonly TestTask[];
  /** One release, by its identity. */
  release(identity: string): TestRelease;
  /** One service, by name. */
  service(name: string): TestService;
  /** One task, by name. */
  task(name: string): TestTask;
}

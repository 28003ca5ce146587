import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Data, type DataMap, fromPlain, UnsafeText } from "../../../core/data.ts";
import type { ServiceCatalog } from "../../../specs/build/catalog.ts";
import type { Spec } from "../../../specs/build/spec.ts";
import { dumpData } from "./yaml.ts";

/** Something to render: a template file, a template's text, or a value, which comes back as JSON. */
export type Source = { readonly file: string } | { readonly text: string } | { readonly value: Data };

/** One source of one spec, on some hosts. */
export interface Job {
  readonly id: string;
  readonly spec: Spec;
  readonly source: Source;
  /** What an instance adds to the variables. */
  readonly variables?: DataMap;
  readonly hosts: Set<string>;
}

export interface Workshop {
  readonly catalog: ServiceCatalog;
  readonly folder: string;
  /** Before 2.19, reading `service` renders all of it, so a field that mentions `service` never ends. */
  readonly isEager: boolean;
}

export const outputOf = (folder: string, job: Job, host: string): string => join(folder, "out", `${job.id}-${host}`);

let written = 0;

function write({ folder }: Workshop, text: string): string {
  const path = join(folder, "in", String(written++));
  writeFileSync(path, text, { mode: 0o600 });
  return path;
}

/** `service` as the spec's own values see it, and whole, with its texts rendered as templates. */
function serviceVariables(workshop: Workshop, { data }: Spec): [string, Data][] {
  const whole: DataMap = new Map(data);
  for (const key of ["environments", "secrets"]) {
    const text = data.get(key);
    const options = workshop.isEager ? ", convert_data=False" : "";
    if (typeof text === "string" && text !== "")
      whole.set(key, `{{ lookup('template', ${JSON.stringify(write(workshop, text))}${options}) }}`);
  }
  if (!workshop.isEager) return [["service", whole]];
  const isOuter = (key: Data, value: Data): boolean =>
    /^(environments|secrets|files|deploy)$/.test(String(key)) || /\{[{%][^}]*\bservice\b/.test(dumpData(value));
  whole.delete("files");
  return [
    ["service", new Map([...data].filter(([key, value]) => !isOuter(key, value)))],
    ["specwave_service", whole],
  ];
}

function taskOf(workshop: Workshop, job: Job): object {
  const { source } = job;
  const src =
    "file" in source
      ? source.file
      : write(workshop, "text" in source ? source.text : `{{ specwave_${job.id} | to_json }}`);
  return {
    name: job.id,
    "ansible.builtin.template": {
      src: new UnsafeText(src),
      dest: outputOf(workshop.folder, job, "{{ inventory_hostname }}"),
    },
    when: `inventory_hostname in ${JSON.stringify([...job.hosts])}`,
    ignore_errors: true,
    ...(job.variables && { vars: job.variables }),
    // A loop's variable is rendered first, and then hides the play's.
    ...(workshop.isEager &&
      "file" in source && { loop: ["{{ specwave_service }}"], loop_control: { loop_var: "service" } }),
  };
}

function playsOf(workshop: Workshop, spec: Spec, jobs: readonly Job[], stackFile: (vars: DataMap) => string): object[] {
  const { catalog } = workshop;
  const values = jobs.flatMap(({ id, source }): [string, Data][] =>
    "value" in source ? [[`specwave_${id}`, source.value]] : [],
  );
  const specFile = write(workshop, dumpData(new Map([...serviceVariables(workshop, spec), ...values])));
  const hostsByFile = new Map<string, string[]>();
  for (const host of new Set([...catalog.hostsOf(spec), ...jobs.flatMap(({ hosts }) => [...hosts])])) {
    const file = stackFile(catalog.varsOf(host));
    hostsByFile.set(file, [...(hostsByFile.get(file) ?? []), host]);
  }
  const tasks = jobs.map((job) => taskOf(workshop, job));
  return [...hostsByFile].map(([file, hosts]) => ({
    hosts,
    gather_facts: false,
    become: false,
    vars_files: [file, specFile],
    ...(catalog.defaultsFiles.length > 0 && { roles: defaultsRoles(workshop) }),
    tasks,
  }));
}

/** A role for each file of defaults, as only a role puts variables beneath the inventory. */
function defaultsRoles({ catalog, folder }: Workshop): string[] {
  return catalog.defaultsFiles.map(({ data }, index) => {
    const role = join(folder, "roles", `defaults${index}`);
    mkdirSync(join(role, "defaults"), { recursive: true });
    writeFileSync(join(role, "defaults", "main.yml"), dumpData(data), { mode: 0o600 });
    return role;
  });
}

/** A playbook that writes each job's result for each of its hosts. The files that it reads go in the workshop. */
export function playbookOf(workshop: Workshop, jobs: readonly Job[]): string {
  for (const name of ["in", "out"]) mkdirSync(join(workshop.folder, name), { recursive: true });
  const files = new Map<DataMap, string>();
  const stackFile = (vars: DataMap): string => {
    const file = files.get(vars) ?? write(workshop, dumpData(new Map([...vars, ["ports", workshop.catalog.ports]])));
    files.set(vars, file);
    return file;
  };
  const specs = [...new Set(jobs.map(({ spec }) => spec))];
  return dumpData(
    fromPlain(
      specs.flatMap((spec) =>
        playsOf(
          workshop,
          spec,
          jobs.filter((job) => job.spec === spec),
          stackFile,
        ),
      ),
    ),
  );
}

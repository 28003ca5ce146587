import type { Evaluated, Scope } from "../../../ansible/scope.ts";
import { VaultPasswordError } from "../../../ansible/vault/errors.ts";
import { vaultTextsIn } from "../../../ansible/vault/keyring.ts";
import type { Data, DataMap } from "../../../core/data.ts";
import { type Origin, SpecwaveError } from "../../../core/errors.ts";
import { displayPath, readBytes } from "../../../core/files.ts";
import type { MarkedText, Path } from "../../../core/secret.ts";
import { parseJson } from "../../../core/yaml/load.ts";
import type { ServiceCatalog } from "../../../specs/build/catalog.ts";
import type { OpenServices } from "../../../specs/build/open.ts";
import type { Renderer } from "../../../specs/build/reader.ts";
import { fieldAt, locate, type Spec } from "../../../specs/build/spec.ts";
import { withScratch } from "../scratch.ts";
import type { Job, Source } from "./playbook.ts";
import { type Ansible, type Answer, startAnsible } from "./process.ts";
import { markLike } from "./secrecy.ts";
import { dumpData } from "./yaml.ts";

// Services are built as always, by a renderer that only notes what it is asked for. Ansible then renders all of that
// in one run, and the build is repeated with its answers, until nothing new is asked.

/** The fields of a spec that can hold a secret. The others are shown in clear, whatever renders them. */
const MAY_BE_SECRET =
  /^service_resources\.|^service\.(environments|secrets|exec|description|unit)\b|\.(before_restart|check|drain|undrain|run|url|command|path|content)$/;

/** What our own engine gives, if it can. */
function tryOurs<T>(render: () => T): T | undefined {
  try {
    return render();
  } catch (error) {
    if (error instanceof VaultPasswordError) throw error;
    return undefined;
  }
}

class Exchange {
  private readonly answers = new Map<string, Answer>();
  private pending = new Map<string, Job>();
  private count = 0;

  constructor(private readonly catalog: ServiceCatalog) {}

  /** Has Ansible answer what was asked since the last time. False when nothing was. */
  async settle(ansible: Ansible): Promise<boolean> {
    const asked = this.pending;
    this.pending = new Map();
    if (asked.size === 0) return false;
    const answerOf = await ansible([...asked.values()]);
    for (const [key, job] of asked)
      for (const host of job.hosts) this.answers.set(`${host} ${key}`, answerOf(job, host));
    return true;
  }

  rendererOf(spec: Spec, host: string, ours: Scope, variables?: DataMap): Renderer {
    const hasSecrets = this.catalog.keyring.identities.length > 0 || spec.data.has("secrets");
    const text = (source: Source, at: Origin | undefined, render: () => MarkedText): MarkedText =>
      markLike(this.ask(spec, host, source, at, variables), tryOurs(render), hasSecrets);
    const value = (data: Data, at: Origin | undefined, name: string, own: Evaluated | undefined): Evaluated => {
      const json = parseJson(this.ask(spec, host, { value: data }, at, variables));
      const unknown = hasSecrets && (MAY_BE_SECRET.test(name) || json instanceof Map);
      const marked = typeof json === "string" ? markLike(json, own?.marked, own?.secret ?? unknown) : undefined;
      return { value: json, marked, secret: own?.secret ?? unknown, secretPaths: [] };
    };
    return {
      renderText: (source, options) => text({ text: source }, options?.at, () => ours.renderText(source, options)),
      renderFile: (file, options) => {
        readBytes(file, { label: displayPath(this.catalog.root, file), at: options?.at });
        return text({ file }, { file: displayPath(this.catalog.root, file) }, () => ours.renderFile(file, options));
      },
      evaluate: (data, options) =>
        value(
          data,
          options?.at,
          "",
          tryOurs(() => ours.evaluate(data, options)),
        ),
      read(path: Path) {
        const [name, ...rest] = path;
        const data =
          name === "service"
            ? fieldAt(spec.data, rest)
            : `{{ ${name}${rest.map((step) => `[${JSON.stringify(step)}]`).join("")} }}`;
        return data === undefined
          ? undefined
          : value(
              data,
              locate(spec, rest),
              path.join("."),
              tryOurs(() => ours.read(path)),
            );
      },
    };
  }

  private ask(spec: Spec, host: string, source: Source, at: Origin | undefined, variables?: DataMap): string {
    const key = `${spec.name} ${variables && dumpData(variables)} ${"value" in source ? dumpData(source.value) : JSON.stringify(source)}`;
    const answer = this.answers.get(`${host} ${key}`);
    if (answer && "text" in answer) return answer.text;
    if (!answer) {
      const job = this.pending.get(key) ?? { id: `job${this.count++}`, spec, source, variables, hosts: new Set() };
      job.hosts.add(host);
      this.pending.set(key, job);
    }
    throw new SpecwaveError({
      at,
      message: `Ansible cannot render this: ${answer ? this.withoutSecrets(spec, host, answer.failure) : "not asked yet"}`,
    });
  }

  /** Ansible quotes values in its errors. Once a vault has been decrypted, its text is masked wherever it shows. */
  private withoutSecrets(spec: Spec, host: string, message: string): string {
    for (const ciphertext of vaultTextsIn(this.catalog.layersOf(spec, host))) {
      try {
        this.catalog.keyring.decrypt(ciphertext);
      } catch {
        // Then Ansible could not read it either.
      }
    }
    return message;
  }
}

/** Has the `ansible-playbook` on PATH render these services, and gives the function that builds them from that. */
export function renderWithAnsible(services: OpenServices, names: readonly string[]): Promise<OpenServices["build"]> {
  const { catalog } = services;
  const exchange = new Exchange(catalog);
  const build: OpenServices["build"] = (name) => {
    const spec = catalog.specs.find((each) => each.name === name);
    return services.build(name, spec && { rendererOf: (...args) => exchange.rendererOf(spec, ...args) });
  };
  return withScratch(async (scratch) => {
    const ansible = await startAnsible(catalog, scratch);
    do for (const name of names) tryOurs(() => build(name));
    while (await exchange.settle(ansible));
    return build;
  });
}

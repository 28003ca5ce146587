// A release's `presync` and `postsync` hooks. Their words may be templates, which helmfile itself renders for us.
import { relative } from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import { type MarkedText, plainText, secretText } from "../../../core/secret.ts";
import type { SyncHook } from "../../../model/release.ts";
import type { Helmfile } from "./run.ts";
import type { Secrecy } from "./secrecy.ts";
import type { StateHook } from "./state.ts";
import type { Found } from "./values.ts";

/** helmfile runs these two itself, each time that it reads the project. */
const ON_READING = ["prepare", "cleanup"];
export const AROUND_A_CHANGE = ["presync", "postsync"] as const;

export const unsupportedEvents = (hooks: readonly StateHook[] = []): string[] =>
  hooks.flatMap(({ events = [] }) => events).filter((event) => ![...ON_READING, ...AROUND_A_CHANGE].includes(event));

function wordsOf({ command = "", args = [], kubectlApply }: StateHook): string[] {
  if (!kubectlApply) return [command, ...args];
  const { filename, kustomize = "" } = kubectlApply;
  return ["kubectl", "apply", ...(filename === undefined ? ["-k", kustomize] : ["-f", filename])];
}

/** In base64, so that helmfile takes nothing in the result for a reference. */
const TEMPLATE = `words:
{{- range .Values.words }}
  - {{ tpl . $.Values.data | b64enc | quote }}
{{- end }}
`;

export interface HookReading {
  readonly helmfile: Helmfile;
  readonly secrecy: Secrecy;
  readonly root: string;
  readonly environment: string;
}

async function render(
  words: readonly string[],
  event: object,
  { state, release }: Found,
  reading: HookReading,
): Promise<readonly string[]> {
  if (!words.some((word) => word.includes("{{"))) return words;
  const { helmfile, environment } = reading;
  const { name, namespace = "", chart, version = "", labels = {}, kubeContext = "" } = release;
  const Values = state.renderedvalues ?? {};
  const data = {
    Release: {
      Name: name,
      Namespace: namespace,
      Chart: chart,
      Version: version,
      Labels: labels,
      KubeContext: kubeContext,
    },
    Environment: { Name: environment, KubeContext: state.environments?.[environment]?.kubeContext ?? "", Values },
    Namespace: state.namespace ?? "",
    HelmfileCommand: "sync",
    Event: event,
    Values,
  };
  const releases = [{ name: "hook", chart: "none/none", values: [helmfile.write(".yaml.gotmpl", TEMPLATE)] }];
  const environments = { default: { values: [{ words, data }] } };
  const input = `environments: ${JSON.stringify(environments)}\n---\nreleases: ${JSON.stringify(releases)}\n`;
  const output = await helmfile.run(["--file=-", "--environment=default", "build", "--embed-values"], {
    cwd: state.folder,
    input,
  });
  const built = load(output, { schema: CORE_SCHEMA, json: true }) as { releases: [{ values: [{ words: string[] }] }] };
  return built.releases[0].values[0].words.map((word) => Buffer.from(word, "base64").toString());
}

export async function syncHooksFor(found: Found, reading: HookReading): Promise<SyncHook[]> {
  const mark = (word: string): MarkedText => (reading.secrecy.isSecret(word) ? secretText(word) : plainText(word));
  const hooks: SyncHook[] = [];
  for (const hook of found.release.hooks ?? []) {
    for (const event of AROUND_A_CHANGE.filter((each) => hook.events?.includes(each))) {
      const words = wordsOf(hook);
      const commandFor = async (error: string | null): Promise<MarkedText[]> =>
        (await render(words, { Name: event, Error: error }, found, reading)).map(mark);
      const readsError = event === "postsync" && words.some((word) => word.includes(".Event"));
      hooks.push({
        event,
        command: await commandFor(null),
        ...(readsError && { afterFailure: await commandFor(`the release ${found.release.name} failed`) }),
        dir: relative(reading.root, found.state.folder) || ".",
        showLogs: hook.showlogs === true,
      });
    }
  }
  return hooks;
}

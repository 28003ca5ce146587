// helmfile is given these two scripts in place of Helm and Kustomize. They fetch and render nothing, and tell what
// helmfile asked for. So its values, `set`s and patches are read exactly as the real programs would get them.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exec } from "../../../core/exec.ts";

const MARK = "specwave-call";
const PATCHES = "specwave-patches";
export const SUMS_CHARTS = "SPECWAVE_SUMS_CHARTS";
const SUM = "specwave-sum";
const sumOf = (folder: string): string =>
  `(cd "${folder}" && find -L . -type f ! -path '*/.git/*' -exec cksum {} + | LC_ALL=C sort | cksum) 2>/dev/null`;

export const sumOfFolder = async (path: string): Promise<string> =>
  (await exec("/bin/sh", ["-c", sumOf("$0"), path])).stdout.trim();

// A call is one line, since helmfile passes on what `helm template` prints. For a release with patches it first has
// the chart rendered into a folder, then patched by Kustomize, and then renders the result as a chart.
const HELM = `#!/bin/sh
while [ "$1" = --kube-context ] || [ "$1" = --kubeconfig ]; do shift 2; done
case $1 in
  version) echo v4.1.1+g0000000; exit ;;
  secrets) exec helm "$@" ;;
  pull | fetch | template) ;;
  *) exit 0 ;;
esac
previous=
for argument; do
  case $previous in --destination | -d | --untardir)
    mkdir -p "$argument/chart" && printf 'apiVersion: v2\\nname: chart\\nversion: 0.0.0\\n' >"$argument/chart/Chart.yaml"
    exit ;;
  esac
  case $argument in --output-dir=*)
    folder=\${argument#*=}/chart/templates
    mkdir -p "$folder" && printf 'apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: a}\\n' >"$folder/a.yaml"
    echo "wrote $folder/a.yaml"
    exit ;;
  esac
  previous=$argument
done
call=$({
  case $3 in "$TMPDIR"/chartify*) grep -rh ${PATCHES} "$3" ;; esac
  [ -z "$${SUMS_CHARTS}" ] || case $3 in "$TMPDIR"/*) ;; *) echo "${SUM} $( ${sumOf("$3")} )" ;; esac
  for argument; do
    printf '\\0%s\\0' "$argument"
    case $previous in
      --values) base64 <"$argument" || echo ! ;;
      --set-file) base64 <"\${argument#*=}" || echo ! ;;
    esac
    previous=$argument
  done
} | base64 | tr -d '\\n')
echo "${MARK} $call"
`;

const KUSTOMIZE = `#!/bin/sh
[ "$1" = build ] || { echo v5.4.0; exit; }
files=$(cd "$2" && for file in kustomization.yaml *patches/*; do
  [ -f "$file" ] && printf '%s\\0' "$file" && cat "$file" && printf '\\0'
done | base64 | tr -d '\\n')
printf 'apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: a}\\ndata:\\n  ${PATCHES}: "%s"\\n' "$files" >"$4"
`;

/** Gives the flags that have helmfile use them. */
export function writeStandIns(folder: string): string[] {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "helm"), HELM, { mode: 0o700 });
  writeFileSync(join(folder, "kustomize"), KUSTOMIZE, { mode: 0o700 });
  return [`--helm-binary=${join(folder, "helm")}`, `--kustomize-binary=${join(folder, "kustomize")}`];
}

/** What helmfile asked Helm to render for one release. */
export interface HelmCall {
  readonly name: string;
  /** The chart's path or name. */
  readonly chart: string;
  /** Each argument with the one after it, and the file that the latter names. `null` is a file that was not there. */
  readonly flags: readonly { readonly flag: string; readonly value: string; readonly file: Buffer | null }[];
  /** `kustomization.yaml` and the patches that it lists, by path. */
  readonly patchFiles: ReadonlyMap<string, string>;
  /** `sumOfFolder` of the chart at the time of the call, if that was asked for. */
  readonly chartSum?: string;
}

const fieldsOf = (base64: string): string[] => Buffer.from(base64, "base64").toString().split("\0");

function pairsOf(fields: readonly string[]): [string, string][] {
  return fields.flatMap((field, index) =>
    index % 2 === 1 ? [[fields[index - 1] ?? "", field] as [string, string]] : [],
  );
}

export function parseCalls(output: string): HelmCall[] {
  return [...output.matchAll(new RegExp(`^${MARK} (\\S+)$`, "gm"))].map(([, call = ""]) => {
    const [head = "", ...rest] = fieldsOf(call);
    const [, [name = ""] = [], [chart = ""] = [], ...args] = pairsOf(rest);
    const flags = args.slice(1).map(([value, file], index) => ({
      flag: args[index]?.[0] ?? "",
      value,
      file: file.includes("!") ? null : Buffer.from(file, "base64"),
    }));
    const packed = new RegExp(`${PATCHES}: "?([\\w+/=]*)`).exec(head)?.[1] ?? "";
    const chartSum = new RegExp(`${SUM} (.+)`).exec(head)?.[1];
    return { name, chart, flags, chartSum, patchFiles: new Map(pairsOf(fieldsOf(packed))) };
  });
}

export const valuesOf = ({ flags }: HelmCall, wanted: string): HelmCall["flags"] =>
  flags.filter(({ flag }) => flag === wanted);

/** The `--kube-*` flags of a run, each under its variable's name without the prefix, such as `KUBE_CONTEXT`. */
export type KubeSettings = Readonly<Record<string, string | undefined>>;

/** The settings that the `SPECWAVE_*` and `NELMWAVE_*` variables give. The first kind wins. */
export function kubeSettingsIn(environment: NodeJS.ProcessEnv): KubeSettings {
  const entries = Object.entries(environment).filter(
    ([name, value]) => value && /^[A-Z]+_(NO_VERIFY_)?KUBE_/.test(name),
  );
  const under = (prefix: string): (string | undefined)[][] =>
    entries.flatMap(([name, value]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : []));
  return Object.fromEntries([...under("NELMWAVE_"), ...under("SPECWAVE_")].filter(([name]) => name !== "KUBE_LOGINS"));
}

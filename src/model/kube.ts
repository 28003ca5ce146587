/** The `--kube-*` flags of a run, each under its variable's name without the prefix, such as `KUBE_CONTEXT`. No flag sets `OFFLINE`, which says why no cluster may be asked. */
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

/** What a Pulumi program may know of the settings. It holds no credential. */
export interface KubeChoice {
  readonly context?: string;
  /** The other flags that were given, such as `--kube-token`. */
  readonly flags: readonly string[];
}

export function kubeChoiceOf({ KUBE_CONTEXT: context, ...others }: KubeSettings): KubeChoice {
  const given = Object.keys(others).filter((name) => others[name]);
  return { context, flags: given.map((name) => `--${name.replaceAll("_", "-").toLowerCase()}`) };
}

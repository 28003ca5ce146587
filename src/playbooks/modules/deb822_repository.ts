import { defineModule } from "../module/define.ts";
import { asText } from "../module/edit.ts";
import { describeFile } from "../module/file-stat.ts";
import { fetchBytes } from "../module/http.ts";
import * as p from "../module/parameters.ts";

const FIELDS = {
  allow_downgrade_to_insecure: p.maybeFlag,
  allow_insecure: p.maybeFlag,
  allow_weak: p.maybeFlag,
  architectures: p.maybeList,
  by_hash: p.maybeFlag,
  check_date: p.maybeFlag,
  check_valid_until: p.maybeFlag,
  components: p.maybeList,
  date_max_future: p.maybeWhole,
  enabled: p.maybeFlag,
  inrelease_path: p.maybeText,
  languages: p.maybeList,
  name: p.text,
  pdiffs: p.maybeFlag,
  signed_by: p.maybeText,
  suites: p.maybeList,
  targets: p.maybeList,
  trusted: p.maybeFlag,
  types: p.fallback(p.list, ["deb"]),
  uris: p.maybeList,
};

const SPELT: Readonly<Record<string, string>> = { name: "X-Repolib-Name", uris: "URIs" };
const titled = (name: string): string =>
  SPELT[name] ?? name.replace(/(^|_)(.)/g, (_, gap, letter) => (gap && "-") + letter.toUpperCase());

export default defineModule({
  args: p.object({ ...FIELDS, state: p.presence, mode: p.mode, install_python_debian: p.maybeFlag }),
  async run({ args, host }) {
    const slug = args.name
      .toLowerCase()
      .replace(/[_\s]+/g, "-")
      .replace(/[^a-z\d-]+/g, "");
    const dest = `/etc/apt/sources.list.d/${slug}.sources`;
    const keyAt = (extension: string): string => `/etc/apt/keyrings/${slug}.${extension}`;
    if (args.state === "absent") {
      for (const path of [dest, keyAt("asc"), keyAt("gpg")]) await host.remove(path);
      return { dest, repo: null };
    }
    let signer = args.signed_by;
    let keyFile: string | null = null;
    if (signer && /^\w+:\/\//.test(signer)) {
      const key = await fetchBytes(host, { url: signer });
      keyFile = keyAt(key.includes("-----BEGIN PGP") ? "asc" : "gpg");
      await host.write(keyFile, key, { mode: 0o644, parents: true });
      signer = keyFile;
    } else if (signer?.includes("\n"))
      signer = `\n${signer
        .trim()
        .split("\n")
        .map((line) => `    ${line.trim() || "."}`)
        .join("\n")}`;
    const fields = Object.keys(FIELDS).map(
      (name) => [name, name === "signed_by" ? signer : args[name as keyof typeof FIELDS]] as const,
    );
    const lines = fields.flatMap(([name, value]) => {
      const text = typeof value === "boolean" ? (value ? "yes" : "no") : [value].flat().join(" ");
      return value === undefined ? [] : `${titled(name)}:${text.startsWith("\n") ? "" : " "}${text}`;
    });
    const repo = asText(lines);
    const { stat } = await host.write(dest, repo, { mode: args.mode ?? 0o644, parents: true });
    return { dest, repo, key_filename: keyFile, ...describeFile(stat) };
  },
});

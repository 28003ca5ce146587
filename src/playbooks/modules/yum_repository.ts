import { needed } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

const each = <Schema>(names: string, schema: Schema): Record<string, Schema> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, schema]));

const OPTIONS = {
  ...each("baseurl gpgkey exclude includepkgs", p.maybeList),
  ...each(
    "async countme enabled enablegroups gpgcheck keepalive module_hotfixes protect repo_gpgcheck s3_enabled skip_if_unavailable ssl_check_cert_permissions sslverify",
    p.maybeFlag,
  ),
  ...each(
    `bandwidth cost failovermethod gpgcakey http_caching include ip_resolve metadata_expire metalink mirrorlist mirrorlist_expire password
    priority proxy proxy_password proxy_username retries sslcacert sslclientcert sslclientkey throttle timeout username
    deltarpm_metadata_percentage deltarpm_percentage metadata_expire_filter ui_repoid_vars`,
    p.maybeText,
  ),
};

function optionText(name: string, value: unknown): string {
  if (typeof value === "boolean") return value ? "1" : "0";
  return [value]
    .flat()
    .join(name === "baseurl" || name === "gpgkey" ? "\n" : " ")
    .replaceAll("\n", "\n\t");
}

export default defineModule({
  args: p.object({
    name: p.text,
    description: p.maybeText,
    file: p.maybeText,
    reposdir: p.fallback(p.path, "/etc/yum.repos.d"),
    state: p.presence,
    ...OPTIONS,
    ...p.FILE_PARAMETERS,
  }),
  aliases: {
    excludepkgs: "exclude",
    ca_cert: "sslcacert",
    client_cert: "sslclientcert",
    client_key: "sslclientkey",
    validate_certs: "sslverify",
  },
  secrets: ["password", "proxy_password"],
  async run({ args, host }) {
    const { name, state } = args;
    const path = `${args.reposdir}/${args.file ?? name}.repo`;
    const sections = ((await host.read(path)) ?? "").split(/^(?=\[)/m).filter(Boolean);
    const index = sections.findIndex((section) => section.startsWith(`[${name}]`));
    const given = Object.entries(args).filter(([key, value]) => key in OPTIONS && value !== undefined);
    if (state === "present") {
      if (!given.some(([key]) => /^(baseurl|metalink|mirrorlist)$/.test(key)))
        fail("baseurl, metalink or mirrorlist is required");
      const lines = [...given, ["name", needed(args.description, "description")] as const].map(
        ([key, value]) => `${key} = ${optionText(key, value)}\n`,
      );
      sections.splice(index < 0 ? sections.length : index, 1, `[${name}]\n${lines.sort().join("")}\n`);
    } else if (index < 0) return { repo: name, state };
    else sections.splice(index, 1);
    if (sections.some((section) => section.startsWith("[")))
      await host.write(path, sections.map((section) => section.replace(/(?<!\n)$/, "\n")).join(""), {
        ...args,
        follow: true,
      });
    else await host.remove(path);
    return { repo: name, state };
  },
});

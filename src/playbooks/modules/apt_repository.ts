import { RETRY_PARAMETERS, updateLists } from "../module/apt.ts";
import { defineModule, fail } from "../module/define.ts";
import { splitLines } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

const FOLDER = "/etc/apt/sources.list.d";

/** A source with single blanks and no comment. A line that is commented out still has one. */
function sourceIn(line: string): { source: string; isEnabled: boolean } | undefined {
  const [, hash, text = ""] = /^\s*(#?)\s*(deb(?:-src)?\s[^#]*)/.exec(line) ?? [];
  return hash === undefined ? undefined : { source: text.trim().split(/\s+/).join(" "), isEnabled: hash === "" };
}

function nameFrom(source: string): string {
  const address = source.replace(/\[[^\]]*\]/g, "").split(/\s+/)[1] ?? "";
  return address
    .replace(/^\w+:\/\/([^/@]*@)?/, "")
    .split(/[^A-Za-z\d]+/)
    .filter(Boolean)
    .join("_");
}

export default defineModule({
  args: p.object({
    repo: p.text,
    state: p.presence,
    filename: p.maybeText,
    mode: p.mode,
    update_cache: p.on,
    validate_certs: p.on,
    install_python_apt: p.maybeFlag,
    ...RETRY_PARAMETERS,
  }),
  aliases: { "update-cache": "update_cache" },
  lacks: { repo: /^ppa:/ },
  async run(context) {
    const { args, host, check } = context;
    const { repo, state } = args;
    const wanted = sourceIn(repo);
    if (!wanted?.isEnabled || repo.trim().includes("\n")) fail(`Invalid repository string: ${repo}`);
    const listed = (await host.stat(FOLDER))
      ? [...(await host.list(FOLDER, { depth: 1 })).keys()].filter((name) => name.endsWith(".list"))
      : [];
    const name = `${args.filename ?? nameFrom(wanted.source)}.list`;
    const own = name.startsWith("/") ? name : `${FOLDER}/${name}`;
    const before = new Map<string, string | undefined>();
    for (const path of new Set(["/etc/apt/sources.list", ...listed.map((each) => `${FOLDER}/${each}`), own]))
      before.set(path, await host.read(path));
    const isIt = (line: string): boolean => sourceIn(line)?.source === wanted.source;
    const holders = [...before]
      .map(([path, text]) => [path, splitLines(text ?? "")] as const)
      .filter(([, lines]) => lines.some(isIt));
    const after = new Map(
      holders.map(([path, lines]) => [
        path,
        lines
          .map((line) =>
            !isIt(line)
              ? line
              : state === "present"
                ? line.replace(/^\s*#\s*/, "")
                : sourceIn(line)?.isEnabled
                  ? ""
                  : line,
          )
          .join(""),
      ]),
    );
    if (state === "present" && holders.length === 0) {
      after.set(own, `${(before.get(own) ?? "").replace(/(?<=[^\n])$/, "\n")}${wanted.source}\n`);
    }
    const save = (path: string, text: string | undefined): Promise<unknown> =>
      text ? host.write(path, text, { mode: args.mode ?? 0o644, follow: true, parents: true }) : host.remove(path);
    const edited = [...after].filter(([path, text]) => text !== before.get(path));
    for (const [path, text] of edited) await save(path, text);
    if (edited.length > 0 && args.update_cache && !check) {
      // A source that does not work would break every later update.
      await updateLists(context).catch(async (error) => {
        for (const [path] of edited) await save(path, before.get(path));
        throw error;
      });
    }
    return {
      repo,
      state,
      sources_added: edited.filter(([path, text]) => text && !before.get(path)).map(([path]) => path),
      sources_removed: edited.filter(([, text]) => !text).map(([path]) => path),
    };
  },
});

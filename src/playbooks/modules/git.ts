import type { output } from "zod/mini";
import { shellQuote } from "../../core/exec.ts";
import { sh } from "../../hosts/script.ts";
import { needed } from "../module/arguments.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { type CommandResult, linesOf, orFail, refuseLogins } from "../module/shell.ts";
import { gitLogins, loginIn } from "../module/url-logins.ts";

const schema = p.object({
  repo: p.text,
  dest: p.maybePath,
  version: p.fallback(p.text, "HEAD"),
  remote: p.fallback(p.text, "origin"),
  refspec: p.maybeText,
  reference: p.maybeText,
  depth: p.maybeWhole,
  force: p.off,
  clone: p.on,
  update: p.on,
  recursive: p.on,
  single_branch: p.off,
  accept_hostkey: p.off,
  accept_newhostkey: p.off,
  key_file: p.maybePath,
  ssh_opts: p.maybeText,
  executable: p.fallback(p.path, "git"),
  umask: p.mode,
  bare: p.onlyOff,
  track_submodules: p.onlyOff,
  verify_commit: p.onlyOff,
});

/** What `version` names on the remote. A commit's id is not listed there. */
interface Wanted {
  readonly kind: "branch" | "tag" | "commit";
  readonly name: string;
  readonly id: string;
}

class Checkout {
  readonly #env: Record<string, string | undefined>;
  /** Without a password, which would be on a command line and in the checkout's config. */
  readonly #repo: string;

  constructor(private readonly context: ModuleContext<output<typeof schema>>) {
    const { args, task } = context;
    const ssh = [
      args.ssh_opts ?? "",
      args.accept_hostkey
        ? "-o StrictHostKeyChecking=no"
        : args.accept_newhostkey
          ? "-o StrictHostKeyChecking=accept-new"
          : "",
      args.key_file ? `-i ${shellQuote(args.key_file)} -o IdentitiesOnly=yes` : "",
    ].filter(Boolean);
    const login = loginIn(args.repo);
    if (login) task.hide(login.password);
    this.#repo = login?.rest ?? args.repo;
    refuseLogins(["git", this.#repo, args.reference ?? ""]);
    this.#env = {
      GIT_TERMINAL_PROMPT: "0",
      GIT_SSH_COMMAND: ssh.length > 0 ? `ssh ${ssh.join(" ")} -o BatchMode=yes` : undefined,
      ...gitLogins(login ? [login] : []),
    };
  }

  #try(words: readonly string[], cwd?: string): Promise<CommandResult> {
    const { args, host } = this.context;
    const umask = typeof args.umask === "number" ? args.umask.toString(8) : args.umask;
    return host.run(sh`${umask !== undefined && sh`umask ${umask} &&`} exec ${args.executable} ${words}`, {
      cwd,
      env: this.#env,
    });
  }

  async git(...words: string[]): Promise<string> {
    return orFail(await this.#try(words, this.context.args.dest), `git ${words[0]} failed`).stdout.trim();
  }

  async wanted(): Promise<Wanted> {
    const { version } = this.context.args;
    const refs =
      version === "HEAD" ? ["HEAD"] : [`refs/heads/${version}`, `refs/tags/${version}`, `refs/tags/${version}^{}`];
    const { stdout } = orFail(
      await this.#try(["ls-remote", "--symref", "--", this.#repo, ...refs]),
      "git ls-remote failed",
    );
    const ids = new Map(linesOf(stdout).map((line) => line.split("\t").reverse() as [string, string]));
    const branch = ids.get(refs[0] ?? "");
    if (branch)
      return {
        kind: "branch",
        id: branch,
        name: version === "HEAD" ? (/^ref: refs\/heads\/(\S+)/.exec(stdout)?.[1] ?? version) : version,
      };
    const tag = ids.get(refs[2] ?? "") ?? ids.get(refs[1] ?? "");
    return { kind: tag ? "tag" : "commit", name: version, id: tag ?? version };
  }

  #depth({ kind }: Wanted): string[] {
    const { depth, refspec } = this.context.args;
    return depth && (kind !== "commit" || refspec) ? ["--depth", String(depth)] : [];
  }

  async clone(dest: string, wanted: Wanted): Promise<void> {
    const { remote, reference, single_branch, refspec } = this.context.args;
    const options = [
      ...["--origin", remote, ...this.#depth(wanted)],
      ...(wanted.kind === "commit" ? [] : ["--branch", wanted.name]),
      ...(single_branch ? ["--single-branch"] : []),
      ...(reference ? ["--reference", reference] : []),
    ];
    orFail(await this.#try(["clone", ...options, "--", this.#repo, dest]), "git clone failed");
    if (refspec) await this.git("fetch", ...this.#depth(wanted), "--", remote, refspec);
  }

  /** Says whether the remote's URL had to change. */
  async fetch(wanted: Wanted): Promise<boolean> {
    const { remote, refspec, force } = this.context.args;
    const tidy = (url: string): string => url.replace(/(?<=:\/\/)[^/@]+@|\/$/g, "");
    const hasMoved = tidy(await this.git("remote", "get-url", remote)) !== tidy(this.#repo);
    if (hasMoved) await this.git("remote", "set-url", remote, this.#repo);
    const { kind, name } = wanted;
    const own = {
      branch: `+refs/heads/${name}:refs/remotes/${remote}/${name}`,
      tag: `+refs/tags/${name}:refs/tags/${name}`,
      commit: `+refs/heads/*:refs/remotes/${remote}/*`,
    }[kind];
    const depth = this.#depth(wanted);
    await this.git(
      "fetch",
      ...(depth.length > 0 ? depth : ["--tags"]),
      ...(force ? ["--force"] : []),
      "--",
      remote,
      own,
      ...(refspec ? [refspec] : []),
    );
    return hasMoved;
  }

  async switchTo({ kind, name }: Wanted, dest: string): Promise<void> {
    const { args, host } = this.context;
    await this.git(
      "checkout",
      "--force",
      ...(kind === "branch" ? ["-B", name, `refs/remotes/${args.remote}/${name}`] : [name]),
      "--",
    );
    if (!args.recursive || !(await host.stat(`${dest}/.gitmodules`))) return;
    await this.git("submodule", "sync");
    await this.git("submodule", "update", "--init", "--recursive", ...(args.force ? ["--force"] : []));
  }
}

export default defineModule({
  args: schema,
  aliases: { name: "repo" },
  async run(context): Promise<Result> {
    const { args, host, check } = context;
    if ([args.version, args.remote].some((word) => word.startsWith("-")))
      fail("version and remote cannot start with a dash");
    const checkout = new Checkout(context);
    const isThere = args.dest !== undefined && (await host.stat(`${args.dest}/.git`)) !== undefined;
    const before = isThere ? await checkout.git("rev-parse", "HEAD") : null;
    if (isThere && !args.update) return { before, after: before };
    const isDirty = isThere && (await checkout.git("status", "--porcelain", "--untracked-files=no")) !== "";
    if (isDirty && !args.force)
      fail(`Local modifications exist in the destination: ${args.dest} (force=no).`, { before });
    const wanted = await checkout.wanted();
    if (check || (!isThere && !args.clone))
      return { before, after: wanted.id, changed: isDirty || !before?.startsWith(wanted.id) };
    const dest = needed(args.dest, "dest");
    const hasMoved = isThere ? await checkout.fetch(wanted) : await checkout.clone(dest, wanted);
    await checkout.switchTo(wanted, dest);
    const after = await checkout.git("rev-parse", "HEAD");
    if (before !== after) host.noteDiff(dest, `${before ?? "absent"}\n`, `${after}\n`);
    return {
      before,
      after,
      changed: isDirty || before !== after || hasMoved === true,
      remote_url_changed: hasMoved ?? undefined,
    };
  },
});

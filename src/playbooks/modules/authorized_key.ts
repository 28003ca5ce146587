import { posix } from "node:path";
import { findAccount } from "../module/accounts.ts";
import { defineModule, fail } from "../module/define.ts";
import { asText } from "../module/edit.ts";
import { fetchBytes } from "../module/http.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

interface Key {
  readonly options: string;
  readonly type: string;
  readonly blob: string;
  readonly comment: string;
}

function keyIn(line: string): Key | undefined {
  const [, options = "", type, blob = "", comment = ""] =
    /^\s*(?!#)(?:((?:"(?:\\.|[^"\\])*"|[^\s"])+)\s+)??((?:sk-|webauthn-sk-)?(?:ssh|ecdsa|rsa)-\S+)\s+(\S+)\s*(.*?)\s*$/.exec(
      line,
    ) ?? [];
  return type === undefined ? undefined : { options, type, blob, comment };
}

const lineOf = ({ options, type, blob, comment }: Key): string =>
  `${options && `${options} `}${type} ${blob} ${comment}`;

export default defineModule({
  args: p.object({
    user: p.text,
    key: p.text,
    state: p.presence,
    path: p.maybePath,
    key_options: p.maybeText,
    comment: p.maybeText,
    exclusive: p.off,
    manage_dir: p.on,
    follow: p.off,
    validate_certs: p.on,
  }),
  async run({ args, host, check }) {
    const { user, state } = args;
    const text = /^(https?|file):\/\//.test(args.key)
      ? (await fetchBytes(host, { url: args.key, validate_certs: args.validate_certs })).toString()
      : args.key;
    if (`${args.key_options}${args.comment}`.includes("\n")) fail("key_options and comment cannot hold a line break");
    const wanted = linesOf(text)
      .filter((line) => !/^\s*(#|$)/.test(line))
      .map((line) => {
        const key = keyIn(line) ?? fail(`invalid key specified: ${line}`);
        return { ...key, options: args.key_options ?? key.options, comment: args.comment ?? key.comment };
      });
    const account = await findAccount(host, user);
    if (!account && !(check && args.path))
      fail(`Failed to lookup user ${user}${check ? ": in check mode, give the key file's path" : ""}`);
    const keyfile = args.path ?? `${account?.home}/.ssh/authorized_keys`;
    const before = linesOf((await host.read(keyfile)) ?? "");
    const isNamed = (line: string): boolean => wanted.some(({ blob }) => blob === keyIn(line)?.blob);
    const isAsWanted = (line: string, key: Key): boolean => JSON.stringify(keyIn(line)) === JSON.stringify(key);
    const kept = before.filter((line) =>
      isNamed(line)
        ? state === "present" && wanted.some((key) => isAsWanted(line, key))
        : !(args.exclusive && state === "present"),
    );
    const added = state === "present" ? wanted.filter((key) => !kept.some((line) => isAsWanted(line, key))) : [];
    if (kept.length === before.length && added.length === 0) return { user, state, keyfile };
    const owner = account && { owner: String(account.uid), group: String(account.gid) };
    if (args.manage_dir) await host.makeFolder(posix.dirname(keyfile), { ...owner, mode: 0o700 });
    await host.write(keyfile, asText([...kept, ...new Set(added.map(lineOf))]), {
      ...owner,
      mode: 0o600,
      follow: args.follow,
      parents: true,
    });
    return { user, state, keyfile };
  },
});

import { posix } from "node:path";
import { number, type output } from "zod/mini";
import { sh } from "../../hosts/script.ts";
import { type Account, findAccount, findEntry, flagsFor, overrides } from "../module/accounts.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

const schema = p.object({
  name: p.text,
  state: p.presence,
  uid: p.maybeWhole,
  non_unique: p.off,
  group: p.maybeText,
  groups: p.maybeList,
  append: p.off,
  comment: p.maybeText,
  home: p.maybePath,
  create_home: p.on,
  move_home: p.off,
  skeleton: p.maybeText,
  umask: p.maybeText,
  shell: p.maybePath,
  system: p.off,
  uid_min: p.maybeWhole,
  uid_max: p.maybeWhole,
  password: p.maybeText,
  update_password: p.fallback(p.choice(["always", "on_create"]), "always"),
  password_lock: p.maybeFlag,
  password_expire_min: p.maybeWhole,
  password_expire_max: p.maybeWhole,
  password_expire_warn: p.maybeWhole,
  password_expire_account_disable: p.maybeWhole,
  expires: p.optional(number()),
  force: p.off,
  remove: p.off,
  local: p.onlyOff,
  generate_ssh_key: p.off,
  ssh_key_type: p.fallback(p.text, "rsa"),
  ssh_key_bits: p.maybeWhole,
  ssh_key_file: p.maybeText,
  ssh_key_comment: p.maybeText,
});
type Context = ModuleContext<output<typeof schema>>;

const DAY_SECONDS = 86_400;

/** Gives the group's entry. In check mode an earlier task may be yet to make it. */
async function groupNamed({ host, check }: Context, group: string): Promise<string[]> {
  return (await findEntry(host, "group", group)) ?? (check ? [group] : fail(`Group ${group} does not exist`));
}

async function wantedGroups(context: Context): Promise<string[] | undefined> {
  const given = context.args.groups
    ?.flatMap((each) => each.split(","))
    .map((each) => each.trim())
    .filter(Boolean);
  const names: string[] = [];
  for (const group of given ?? []) names.push((await groupNamed(context, group))[0] ?? group);
  return given && [...new Set(names)];
}

async function create(context: Context): Promise<void> {
  const { args, host } = context;
  const { name, group, home, create_home } = args;
  if (group !== undefined) await groupNamed(context, group);
  const groups = await wantedGroups(context);
  if (home && create_home) await host.makeFolder(posix.dirname(home));
  const flags = flagsFor({
    ...{
      "-u": args.uid,
      "-o": args.uid !== undefined && args.non_unique,
      "-g": group,
      "-G": groups?.join() || undefined,
    },
    "-N": group === undefined && (await findEntry(host, "group", name)) !== undefined,
    ...{ "-c": args.comment, "-d": home, "-s": args.shell, "-r": args.system },
    ...{ "-m": create_home, "-M": !create_home, "-k": create_home && args.skeleton },
  });
  await host.change([
    "useradd",
    ...flags,
    ...overrides({ UMASK: args.umask, UID_MIN: args.uid_min, UID_MAX: args.uid_max }),
    "--",
    name,
  ]);
}

async function modify(context: Context, found: Account): Promise<void> {
  const { args, host, check } = context;
  const { name } = args;
  const unless = <T>(wanted: T | undefined, old: T): T | undefined => (wanted === old ? undefined : wanted);
  const wanted = await wantedGroups(context);
  const rows = wanted ? linesOf(await host.output(["getent", "group"])).map((line) => line.split(":")) : [];
  const current = rows.filter((row) => row[3]?.split(",").includes(name)).map(([group = ""]) => group);
  const regroups =
    wanted &&
    (wanted.some((group) => !current.includes(group)) ||
      (!args.append && current.some((group) => !wanted.includes(group))));
  const [uid, home] = [unless(args.uid, found.uid), unless(args.home, found.home)];
  const flags = flagsFor({
    ...{ "-u": uid, "-o": uid !== undefined && args.non_unique },
    "-g": args.group !== undefined && Number((await groupNamed(context, args.group))[2]) !== found.gid && args.group,
    ...(regroups && { "-a": args.append, "-G": wanted.join() }),
    ...{
      "-c": unless(args.comment, found.comment),
      "-s": unless(args.shell, found.shell),
      "-d": home,
      "-m": home !== undefined && args.move_home,
    },
  });
  if (flags.length > 0) await host.change(["usermod", ...flags, "--", name]);
  const folder = args.home ?? found.home;
  if (!args.create_home || (await host.stat(folder, { follow: true }))) return;
  const defaults = (await host.read("/etc/login.defs")) ?? "";
  const mode =
    /^HOME_MODE\s+(\d+)/m.exec(defaults)?.[1] ??
    (0o777 & ~Number.parseInt(/^UMASK\s+(\d+)/m.exec(defaults)?.[1] ?? "022", 8)).toString(8);
  const skeleton = args.skeleton ?? "/etc/skel";
  const { uid: owner, gid } = (check ? undefined : await findAccount(host, name)) ?? found;
  await host.alter(
    `make the home ${folder}`,
    sh`mkdir -p -- ${folder}
    if [ -d ${skeleton} ]; then cp -R -P --preserve=mode -T -- ${skeleton} ${folder}; fi
    chmod ${mode} -- ${folder}; chown -R -h ${`${owner}:${gid}`} -- ${folder}`,
  );
}

/** A hash goes to chpasswd on its input, and so is on no command line. */
async function setShadow({ args, host }: Context, isNew: boolean): Promise<void> {
  const { name, password, password_lock: locks, expires } = args;
  const ages = [
    args.password_expire_min,
    args.password_expire_max,
    args.password_expire_warn,
    args.password_expire_account_disable,
  ];
  if ([password, locks, expires, ...ages].every((each) => each === undefined)) return;
  const [, old = "", , ...oldAges] = (await findEntry(host, "shadow", name)) ?? [];
  const bare = (hash: string): string => hash.replace(/^!+/, "");
  if (password !== undefined && /[\n:]/.test(password)) fail("a password's hash holds no colon and no line break");
  if (
    password !== undefined &&
    (isNew ? password !== old : args.update_password === "always" && bare(password) !== bare(old))
  ) {
    await host.change(["chpasswd", "-e"], { stdin: `${name}:${locks ? `!${bare(password)}` : password}\n` });
  } else if (locks !== undefined && locks !== old.startsWith("!") && (locks || bare(old) !== ""))
    await host.change(["usermod", locks ? "-L" : "-U", "--", name]);
  const days = [...ages, expires === undefined ? undefined : expires < 0 ? -1 : Math.floor(expires / DAY_SECONDS)];
  const due = ["-m", "-M", "-W", "-I", "-E"].map((flag, index) => [
    flag,
    days[index] === Number(oldAges[index] || -1) ? undefined : days[index],
  ]);
  const flags = flagsFor(Object.fromEntries(due));
  if (flags.length > 0) await host.change(["chage", ...flags, "--", name]);
}

async function generateKey({ args, host }: Context, { home, uid, gid }: Account): Promise<Result> {
  const file = posix.resolve(home, args.ssh_key_file ?? `.ssh/id_${args.ssh_key_type}`);
  const owner = { owner: String(uid), group: String(gid) };
  if (args.force || !(await host.stat(file))) {
    if (!(await host.stat(posix.dirname(file)))) await host.makeFolder(posix.dirname(file), { ...owner, mode: 0o700 });
    const comment = args.ssh_key_comment ?? `ansible-generated on ${(await host.output(["uname", "-n"])).trim()}`;
    await host.change(sh`set -e; rm -f -- ${file} ${`${file}.pub`}
      ssh-keygen -q ${flagsFor({ "-t": args.ssh_key_type, "-b": args.ssh_key_bits || undefined, "-C": comment, "-f": file, "-N": "" })}
      chown -h ${`${uid}:${gid}`} -- ${file} ${`${file}.pub`}`);
  }
  const fingerprint = (await host.run(["ssh-keygen", "-l", "-f", file])).stdout.trim();
  return { ssh_key_file: file, ssh_fingerprint: fingerprint, ssh_public_key: (await host.read(`${file}.pub`))?.trim() };
}

export default defineModule({
  args: schema,
  aliases: { user: "name", createhome: "create_home" },
  secrets: ["password"],
  async run(context) {
    const { args, host, check } = context;
    const { name, state, force, remove } = args;
    const found = await findAccount(host, name);
    if (state === "absent") {
      if (found) await host.change(["userdel", ...flagsFor({ "-f": force, "-r": remove }), "--", name]);
      return { name, state, ...(found && { force, remove }) };
    }
    await (found ? modify(context, found) : create(context));
    if (!found && check) return { name, state };
    await setShadow(context, !found);
    const account =
      (host.changed ? await findAccount(host, name) : found) ?? fail(`the user ${name} is still not there`);
    const { uid, gid: group, comment, home, shell } = account;
    return {
      ...{
        name,
        state,
        uid,
        group,
        comment,
        home,
        shell,
        groups: args.groups?.join(),
        password: args.password && "NOT_LOGGING_PASSWORD",
      },
      ...(found
        ? { append: args.append, move_home: args.move_home }
        : { system: args.system, create_home: args.create_home }),
      ...(args.generate_ssh_key && (await generateKey(context, account))),
    };
  },
});

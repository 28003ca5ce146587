// Keeps the secrets among pip's arguments off its command line, and off those of the programs that pip starts.
import { fail, type ModuleContext } from "./define.ts";
import { refuseLogins } from "./shell.ts";
import { gitLogins, loginIn, type UrlLogin } from "./url-logins.ts";

const TAKES_URL = /^(-[ife]|--(index-url|extra-index-url|find-links|editable|proxy))$/;

function netrcOf(logins: readonly UrlLogin[]): string {
  const entries = new Map<string, string>();
  for (const { origin, user, password } of logins) {
    const { hostname } = new URL(origin);
    const entry = `machine ${hostname} login ${user} password ${password || '""'}\n`;
    if (/[\s\\]|^["#]/.test(user) || /[\s\\]|^["#]/.test(password) || (entries.get(hostname) ?? entry) !== entry)
      fail(`the login for ${hostname} cannot be kept off pip's command line: put it in a requirements file`);
    entries.set(hostname, entry);
  }
  return [...entries.values()].join("");
}

/** Logins go into a netrc file or git's environment, and other secret URLs into a file of requirements. */
export async function withoutSecrets<T>(
  { host, task }: Pick<ModuleContext<unknown>, "host" | "task">,
  given: readonly string[],
  work: (words: readonly string[], env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const isPrivate = (word: string): boolean =>
    word.includes("://") && (loginIn(word) !== undefined || task.holdsSecret(word));
  if (!given.some(isPrivate)) return work(given, {});
  const env: Record<string, string> = {};
  const [words, lines, logins]: [string[], string[], UrlLogin[]] = [[], [], []];
  for (const word of given.flatMap((each) => /^(--[\w-]+)=(.*:\/\/.*)$/s.exec(each)?.slice(1) ?? each)) {
    if (!isPrivate(word)) {
      words.push(word);
      continue;
    }
    const flag = TAKES_URL.test(words.at(-1) ?? "") ? words.pop() : undefined;
    const login = loginIn(word);
    if (flag === "--proxy") {
      Object.assign(env, { http_proxy: word, https_proxy: word });
      continue;
    }
    if (login) logins.push(login);
    const url = login?.rest ?? word;
    if (/^(-[rc]|--requirement|--constraint)$/.test(words.at(-1) ?? "")) words.push(url);
    else lines.push(flag ? `${flag} ${url}` : url);
  }
  refuseLogins(["pip", ...words, ...lines]);
  const isForGit = ({ rest }: UrlLogin): boolean => rest.includes("git+http");
  const netrc = netrcOf(logins.filter((login) => !isForGit(login)));
  return host.inTemporaryFolder(async (folder) => {
    if (netrc) {
      const own = await host.expand("$NETRC");
      const others = await host.read(own === "$NETRC" ? await host.expand("~/.netrc") : own);
      env.NETRC = `${folder}/netrc`;
      await host.upload(env.NETRC, Buffer.from(`${others ?? ""}\n${netrc}`));
    }
    await host.upload(`${folder}/requirements.txt`, Buffer.from(lines.join("\n")));
    return work([...words, "-r", `${folder}/requirements.txt`], { ...env, ...gitLogins(logins.filter(isForGit)) });
  });
}

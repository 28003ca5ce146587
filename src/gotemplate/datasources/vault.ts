import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { messageOf } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { rememberSecret } from "../../core/redact.ts";
import { type TemplateEnvironment, tryGetenv } from "../environment.ts";
import type { Address } from "./address.ts";
import { type Content, listing, MissingError } from "./content.ts";
import type { Memo } from "./read.ts";
import { describeStatus, type Reply, send } from "./request.ts";

const REPLICA_TRIES = 5;

const fields = z.record(z.string(), z.unknown());
const answerSchema = z.object({
  data: z.nullish(fields),
  lease_id: z.nullish(z.string()),
  auth: z.nullish(z.object({ client_token: z.string() })),
  errors: z.nullish(z.array(z.string())),
});
type Answer = z.output<typeof answerSchema>;
const versionedMount = z.object({ path: z.string(), options: z.object({ version: z.literal("2") }) });

interface Server {
  readonly url: string;
  readonly host: TemplateEnvironment;
  readonly token?: string;
}

/** The tokens that our own logins have made. */
const logins: Server[] = [];
/** The tokens that dynamic secrets were leased to. Revoking one would revoke the secrets that are being deployed. */
const leaseHolders = new Set<string | undefined>();

/** `vault:///mount/path` gives a secret's fields as JSON; with a final slash, the names under a path. */
export async function readVault(address: Address, host: TemplateEnvironment, memo: Memo): Promise<Content> {
  const url = serverOf(address, host);
  const server = { url, host, token: await memo.once(`vault login ${url}`, () => logIn({ url, host })) };
  const path = address.path.replace(/^\/+/, "").split("/").map(encodeURIComponent).join("/");
  const mount = await tryFindVersionedMount(server, path);
  if (path.endsWith("/")) {
    const { data } = await call(server, `${mount ? path.replace(mount, `${mount}metadata/`) : path}?list=true`);
    const names = z.array(z.string()).safeParse(data?.keys).data;
    if (!names) throw new Error("the answer holds no list of names; is this a Vault server?");
    return listing(names.map((name) => name.replace(/\/$/, "")));
  }
  const secret = mount
    ? await readVersioned(server, mount, path, address.query)
    : await readPlain(server, path, address.query);
  const text = JSON.stringify(secret ?? {}, (_, value: unknown) => {
    if (typeof value === "string") rememberSecret(value);
    return value;
  });
  return { bytes: Buffer.from(text), mediaType: "application/json", secret: true, hasSecretKeys: true };
}

function serverOf({ scheme, host: server }: Address, host: TemplateEnvironment): string {
  if (server) return `${scheme === "vault+http" ? "http" : "https"}://${server}`;
  const url = tryGetenv(host, "VAULT_ADDR");
  if (!url) throw new Error("no server; set VAULT_ADDR, or write vault://host:port/path");
  return url.replace(/\/$/, "");
}

/** Parameters make it a request for a dynamic secret, such as a certificate. */
async function readPlain(server: Server, path: string, query: URLSearchParams): Promise<unknown> {
  return (await call(server, path, query.size > 0 ? Object.fromEntries(query) : undefined)).data;
}

/** The API has `data/` after the mount. As with `vault kv get`, the URL does not. */
async function readVersioned(server: Server, mount: string, path: string, query: URLSearchParams): Promise<unknown> {
  const name = path.slice(mount.length);
  const version = encodeURIComponent(query.get("version") ?? "0");
  return (await call(server, `${mount}data/${name}?version=${version}`)).data?.data;
}

/** Where the KV version 2 engine that holds `path` is mounted. Any token that may read the path may ask this. */
async function tryFindVersionedMount(server: Server, path: string): Promise<string | undefined> {
  const answer = await call(server, `sys/internal/ui/mounts/${path}`).catch((error: unknown) => {
    throw error instanceof MissingError ? new Error(`${error.message}; is this a Vault server?`) : error;
  });
  return versionedMount.safeParse(answer.data).data?.path;
}

/** gomplate's ways in, in its order. */
async function logIn(server: Server): Promise<string> {
  const get = (name: string): string => tryGetenv(server.host, `VAULT_${name}`) ?? "";
  const methods = [
    { name: "approle", user: "", body: { role_id: get("ROLE_ID"), secret_id: get("SECRET_ID") } },
    { name: "github", user: "", body: { token: get("AUTH_GITHUB_TOKEN") } },
    {
      name: "userpass",
      user: `/${encodeURIComponent(get("AUTH_USERNAME"))}`,
      body: { password: get("AUTH_PASSWORD") },
    },
  ];
  const method = methods.find(({ body }) => Object.values(body).every(Boolean));
  const tokenFile = join(server.host.env.HOME ?? homedir(), ".vault-token");
  let token: string | undefined;
  if (method) {
    const mount = get(`AUTH_${method.name.toUpperCase()}_MOUNT`) || method.name;
    const answer = await call(server, `auth/${mount}/login${method.user}`, method.body).catch((error: Error) => {
      throw new Error(`the ${method.name} login failed: ${error.message}`);
    });
    token = answer.auth?.client_token;
    if (token) revokeAtExit({ ...server, token });
  } else token = get("TOKEN") || (existsSync(tokenFile) ? readFileSync(tokenFile, "utf8").trim() : undefined);
  if (!token) throw new Error("no token; set VAULT_TOKEN, or VAULT_ROLE_ID and VAULT_SECRET_ID, or run `vault login`");
  rememberSecret(token);
  return token;
}

/** A template may read Vault until the run ends. A failure changes nothing that was built, and the token still expires. */
function revokeAtExit(server: Server): void {
  if (logins.push(server) > 1) return;
  process.once("beforeExit", () => {
    for (const each of logins.splice(0).filter(({ token }) => !leaseHolders.has(token))) {
      call(each, "auth/token/revoke-self", {}).catch((error: unknown) => {
        log.warn(`cannot revoke this run's Vault token: ${messageOf(error)}`);
      });
    }
  });
}

/** The status, with Vault's own words for it. */
function describeReply(reply: Reply): string {
  const cause = tryParseAnswer(reply.body)?.errors?.join("; ").replace(/\s+/g, " ").trim();
  return describeStatus(reply) + (cause ? `: ${cause}` : "");
}

async function call({ url, host: { env }, token }: Server, path: string, body?: object): Promise<Answer> {
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(env.VAULT_NAMESPACE && { "x-vault-namespace": env.VAULT_NAMESPACE }),
    "x-vault-request": "true",
  };
  const tls = {
    caFile: env.VAULT_CACERT,
    certFile: env.VAULT_CLIENT_CERT,
    keyFile: env.VAULT_CLIENT_KEY,
    serverName: env.VAULT_TLS_SERVER_NAME,
    skipVerify: /^(1|t|true)$/i.test(env.VAULT_SKIP_VERIFY ?? ""),
  };
  const request = {
    headers,
    tls,
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    redirect: "manual",
    describe: describeReply,
  } as const;
  let reply: Reply;
  for (let attempt = 1; ; attempt++) {
    reply = await send({ ...request, url: `${url}/v1/${path}` }, env);
    // A standby server sends its clients to the active one. As Vault's own client does, follow once, and never off TLS.
    const active = reply.status === 307 ? reply.header("location") : undefined;
    if (active && (active.startsWith("https:") || url.startsWith("http:")))
      reply = await send({ ...request, url: active }, env);
    // A replica that has not yet seen the token did nothing, so even a POST can be sent again.
    if (reply.status !== 412 || attempt === REPLICA_TRIES) break;
    await sleep(250 * attempt);
  }
  const answer: Answer | undefined = reply.status === 204 ? {} : tryParseAnswer(reply.body);
  if (answer?.lease_id || answer?.auth) leaseHolders.add(token);
  if (reply.status < 300 && answer) return answer;
  throw new (reply.status === 404 && answer && !answer.errors?.length ? MissingError : Error)(describeReply(reply));
}

function tryParseAnswer(body: Buffer): Answer | undefined {
  try {
    return answerSchema.parse(JSON.parse(body.toString()));
  } catch {
    // Either error would quote the body.
    return undefined;
  }
}

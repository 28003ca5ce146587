import { AwsV4Signer } from "aws4fetch";
import { type TemplateEnvironment, tryGetenv } from "../environment.ts";
import { encode } from "../go/bytes.ts";
import { escapeUrl } from "../go/url-escape.ts";
import type { Address } from "./address.ts";
import { findAwsCredentials, readProfile } from "./aws-credentials.ts";
import { type Content, listing, MissingError } from "./content.ts";
import type { Memo } from "./read.ts";
import { contentOf, describeStatus, type Reply, send } from "./request.ts";

const isOn = (value: string | null | undefined): boolean => /^(1|t|true)$/i.test(value ?? "");

const escapeKey = (key: string): string => escapeUrl(encode(key), "query");

/** `s3://bucket/key`, or with a final slash the names under a prefix. */
export async function readS3(address: Address, host: TemplateEnvironment, memo: Memo): Promise<Content> {
  const key = address.path.replace(/^\//, "");
  const get = await connect(address, host, memo);
  if (key !== "" && !key.endsWith("/")) return contentOf(await get(key.split("/").map(escapeKey).join("/")));
  const names: string[] = [];
  let token: string | undefined;
  do {
    const page = token ? `&continuation-token=${escapeKey(token)}` : "";
    const xml = (await get(`?list-type=2&delimiter=%2F&prefix=${escapeKey(key)}${page}`)).body.toString();
    names.push(...elementsOf(xml, "Key|Prefix").map((name) => name.slice(key.length).replace(/\/$/, "")));
    [token] = elementsOf(xml, "NextContinuationToken");
  } while (token);
  return listing(names.filter(Boolean));
}

async function connect(
  address: Address,
  host: TemplateEnvironment,
  memo: Memo,
): Promise<(resource: string) => Promise<Reply>> {
  const { query } = address;
  const profile = query.get("profile") ?? undefined;
  const configured = (): string | undefined =>
    readProfile(profile ?? host.env.AWS_PROFILE ?? "default", host.env).get("region");
  const region =
    query.get("region") || tryGetenv(host, "AWS_REGION") || tryGetenv(host, "AWS_DEFAULT_REGION") || configured();
  const bucket = bucketUrl(address, region, host);
  const anonymous = isOn(query.get("anonymous") ?? tryGetenv(host, "AWS_ANON"));
  const credentials = anonymous
    ? undefined
    : await memo.once(`aws ${profile}`, () => findAwsCredentials(profile, host));
  return async (resource) => {
    const url = `${bucket}/${resource}`;
    const signed =
      credentials &&
      (await new AwsV4Signer({ ...credentials, url, service: "s3", region: region ?? "us-east-1" }).sign());
    const headers = Object.fromEntries(signed?.headers ?? []);
    const reply = await send({ url, headers, redirect: "manual", tls: { caFile: host.env.AWS_CA_BUNDLE } }, host.env);
    if (reply.status < 300) return reply;
    const [code] = elementsOf(reply.body.toString(), "Code");
    // A bucket that is not there is a mistake, not an absent source.
    throw new (code === "NoSuchKey" ? MissingError : Error)(describeStatus(reply) + (code ? ` (${code})` : ""));
  };
}

function bucketUrl({ host: bucket, query }: Address, region: string | undefined, host: TemplateEnvironment): string {
  if (!/^[\w.-]+$/.test(bucket)) throw new Error("write it as s3://bucket/key");
  const named = ["AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"].map((name) => tryGetenv(host, name));
  const custom = query.get("endpoint") || named.find(Boolean);
  if (!custom && !region) throw new Error("no region; set AWS_REGION, or add ?region= or ?endpoint= to the URL");
  const endpoint = custom ?? `s3.${region}.amazonaws.com${region?.startsWith("cn-") ? ".cn" : ""}`;
  const scheme = isOn(query.get("disableSSL") ?? query.get("disable_https")) ? "http" : "https";
  const base = (endpoint.includes("://") ? endpoint : `${scheme}://${endpoint}`).replace(/\/$/, "");
  const hasNoSubdomains = /\/\/(localhost|[\d.]+|\[.*\])(:|\/|$)/.test(base) || !/^[a-z\d-]+$/.test(bucket);
  const pathStyle = hasNoSubdomains || isOn(query.get("s3ForcePathStyle") ?? query.get("use_path_style"));
  return pathStyle ? `${base}/${bucket}` : base.replace("//", `//${bucket}.`);
}

const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

function elementsOf(xml: string, names: string): string[] {
  return [...xml.matchAll(new RegExp(`<(?:${names})>([^<]*)<`, "g"))].map(([, text = ""]) =>
    text.replace(/&#?(\w+);/g, (_, name: string) => ENTITIES[name] ?? String.fromCodePoint(Number(`0${name}`))),
  );
}

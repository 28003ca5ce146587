import type { ClientConfig } from "pg";
import { codeOf, messageOf, SpecwaveError } from "../../core/errors.ts";
import { Unreachable } from "../../kube/client.ts";
import { readPrivate } from "../../kube/config.ts";
import type { Scope } from "../../kube/objects.ts";
import { encodeRelease, type ReleaseRecord, type ReleaseStore, recordName } from "./store.ts";

const NO_SUCH_TABLE = "42P01";

/** Connects as Helm's driver does: TLS unless `sslmode=disable`, and the `PG*` variables for what the URL leaves out. */
function clientConfig(url: URL): ClientConfig {
  const option = (name: string): string | undefined =>
    url.searchParams.get(name) ?? process.env[`PG${name.toUpperCase()}`];
  const file = (name: string): Buffer | undefined => {
    const path = option(name);
    return path ? readPrivate(path) : undefined;
  };
  const part = (written: string, name: string): string | undefined =>
    url.searchParams.get(name) ?? (decodeURIComponent(written) || undefined);
  const mode = option("sslmode") ?? "require";
  const ssl = mode !== "disable" && {
    ca: file("sslrootcert"),
    cert: file("sslcert"),
    key: file("sslkey"),
    rejectUnauthorized: mode.startsWith("verify") || option("sslrootcert") !== undefined,
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  const searchPath = url.searchParams.get("search_path");
  return {
    host: part(url.hostname.replace(/^\[|\]$/g, ""), "host"),
    port: Number(part(url.port, "port")) || undefined,
    user: part(url.username, "user"),
    password: part(url.password, "password"),
    database: part(url.pathname.slice(1), "dbname"),
    options: searchPath ? `-c search_path=${searchPath}` : option("options"),
    ssl,
    connectionTimeoutMillis: 30_000,
    query_timeout: 60_000,
  };
}

/** Before Helm's first use there are no tables, and so no rows. */
async function query<Row>(url: URL, sql: string, parameters: readonly unknown[]): Promise<Row[]> {
  const { default: pg } = await import("pg");
  const client = new pg.Client(clientConfig(url));
  // The query in progress fails with the same error.
  client.on("error", () => {});
  try {
    await client.connect();
    return (await client.query(sql, [...parameters])).rows;
  } catch (error) {
    if (codeOf(error) === NO_SUCH_TABLE) return [];
    const message = `cannot use the release database at ${url.host}: ${messageOf(error) || codeOf(error)}`;
    if (message.includes("SSL")) throw new SpecwaveError({ message, hint: "add ?sslmode=disable to go without TLS" });
    if (/password/i.test(message)) throw new SpecwaveError({ message, hint: "put the password in PGPASSWORD" });
    throw error instanceof pg.DatabaseError ? new SpecwaveError(message) : new Unreachable(message);
  } finally {
    await client.end();
  }
}

const RECORDS = `
  SELECT version AS revision, status, body, (
    SELECT COALESCE(json_object_agg(l.key, l.value), '{}') FROM custom_labels_v1 l
    WHERE l.releaseKey = r.key AND l.releaseNamespace = r.namespace
  ) AS labels
  FROM releases_v1 r WHERE name = $1 AND namespace = $2 ORDER BY version`;

const LABEL = `
  WITH dropped AS (
    DELETE FROM custom_labels_v1 WHERE releaseKey = $1 AND releaseNamespace = $2 AND $3::jsonb ? key
  )
  INSERT INTO custom_labels_v1 (releaseKey, releaseNamespace, key, value)
  SELECT $1, $2, key, value FROM jsonb_each_text($3::jsonb) WHERE value IS NOT NULL`;

const REWRITE = "UPDATE releases_v1 SET body = $3, status = $4 WHERE key = $1 AND namespace = $2";
const NEIGHBOURS = "SELECT name FROM releases_v1 WHERE namespace = $1 AND status NOT IN ('superseded', 'uninstalled')";

/** Records kept in the tables of Helm's SQL driver. */
export function postgresStore({ name, namespace }: Scope, address: string): ReleaseStore {
  const url = new URL(address);
  const write = async (sql: string, { revision }: ReleaseRecord, ...values: string[]): Promise<void> => {
    await query(url, sql, [recordName(name, revision), namespace, ...values]);
  };
  return {
    records: () => query(url, RECORDS, [name, namespace]),
    label: (record, changes) => write(LABEL, record, JSON.stringify(changes)),
    rewrite: (record, release) => write(REWRITE, record, encodeRelease(release), release.info.status),
    neighbours: async () => (await query<{ name: string }>(url, NEIGHBOURS, [namespace])).map((row) => row.name),
  };
}

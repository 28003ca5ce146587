import { spawnSync } from "node:child_process";
import { isPlainObject } from "../../core/data.ts";
import { LIMITS } from "../../jinja/limits.ts";

const OPTIONS = ["split_lines", "validate_certs", "headers", "username", "password", "timeout", "force_basic_auth"];

/** Rendering cannot wait for a promise, so another process fetches. The request reaches it on its input. */
const FETCH = `const { url, headers, seconds } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
fetch(url, { headers, signal: AbortSignal.timeout(seconds * 1000) })
  .then(async (reply) => { if (!reply.ok) throw new Error("status " + reply.status); process.stdout.write(await reply.text()); })
  .catch((error) => { console.error(error.cause?.message ?? error.message); process.exitCode = 1; });`;

/** The `url` lookup, which only a playbook has: no other render uses the network. */
export function urlLookup(...terms: unknown[]): string[] {
  const options = terms.find(isPlainObject) ?? {};
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) throw new Error(`specwave lacks its option ${unknown}`);
  const login = options.username
    ? { authorization: `Basic ${Buffer.from(`${options.username}:${options.password ?? ""}`).toString("base64")}` }
    : {};
  const headers = { ...login, ...(options.headers as object) };
  const env = {
    ...process.env,
    NODE_NO_WARNINGS: "1",
    NODE_TLS_REJECT_UNAUTHORIZED: options.validate_certs === false ? "0" : "1",
  };
  return terms
    .filter((term) => term !== options)
    .flatMap((url) => {
      const input = JSON.stringify({ url, headers, seconds: Number(options.timeout ?? 10) });
      const { status, stdout, stderr } = spawnSync(process.execPath, ["-e", FETCH], {
        input,
        env,
        encoding: "utf8",
        maxBuffer: LIMITS.text,
      });
      if (status !== 0) throw new Error(stderr.trim());
      return options.split_lines === false ? stdout : stdout.replace(/\r?\n$/, "").split(/\r?\n/);
    });
}

import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { Data } from "../../core/data.ts";
import { fail, type TaskContext } from "./define.ts";

const TYPES: Readonly<Record<string, string>> = {
  ...{ txt: "text/plain", csv: "text/csv", html: "text/html", xml: "application/xml", json: "application/json" },
  ...{ pdf: "application/pdf", zip: "application/zip", tar: "application/x-tar", tgz: "application/x-tar" },
  ...{ png: "image/png", jpg: "image/jpeg", jpeg: "image/jpeg", gif: "image/gif", svg: "image/svg+xml" },
};

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
const withCrlf = (text: string): Buffer => Buffer.from(text.replace(/\r?\n/g, "\r\n"));

function partOf(name: string, value: Data, task: TaskContext): [headers: string[], content: Buffer] {
  const disposition = `Content-Disposition: form-data; name=${quoted(name)}`;
  if (typeof value === "string") return [["Content-Type: text/plain", disposition], withCrlf(value)];
  if (!(value instanceof Map)) return fail(`the field ${name} of a multipart body must be text or a mapping`);
  const [file, content, type, encoding] = ["filename", "content", "mime_type", "multipart_encoding"].map((key) =>
    value.get(key)?.toString(),
  );
  const headers = [
    `Content-Type: ${type ?? TYPES[posix.extname(file ?? "").slice(1)] ?? "application/octet-stream"}`,
    file ? `${disposition}; filename=${quoted(posix.basename(file))}` : disposition,
  ];
  if (content) return [headers, withCrlf(content)];
  const bytes = task.readFile(task.findFile("files", file || fail(`the field ${name} needs a filename or content`)));
  if (encoding === "7or8bit")
    return [[`Content-Transfer-Encoding: ${bytes.some((byte) => byte > 127) ? 8 : 7}bit`, ...headers], bytes];
  if (encoding !== undefined && encoding !== "base64") fail("multipart_encoding must be base64 or 7or8bit");
  const text = bytes.toString("base64").replace(/.{1,76}/g, "$&\r\n");
  return [["Content-Transfer-Encoding: base64", ...headers], Buffer.from(text)];
}

/** A form as Ansible sends it: the fields by name, and a file in base64 unless it says otherwise. */
export function multipart(fields: Data | undefined, task: TaskContext): { type: string; body: Buffer } {
  if (!(fields instanceof Map)) return fail("a multipart body must be a mapping");
  const boundary = randomUUID();
  const parts = [...fields.keys()].sort().flatMap((name) => {
    const [headers, content] = partOf(String(name), fields.get(name) ?? null, task);
    if (headers.some((header) => /[\r\n]/.test(header))) fail("a header cannot hold a line break");
    return [Buffer.from(`--${boundary}\r\n${headers.join("\r\n")}\r\n\r\n`), content, Buffer.from("\r\n")];
  });
  return {
    type: `multipart/form-data; boundary="${boundary}"`,
    body: Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]),
  };
}

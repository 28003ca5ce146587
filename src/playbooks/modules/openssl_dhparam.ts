import { generatePrime } from "node:crypto";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

const GENERATOR = Buffer.of(2, 1, 2);

function element(tag: number, content: Buffer): Buffer {
  const { length } = content;
  return Buffer.concat([
    Buffer.from(
      length < 128 ? [tag, length] : length < 256 ? [tag, 0x81, length] : [tag, 0x82, length >> 8, length & 255],
    ),
    content,
  ]);
}

/** The prime is found here, so the host needs no openssl. With this remainder, 2 generates the group. */
async function generate(bits: number): Promise<string> {
  const prime = await new Promise<Buffer>((resolve, reject) =>
    generatePrime(bits, { safe: true, add: 24n, rem: 23n }, (error, found) =>
      error ? reject(error) : resolve(Buffer.from(found)),
    ),
  );
  const der = element(
    0x30,
    Buffer.concat([element(2, (prime[0] ?? 0) & 0x80 ? Buffer.concat([Buffer.of(0), prime]) : prime), GENERATOR]),
  );
  return `-----BEGIN DH PARAMETERS-----\n${der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END DH PARAMETERS-----\n`;
}

function bitsOf(pem: string): number | undefined {
  const der = Buffer.from(/BEGIN DH PARAMETERS-----([^-]*)/.exec(pem)?.[1] ?? "", "base64");
  const widthAt = (at: number): number => ((der[at + 1] ?? 0) & 0x80 ? (der[at + 1] ?? 0) & 3 : 0);
  const at = 2 + widthAt(0);
  const [width, start] = [widthAt(at), at + 2 + widthAt(at)];
  if (der[0] !== 0x30 || der[at] !== 2 || der.length <= start) return undefined;
  return BigInt(
    `0x0${der.toString("hex", start, start + (width === 0 ? (der[at + 1] ?? 0) : der.readUIntBE(at + 2, width)))}`,
  ).toString(2).length;
}

export default defineModule({
  args: p.object({
    path: p.path,
    size: p.fallback(p.whole, 4096),
    state: p.presence,
    force: p.off,
    backup: p.off,
    return_content: p.off,
    select_crypto_backend: p.optional(p.choice(["auto", "cryptography", "openssl"])),
    ...p.FILE_PARAMETERS,
  }),
  async run({ args, host, check }) {
    const { path, size } = args;
    const old = await host.read(path);
    if (args.state === "absent") {
      const backup = args.backup && old !== undefined && !check ? await host.backUp(path) : undefined;
      return { changed: old !== undefined && (await host.remove(path)), filename: path, size, backup_file: backup };
    }
    const isFit = old !== undefined && !args.force && bitsOf(old) === size;
    if (!isFit && check) return { changed: true, filename: path, size };
    const text = isFit ? old : await generate(size);
    const { backup } = await host.overwrite(path, text, args);
    return { filename: path, size, backup_file: backup, dhparams: args.return_content ? text : undefined };
  },
});

import { readSync } from "node:fs";
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { codeOf } from "../../core/errors.ts";

/** Asks on the terminal without showing what is typed. With no terminal, takes one line of standard input. */
export async function askHidden(question: string): Promise<string> {
  if (!process.stdin.isTTY) return readLine();
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: silence, terminal: true, historySize: 0 });
  process.stderr.write(question);
  const answer = await new Promise<string>((resolve) => {
    terminal.once("line", resolve).once("close", () => resolve(""));
    terminal.once("SIGINT", () => {
      terminal.close();
      process.kill(process.pid, "SIGINT");
    });
  });
  terminal.close();
  process.stderr.write("\n");
  return answer;
}

/** Reads a byte at a time, so that the rest of the input is left for whoever reads next. */
async function readLine(): Promise<string> {
  const line: number[] = [];
  const byte = Buffer.alloc(1);
  for (;;) {
    try {
      if (readSync(0, byte) === 0 || byte[0] === 0x0a) return Buffer.from(line).toString();
      line.push(byte.readUInt8());
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
}

import { createInterface } from "node:readline";
import { SpecwaveError } from "../core/errors.ts";

/** Asks on the terminal, and throws unless the answer is yes. */
export async function requireConsent(question: string): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new SpecwaveError({ message: "nothing was changed: there is no terminal to ask on", hint: "add --yes" });
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on("close", () => resolve("")).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new SpecwaveError("nothing was changed");
}

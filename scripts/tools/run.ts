import { SpecwaveError } from "../../src/core/errors.ts";
import { type ExecOptions, exec } from "../../src/core/exec.ts";

/** Runs a step of the set-up quietly, and throws the end of its output if it fails. */
export async function runStep(program: string, args: readonly string[], options?: ExecOptions): Promise<string> {
  const { code, stdout, stderr } = await exec(program, args, options);
  if (code === 0) return stdout;
  const notes = `${stdout}${stderr}`.trim().split("\n").slice(-12);
  throw new SpecwaveError({ message: `${program} ${args[0]} failed`, notes });
}

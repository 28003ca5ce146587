// Gives one run of the engine its program.
import { randomUUID } from "node:crypto";
import type { ProgramInput } from "../../components/program-input.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { INPUT_FUNCTION, INPUT_VARIABLE, wrapSecret } from "../../model/resource.ts";
import { clientFlags, languageServer, withoutGrpcProxy } from "../internals.ts";
import { listen } from "../provider/grpc.ts";
import type { ServerHooks } from "../provider/server.ts";
import type { Workspace } from "./workspace.ts";

export interface Program {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly invoke?: ServerHooks["invoke"];
  /** What went wrong in a program that ran in this process. Pulumi would add a stack trace to it. */
  readonly errors?: readonly SpecwaveError[];
  close(): void;
}

const NO_PROGRAM: Program = { args: [], env: {}, close() {} };

/** Runs `Platform` in this process. */
async function inlineProgram(root: string, folder: string, input: ProgramInput): Promise<Program> {
  // The SDK makes its own gRPC clients, which read nothing but the environment.
  Object.assign(process.env, withoutGrpcProxy());
  const { runPlatform } = await import("../../components/plan.ts");
  const { plan, planDir, kube, ...unselected } = input;
  const folders = { root, program: folder, plan: planDir };
  const errors: SpecwaveError[] = [];
  const { service, methods } = languageServer(async () => {
    try {
      if (plan) await runPlatform({ plan, folders, unselected, kube });
    } catch (error) {
      if (error instanceof SpecwaveError) errors.push(error);
      throw error;
    }
  });
  const { port, close } = await listen(service, methods);
  return { args: clientFlags(port), env: {}, errors, close };
}

/** The project's own program, which Pulumi starts. It asks the provider for its input. */
function ownProgram(input: ProgramInput): Program {
  const token = randomUUID();
  return {
    args: [],
    env: { [INPUT_VARIABLE]: token },
    invoke: (name, args) =>
      name === INPUT_FUNCTION && args.token === token ? { run: wrapSecret(JSON.stringify(input)) } : undefined,
    close() {},
  };
}

export async function openProgram(
  { root, inlineFolder }: Workspace,
  input: ProgramInput | undefined,
): Promise<Program> {
  if (!input) return NO_PROGRAM;
  return inlineFolder === undefined ? ownProgram(input) : inlineProgram(root, inlineFolder, input);
}

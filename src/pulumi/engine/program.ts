import { randomUUID } from "node:crypto";
import type { Handover } from "../../components/handover.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { HANDOVER_FUNCTION, HANDOVER_VARIABLE, wrapSecret } from "../../model/resource.ts";
import { fromSdk, listen } from "../provider/grpc.ts";
import type { ServerHooks } from "../provider/server.ts";
import type { Workspace } from "./workspace.ts";

/** The program of one run of the engine. */
export interface Program {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly invoke?: ServerHooks["invoke"];
  /** What went wrong in a program that ran in this process. Pulumi would add a stack trace to it. */
  readonly errors?: readonly SpecwaveError[];
  close(): void;
}

const NO_PROGRAM: Program = { args: [], env: {}, close() {} };

/** Runs `Platform` in this process, through the Automation API's own language server. */
async function inlineProgram(
  root: string,
  folder: string,
  { plan, planDir, ...unselected }: Handover,
): Promise<Program> {
  const { runPlatform } = await import("../../components/platform.ts");
  const { LanguageServer } = fromSdk<{ LanguageServer: new (run: () => unknown) => object }>("./automation/server");
  const { LanguageRuntimeService } = fromSdk<{ LanguageRuntimeService: object }>("./proto/language_grpc_pb");
  const folders = { root, program: folder, plan: planDir };
  const errors: SpecwaveError[] = [];
  const server = new LanguageServer(async () => {
    try {
      if (plan) await runPlatform({ plan, folders, unselected });
    } catch (error) {
      if (error instanceof SpecwaveError) errors.push(error);
      throw error;
    }
  });
  const { port, close } = await listen(LanguageRuntimeService, server);
  return { args: [`--client=127.0.0.1:${port}`, "--exec-kind=auto.inline"], env: {}, errors, close };
}

/** The project's own program, which Pulumi starts. It asks for the run through the provider. */
function ownProgram(handover: Handover): Program {
  const token = randomUUID();
  return {
    args: [],
    env: { [HANDOVER_VARIABLE]: token },
    invoke: (name, args) =>
      name === HANDOVER_FUNCTION && args.token === token ? { run: wrapSecret(JSON.stringify(handover)) } : {},
    close() {},
  };
}

export async function openProgram({ root, inlineFolder }: Workspace, handover: Handover | undefined): Promise<Program> {
  if (!handover) return NO_PROGRAM;
  return inlineFolder === undefined ? ownProgram(handover) : inlineProgram(root, inlineFolder, handover);
}

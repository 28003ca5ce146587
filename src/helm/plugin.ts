// A throwaway Helm plugin that hands its arguments and its input to this process, and prints the answer.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratchPath } from "../core/scratch.ts";
import { type Answerer, withServer } from "./loopback.ts";

export interface Plugin {
  readonly name: string;
  readonly type: "postrenderer/v1" | "cli/v1";
  readonly version: string;
  answer(input: string, args: readonly string[]): Promise<string | Buffer>;
}

function writePlugin(folder: string, { name, type, version }: Plugin, address: string): void {
  const script = join(folder, "relay.cjs");
  const runtimeConfig = { platformCommand: [{ command: process.execPath, args: [script] }] };
  const relay = `const url = "${address}/?" + new URLSearchParams(process.argv.slice(2).map((arg) => ["arg", arg]));
process.stdin.pipe(require("http").request(url, { method: "POST" }, (reply) => reply.pipe(process.stdout)));
`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(script, relay);
  writeFileSync(
    join(folder, "plugin.yaml"),
    JSON.stringify({ apiVersion: "v1", type, name, version, runtime: "subprocess", runtimeConfig }),
  );
}

/** Gives `work` the variables with which Helm finds the plugin. If `answer` throws, that error takes the place of Helm's. */
export async function withPlugin<Result>(
  plugin: Plugin,
  work: (env: Record<string, string | undefined>) => Promise<Result>,
): Promise<Result> {
  let failure: unknown;
  const answer: Answerer = async (url, request, response) => {
    try {
      response.end(await plugin.answer(await text(request), url.searchParams.getAll("arg")));
    } catch (error) {
      failure ??= error;
      throw error;
    }
  };
  const folder = scratchPath("-plugins");
  try {
    return await withServer(answer, (address) => {
      writePlugin(join(folder, plugin.name), plugin, address);
      // A loader that this process was started with may not be found from the plugin's folder.
      return work({ HELM_PLUGINS: folder, NODE_OPTIONS: undefined });
    });
  } catch (error) {
    throw failure ?? error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

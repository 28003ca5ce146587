import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { writeJson } from "../formats/json.ts";
import { readYaml } from "../formats/yaml-read.ts";
import { decode, encode } from "../go/bytes.ts";
import { listOf, type Value } from "../go/values.ts";
import { LimitError } from "../limits.ts";

const SECONDS_ALLOWED = 20;

// jq is a language with loops, so it runs in a thread that can be stopped.
const WORKER = `
  const { parentPort, workerData } = require("node:worker_threads");
  const { raw } = require(workerData);
  parentPort.on("message", async ({ input, query, port }) => port.postMessage(await raw(input, query, ["-cS"])));
`;

let worker: Worker | undefined;

function startWorker(): Worker {
  const workerData = createRequire(import.meta.url).resolve("jq-wasm");
  const started = new Worker(WORKER, { eval: true, workerData, execArgv: [], stderr: true });
  started.unref();
  return started;
}

async function ask(input: string, query: string): Promise<{ stdout: string; stderr: string; exitCode: number }> {
  worker ??= startWorker();
  const asked = worker;
  const { port1, port2 } = new MessageChannel();
  const done = new AbortController();
  const timer = setTimeout(() => done.abort(), SECONDS_ALLOWED * 1000);
  asked.postMessage({ input, query, port: port2 }, [port2]);
  try {
    const crash = once(asked, "exit", { signal: done.signal }).then(() => Promise.reject(new Error("jq stopped")));
    const [reply] = await Promise.race([once(port1, "message"), crash]);
    return reply;
  } catch {
    if (worker === asked) worker = undefined;
    await asked.terminate();
    throw new LimitError(`jq ran out of memory, or took more than ${SECONDS_ALLOWED} seconds`);
  } finally {
    clearTimeout(timer);
    done.abort();
    port1.close();
  }
}

/** One result is given as it is; none or several, as a list. */
export async function runJq(query: string, input: Value): Promise<Value> {
  // The space keeps a query that starts with "-" from being read as an option.
  const { stdout, stderr, exitCode } = await ask(decode(writeJson(input)), ` ${decode(query)}`);
  if (exitCode !== 0) throw new Error(stderr.split("\n")[0]?.replace(/^jq: error( \(at .*?\))?: /, ""));
  const results = listOf(readYaml(encode(`[${stdout.trim().replaceAll("\n", ",")}]`))[0] ?? []);
  return results.length === 1 ? (results[0] ?? null) : results;
}

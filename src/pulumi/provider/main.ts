// The plugin that bare `pulumi` starts. The CLI serves the same provider from its own process instead.
import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import type * as EngineGrpc from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import type * as EngineProto from "@pulumi/pulumi/proto/engine_pb.js";
import { formatProblem } from "../../core/errors.ts";
import { compareViews, diffLines } from "../../core/line-diff.ts";
import { logSettings } from "../../core/log.ts";
import { redact } from "../../core/redact.ts";
import { closeHandlers } from "../../lifecycle/handlers.ts";
import { Lifecycle } from "../../lifecycle/lifecycle.ts";
import { findProgramRoot } from "../../model/program.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { fromSdk, grpc } from "./grpc.ts";
import { Resources } from "./resources.ts";
import { serveProvider } from "./server.ts";

const { EngineClient } = fromSdk<typeof EngineGrpc>("./proto/engine_grpc_pb");
const { LogRequest, LogSeverity } = fromSdk<typeof EngineProto>("./proto/engine_pb");

const engineAddress = process.argv.slice(2).findLast((word) => /^[\w.]+:\d+$/.test(word));
if (engineAddress === undefined) {
  logSettings.write("This is specwave's plugin for Pulumi, which starts it. You may be looking for `specwave`.");
  process.exit(1);
}
const engine = new EngineClient(engineAddress, grpc.credentials.createInsecure());

/** An ephemeral line is progress: Pulumi leaves it out of its summary. */
function tell(unit: UnitKey, message: string, severity: EngineProto.LogSeverity, ephemeral = false): void {
  const request = new LogRequest().setMessage(redact(`${describeKey(unit)}: ${message}`));
  engine.log(request.setSeverity(severity).setEphemeral(ephemeral), () => {});
}

const isSet = (name: string): boolean => /^(1|t|true|yes|on)$/i.test(process.env[name] ?? "");

const interruption = new AbortController();
setMaxListeners(0, interruption.signal);
const root = findProgramRoot(process.cwd());

const lifecycle = new Lifecycle({
  root,
  planDir: process.env.SPECWAVE_PLAN ? resolve(root, process.env.SPECWAVE_PLAN) : undefined,
  signal: interruption.signal,
  options: { adopt: isSet("SPECWAVE_ADOPT"), refresh: false, skipUnreachable: isSet("SPECWAVE_SKIP_UNREACHABLE") },
  note: (unit, message) => tell(unit, message, LogSeverity.WARNING),
  event: (unit, { host, step, outcome, detail }) =>
    tell(unit, [host, step, outcome, detail].filter(Boolean).join(" "), LogSeverity.INFO, true),
});

const resources = new Resources(lifecycle, {
  // To Pulumi an adoption is a creation, so the difference from what is deployed has to be said in words.
  checked({ unit }, prepared) {
    if (!prepared?.found) return;
    const changes = compareViews(prepared.found.view, prepared.view);
    const lines = changes.flatMap((change) => [change.name, ...diffLines(change, 1).flat()]);
    const verdict = changes.length === 0 ? "is adopted as it is" : `changes so:\n${lines.join("\n")}`;
    tell(unit, `it is deployed already, and ${verdict}`, LogSeverity.INFO);
    const refusal = lifecycle.adoptionProblem(prepared);
    if (refusal) tell(unit, formatProblem(refusal), LogSeverity.WARNING);
  },
  compared({ unit }, { reasons, removals }) {
    for (const reason of reasons) tell(unit, reason, LogSeverity.INFO);
    for (const removal of removals) tell(unit, `it is removed from ${removal}`, LogSeverity.WARNING);
  },
});

async function stop(): Promise<void> {
  interruption.abort();
  await closeHandlers();
  process.exit();
}

// Ctrl-C reaches the engine too, which answers with `Cancel` and waits for the steps that are running.
process.on("SIGINT", () => {});
process.on("SIGTERM", stop);
// An engine that was killed leaves its plugins behind.
const parent = process.ppid;
setInterval(() => process.ppid !== parent && stop(), 1000).unref();

serveProvider(resources, { cancel: () => interruption.abort() }).then(({ port }) => process.stdout.write(`${port}\n`));

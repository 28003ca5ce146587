// The plugin that bare `pulumi` starts. The CLI serves the same provider from its own process instead.

import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import type * as EngineGrpc from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import type * as EngineProto from "@pulumi/pulumi/proto/engine_pb.js";
import { formatProblem } from "../../core/errors.ts";
import { diffLines } from "../../core/line-diff.ts";
import { logSettings } from "../../core/log.ts";
import { redact } from "../../core/redact.ts";
import { printableLines } from "../../core/terminal.ts";
import { closeHandlers } from "../../lifecycle/handlers.ts";
import { Lifecycle } from "../../lifecycle/lifecycle.ts";
import { kubeSettingsIn } from "../../model/kube.ts";
import { findProgramRoot } from "../../model/program.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { fromSdk, loadGrpc } from "../internals.ts";
import { type ProviderEvent, Resources } from "./resources.ts";
import { serveProvider } from "./server.ts";

const { EngineClient } = fromSdk<typeof EngineGrpc>("./proto/engine_grpc_pb");
const { LogRequest, LogSeverity } = fromSdk<typeof EngineProto>("./proto/engine_pb");

const engineAddress = process.argv.slice(2).findLast((word) => /^[\w.]+:\d+$/.test(word));
if (engineAddress === undefined) {
  logSettings.write("This is specwave's plugin for Pulumi, which starts it. You may be looking for `specwave`.");
  process.exit(1);
}
const credentials = loadGrpc().credentials.createInsecure();
const engine = new EngineClient(engineAddress, credentials, { "grpc.enable_http_proxy": 0 });

/** An ephemeral line is progress, which Pulumi leaves out of its summary. */
function tell(unit: UnitKey, message: string, severity: EngineProto.LogSeverity, ephemeral = false): void {
  const request = new LogRequest().setMessage(printableLines(redact(`${describeKey(unit)}: ${message}`)));
  engine.log(request.setSeverity(severity).setEphemeral(ephemeral), () => {});
}

const isSet = (name: string): boolean => /^(1|t|true|yes|on)$/i.test(process.env[name] ?? "");

const interruption = new AbortController();
setMaxListeners(0, interruption.signal);
const root = findProgramRoot(process.cwd());

const lifecycle = new Lifecycle({
  root,
  planDir: process.env.SPECWAVE_PLAN ? resolve(root, process.env.SPECWAVE_PLAN) : undefined,
  kube: kubeSettingsIn(process.env),
  signal: interruption.signal,
  options: {
    adopt: isSet("SPECWAVE_ADOPT"),
    prune: isSet("SPECWAVE_PRUNE"),
    refresh: false,
    skipUnreachable: isSet("SPECWAVE_SKIP_UNREACHABLE"),
  },
  note: (unit, message) => tell(unit, message, LogSeverity.WARNING),
  event: (unit, { host, step, outcome, detail }) =>
    tell(unit, [host, step, outcome, detail].filter(Boolean).join(" "), LogSeverity.INFO, true),
});

/** Says in words what Pulumi's own diff cannot show. To Pulumi, for one, an adoption is a creation. */
function onEvent(event: ProviderEvent): void {
  if (event.type !== "change") return;
  const { unit, action, entries, reasons, removals, deletions = [], notes = [] } = event.change;
  for (const name of deletions) tell(unit, `it DELETES ${name}, with its data`, LogSeverity.WARNING);
  for (const removal of removals) tell(unit, `it is removed from ${removal}`, LogSeverity.WARNING);
  const kept = entries.filter((entry) => entry.kept).map(({ name }) => `${name} is kept`);
  for (const remark of [...(action === "adopt" ? [] : reasons), ...kept, ...notes])
    tell(unit, remark, LogSeverity.INFO);
  if (action !== "adopt") return;
  const lines = entries.flatMap((entry) => [entry.name, ...diffLines(entry, 1).flat()]);
  const verdict = entries.length === 0 ? "is adopted as it is" : `changes so:\n${lines.join("\n")}`;
  tell(unit, `it is deployed already, and ${verdict}`, LogSeverity.INFO);
  const refusal = lifecycle.adoptionProblem(event.prepared);
  if (refusal) tell(unit, formatProblem(refusal), LogSeverity.WARNING);
}

const serving = serveProvider(new Resources(lifecycle, { onEvent }), { cancel: () => interruption.abort() });
serving.then(({ port }) => process.stdout.write(`${port}\n`));

async function stop(): Promise<void> {
  interruption.abort();
  await closeHandlers();
  process.exit();
}

// SIGINT is how the engine ends a plugin, and may be a Ctrl-C too. Steps under way get to report how far they came.
process.on("SIGINT", async () => {
  interruption.abort();
  await (await serving).drain();
  await stop();
});
process.on("SIGTERM", stop);
// An engine that was killed leaves its plugins behind.
const parent = process.ppid;
setInterval(() => process.ppid !== parent && stop(), 1000).unref();

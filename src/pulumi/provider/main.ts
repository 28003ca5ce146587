// The plugin that bare `pulumi` starts. The CLI serves the same provider from its own process instead.

import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import type * as EngineGrpc from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import type * as EngineProto from "@pulumi/pulumi/proto/engine_pb.js";
import { formatProblem } from "../../core/errors.ts";
import { logSettings } from "../../core/log.ts";
import { redact } from "../../core/redact.ts";
import { printableLines } from "../../core/terminal.ts";
import { latestOf, olderCommit } from "../../lifecycle/commits.ts";
import { closeHandlers } from "../../lifecycle/handlers.ts";
import { type Declaration, Lifecycle } from "../../lifecycle/lifecycle.ts";
import { kubeSettingsIn } from "../../model/kube.ts";
import { findProgramRoot } from "../../model/program.ts";
import { ARGUMENTS_FUNCTION, DECLARE_FUNCTION } from "../../model/resource.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { fromSdk, loadGrpc } from "../internals.ts";
import { Previewed } from "./previewed.ts";
import type { Properties } from "./record.ts";
import { type ProviderEvent, Resources } from "./resources.ts";
import { deployedArguments, refusalOf } from "./results.ts";
import { serveProvider } from "./server.ts";
import { exportWithSecrets, findHeldBack, readStoredUnits, type StoredSummary } from "./stored.ts";
import { wordsFor } from "./words.ts";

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
  allowOlder: isSet("SPECWAVE_ALLOW_OLDER"),
  options: {
    adopt: isSet("SPECWAVE_ADOPT"),
    prune: isSet("SPECWAVE_PRUNE"),
    refresh: false,
    stateOnly: isSet("SPECWAVE_NO_REFRESH"),
    skipUnreachable: isSet("SPECWAVE_SKIP_UNREACHABLE"),
  },
  note: (unit, message) => tell(unit, message, LogSeverity.WARNING),
  event: (unit, { host, step, outcome, detail }) =>
    tell(unit, [host, step, outcome, detail].filter(Boolean).join(" "), LogSeverity.INFO, true),
});

function onEvent(event: ProviderEvent): void {
  const messages = wordsFor(event, lifecycle, resources.previewed?.isPreview ?? true);
  for (const { text } of messages.filter(({ isWarning }) => isWarning)) tell(event.unit, text, LogSeverity.WARNING);
  // The engine takes messages in any order, so those that read as one go as one.
  const infos = messages.flatMap(({ text, isWarning }) => (isWarning ? [] : text));
  if (infos.length > 0) tell(event.unit, infos.join(`\n${describeKey(event.unit)}: `), LogSeverity.INFO);
}

let exported: ReturnType<typeof exportWithSecrets> | undefined;
let stored: Promise<StoredSummary[]> | undefined;

function storedUnits(stack: string): Promise<StoredSummary[]> {
  stored ??= readStoredUnits(root, stack);
  return stored;
}

/** Answers a program that declares its units with what must stop the run, and which other units must stay. */
async function invoke(name: string, args: Properties): Promise<Properties | undefined> {
  if (name === ARGUMENTS_FUNCTION) {
    exported ??= exportWithSecrets(root, String(args.stack));
    return exported.then((resources) => deployedArguments(resources, args), refusalOf);
  }
  if (name !== DECLARE_FUNCTION) return undefined;
  const declaration = args as unknown as Declaration & { readonly stack: string; readonly isPreview: boolean };
  lifecycle.declare(declaration);
  resources.previewed ??= new Previewed(root, declaration.isPreview);
  // If Pulumi cannot be asked, each unit is still guarded by its own record. A rename has none, and fails.
  const units = await storedUnits(declaration.stack).catch(() => []);
  const older = lifecycle.settings.allowOlder
    ? undefined
    : await olderCommit(root, [latestOf(units.map(({ commit }) => commit))]);
  return {
    refusal: older ? formatProblem(older) : "",
    heldBack: JSON.stringify(findHeldBack(units, declaration.units)),
  };
}

const resources = new Resources(lifecycle, { onEvent, storedUnits, passesOverHeld: true, isPrinted: true });
const serving = serveProvider(resources, { invoke, cancel: () => interruption.abort() });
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

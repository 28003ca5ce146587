// A stand-in for `pulumi-language-nodejs`, for a Pulumi CLI that came without it, as conda's does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as LanguageProto from "@pulumi/pulumi/proto/language_pb.js";
import { fromSdk } from "../../src/pulumi/internals.ts";
import { listen, method } from "../../src/pulumi/provider/grpc.ts";

const proto = fromSdk<typeof LanguageProto>("./proto/language_pb");
const { LanguageRuntimeService } = fromSdk<{ LanguageRuntimeService: object }>("./proto/language_grpc_pb");
const { PluginInfo } = fromSdk<{ PluginInfo: new () => object }>("./proto/plugin_pb");

/** The SDK's runner exits so when it has told the user what went wrong. */
const REPORTED = 32;

const engine = process.argv.at(-1) ?? "";

async function run(request: LanguageProto.RunRequest): Promise<LanguageProto.RunResponse> {
  const options = request.getInfo()?.getOptions()?.toJavaScript() ?? {};
  const cwd = request.getPwd();
  const flags = {
    monitor: request.getMonitorAddress(),
    engine,
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": request.getInfo()?.getRootDirectory(),
    stack: request.getStack(),
    pwd: cwd,
    parallel: request.getParallel(),
    "dry-run": request.getDryrun(),
  };
  const args = [
    ...(String(options.nodeargs ?? "").match(/\S+/g) ?? []),
    createRequire(join(cwd, "program.js")).resolve("@pulumi/pulumi/cmd/run"),
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    request.getInfo()?.getEntryPoint() || ".",
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: options.typescript === false ? undefined : "true",
  };
  const program = spawn(process.execPath, args, { cwd, env, stdio: "inherit" });
  // A program whose engine was killed would retry for ever.
  process.on("exit", () => program.kill("SIGKILL"));
  const [code] = await once(program, "exit");
  if (code === 0) return new proto.RunResponse();
  return new proto.RunResponse().setBail(code === REPORTED).setError(code === REPORTED ? "" : `exit code ${code}`);
}

const { port } = await listen(LanguageRuntimeService, {
  getPluginInfo: method(() => new PluginInfo()),
  getRequiredPlugins: method(() => new proto.GetRequiredPluginsResponse()),
  run: method(run),
});

const parent = process.ppid;
setInterval(() => process.ppid !== parent && process.exit(), 1000);
process.stdout.write(`${port}\n`);

// For .ci/full: the newest Pulumi CLI and the Kubernetes provider, built from their Go modules. Go's cache keeps the work.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { log } from "../../src/core/log.ts";
import { TOOLS, tryFindTool } from "./find.ts";
import { linkPrograms } from "./install.ts";
import { runStep } from "./run.ts";

const PULUMI = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi";
const PULUMI_VERSION = "v3.277.0";
const PROVIDER = "github.com/pulumi/pulumi-kubernetes/provider/v4";
const PROVIDER_VERSION = "v4.0.0-20260115033456-f47bc2d6f199";

/** The module's own `main` embeds generated files that it does not ship. */
const PROVIDER_MAIN = `package main

import "${PROVIDER}/pkg/provider"

func main() { provider.Serve("kubernetes", "4.24.1", []byte("{}"), nil) }
`;

async function build(name: string, program: string, steps: readonly string[][], main?: string): Promise<void> {
  if (tryFindTool(`${name}/${program}`)) return;
  log.info(`building ${name} with Go`);
  const cwd = join(TOOLS, name, "src");
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "go.mod"), "module build\n\ngo 1.24\n");
  if (main) writeFileSync(join(cwd, "main.go"), main);
  for (const step of steps) await runStep("go", step, { cwd });
}

const version = `-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${PULUMI_VERSION}`;
await build("pulumi-newest", "pulumi", [
  ["get", "-tool", `${PULUMI}@${PULUMI_VERSION}`],
  ["build", "-ldflags", version, "-o", "../bin/pulumi", PULUMI],
]);

const plugin = "pulumi-resource-kubernetes";
const steps = [
  ["get", `${PROVIDER}@${PROVIDER_VERSION}`],
  ["build", "-mod=mod", "-o", `../bin/${plugin}`, "."],
];
await build("kubernetes-provider", plugin, steps, PROVIDER_MAIN);
linkPrograms("kubernetes-provider", [plugin]);

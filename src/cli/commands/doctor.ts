import { redact } from "../../core/redact.ts";
import { print } from "../../core/terminal.ts";
import { kubeSettingsIn } from "../../model/kube.ts";
import type { Finding } from "../../operations/doctor/finding.ts";
import type { CommandSpec } from "../command.ts";
import { KUBE_OPTIONS, kubeEnvironment } from "../kube-options.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

type Options = StackOptions & RenderOptions & { readonly hosts?: boolean; readonly json?: boolean };

function format(findings: readonly Finding[]): string {
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const lines = findings.flatMap(({ status, subject, detail, fix }) => [
    `${status.padEnd(7)}  ${subject.padEnd(width)}  ${detail}`,
    ...(fix ? [`${" ".repeat(width + 11)}fix: ${fix}`] : []),
  ]);
  return lines.join("\n");
}

export const command: CommandSpec<Options> = {
  summary: "check the programs, clusters and passwords that a project needs, and say how to fix each",
  options: [
    ...STACK_OPTIONS,
    { flags: "--hosts", description: "also log in to every host" },
    JSON_OPTION,
    ...RENDER_OPTIONS,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave doctor", "specwave doctor -s prod --hosts"],
  async run(options) {
    const { doctor } = await import("../../operations/doctor/doctor.ts");
    const kube = kubeSettingsIn(kubeEnvironment(options));
    const { stack, file, hosts = false, extraVars } = options;
    const findings = await doctor({ stack, file, hosts, extraVars, kube, vault: options });
    print(redact(options.json ? JSON.stringify({ findings }, null, 2) : format(findings)));
    return findings.some(({ status }) => status === "failed") ? 1 : 0;
  },
};

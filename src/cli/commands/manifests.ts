import type { ManifestsRequest } from "../../check/manifests.ts";
import type { CommandSpec } from "../command.ts";
import {
  SELECTOR_OPTION,
  SET_OPTION,
  type SetOptions,
  STACK_OPTIONS,
  type StackOptions,
  UNITS_ARGUMENT,
} from "../options.ts";

export interface ManifestsFlags extends StackOptions, SetOptions, Omit<ManifestsRequest, "names"> {}

export const command: CommandSpec<ManifestsFlags> = {
  summary: "print the objects that the releases render, with no cluster",
  arguments: [UNITS_ARGUMENT],
  options: [
    ...STACK_OPTIONS,
    SELECTOR_OPTION,
    SET_OPTION,
    { flags: "--show-secrets", description: "print secrets in clear", flagOnly: true },
    { flags: "--kube-version <version>", description: "the Kubernetes version that the charts see", flagOnly: true },
    { flags: "--api-versions <version>", description: "an API version that the charts see", repeatable: true },
  ],
  examples: ["specwave manifests -s prod | kubeconform -strict", "specwave manifests -s prod api@app --show-secrets"],
  run: async (options, names) => (await import("../offline/manifests.ts")).runManifests(options, names),
};

// One call on the release handler, in a process of its own so that a test can kill it.

import { readFileSync } from "node:fs";
import { kubeSettingsIn } from "../../src/model/kube.ts";
import { releaseHandler } from "../../src/releases/deploy/handler.ts";

const { call, context } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const [method, ...args] = call;
await releaseHandler[method](...args.map((arg) => arg ?? undefined), {
  ...context,
  kube: kubeSettingsIn(process.env),
  fingerprint: () => "0",
  standIn: () => "[secret]",
  note() {},
  event() {},
  signal: new AbortController().signal,
});

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { startHost } from "../../scripts/rig/host.ts";
import { plainText } from "../../src/core/secret.ts";
import { keyOf } from "../../src/model/unit.ts";
import { serviceHandler } from "../../src/specs/deploy/handler.ts";
import { tempProject } from "./project.ts";
import { TestUnit } from "./unit.ts";

export const marked = (text) => (typeof text === "string" ? plainText(text) : text);

export const startHosts = (count, options = {}) =>
  Promise.all(Array.from({ length: count }, (_, index) => startHost({ name: `web${index + 1}`, ...options })));

export async function stopHosts(hosts) {
  serviceHandler.close();
  await Promise.all(hosts.map((host) => host.stop()));
}

export function plannedFile(path, content, more = {}) {
  return { role: "file", path, content: marked(content), mode: "0644", owner: "root", group: "root", ...more };
}

export function commandProbe(command, tries = 1) {
  return { type: "command", command: marked(command), tries, intervalSeconds: 0.2, timeoutSeconds: 30 };
}

export function unitText(name, start = "/bin/sleep infinity") {
  const environment = `EnvironmentFile=/etc/${name}/environment\nEnvironmentFile=-/etc/${name}/secrets\n`;
  return `[Service]\nType=exec\nUser=${name}\n${environment}ExecStart=${start}\n[Install]\nWantedBy=multi-user.target\n`;
}

/** A planned service. `env` may be a function of the host. Its probe fails while the environment has `BROKEN`. */
export function plannedService(name, hosts, options = {}) {
  const { env = "V=1\n", secrets, start, files = [], packages = [], beforeRestart, connection, ...rest } = options;
  const { probe = commandProbe('[ -z "$BROKEN" ]'), ...settings } = rest;
  const planHost = (host) => ({
    name: host.name,
    connection: { ...host.connection, ...connection },
    account: { user: name, group: name },
    packages,
    files: [
      plannedFile(`/etc/${name}/environment`, typeof env === "function" ? env(host) : env, { role: "environment" }),
      ...(secrets
        ? [plannedFile(`/etc/${name}/secrets`, secrets, { role: "secrets", mode: "0640", group: name })]
        : []),
      plannedFile(`/etc/systemd/system/${name}.service`, unitText(name, start), { role: "unit" }),
      ...files,
    ],
    unit: `${name}.service`,
    beforeRestart: beforeRestart && marked(beforeRestart),
    probe: probe ?? undefined,
  });
  const defaults = { labels: {}, needs: [], serial: 1, autoRollback: true, protect: false, adopt: false };
  return { kind: "service", id: name, hosts: hosts.map(planHost), ...defaults, stableSeconds: 0, ...settings };
}

let sharedRoot;

/** A handler's context that keeps its `events` and `notes`. */
export function handlerContext({ owner = "shop/prod/service:x", root, signal, onEvent, ...options } = {}) {
  const fingerprint = (text) => createHmac("sha256", "test").update(text).digest("hex");
  const [events, notes] = [[], []];
  sharedRoot ??= tempProject();
  return {
    root: root ?? sharedRoot,
    owner,
    actor: { user: "tester", commit: "abc1234" },
    fingerprint,
    standIn: (secret) => `[secret ${fingerprint(secret).slice(0, 8)}]`,
    signal: signal ?? new AbortController().signal,
    options: { adopt: false, refresh: false, skipUnreachable: false, ...options },
    events,
    notes,
    note: (message) => notes.push(message),
    event(event) {
      events.push(event);
      onEvent?.(event);
    },
  };
}

/** One service. `last` has the events and notes of the latest call. */
export class Deployed extends TestUnit {
  last;

  /** An owner that names no unit takes the name of the first service that it deploys, as in a stack. */
  constructor(owner = "shop/prod") {
    const [project, stack, unit] = owner.split("/");
    sharedRoot ??= tempProject();
    super(serviceHandler, { project, stack, unit }, sharedRoot, { user: "tester", commit: "abc1234" });
  }

  lifecycle(options) {
    this.last = { events: [], notes: [] };
    Object.assign(this, this.last);
    return super.lifecycle(options);
  }

  up = (service, options) => this.deploy(this.#named(service), options);
  apply = (service, options) => this.force(this.#named(service), options);

  #named(service) {
    this.address.unit ??= keyOf(service);
    return service;
  }

  async forget(host) {
    this.state = await serviceHandler.forget(this.state, host, this.context());
  }

  /** Gives the entries of the snapshot that are not as `service` wants them. */
  async refresh(service) {
    const wanted = await serviceHandler.renderSnapshot(service, undefined, this.context());
    const live = await this.readLive();
    return Object.fromEntries(Object.entries(live).filter(([key, text]) => text !== wanted[key]));
  }

  owed = (service) => this.lifecycle().pendingWork(this.address, service, this.record);
  history = async () =>
    (await serviceHandler.history(this.state, this.context())).map(({ number, outcome }) => `${number} ${outcome}`);

  /** The hosts on which the last call began this step. */
  hostsAt(step) {
    return this.last.events
      .filter((event) => event.step === step && event.outcome === "started")
      .map(({ host }) => host);
  }
}

export async function pidOf(host, service) {
  return Number(await host.run(`systemctl show -p MainPID --value ${service}`));
}

export const pidsOf = (hosts, service) => Promise.all(hosts.map((host) => pidOf(host, service)));

/** The environment of the service's running process. */
export async function environmentOf(host, service) {
  const pid = await pidOf(host, service);
  assert.notEqual(pid, 0, `${service} does not run on ${host.name}`);
  const pairs = (await host.run(`cat /proc/${pid}/environ`)).split("\0").filter(Boolean);
  return Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]));
}

/** The variable `V` of the running process, on each host. */
export const versionsOn = (hosts, service) =>
  Promise.all(hosts.map(async (host) => (await environmentOf(host, service)).V));

export const exists = async (host, path) => (await host.tryRun(`test -e ${path}`)).code === 0;

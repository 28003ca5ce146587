import { setTimeout as sleep } from "node:timers/promises";
import { array, type output } from "zod/mini";
import { connectScript, NO_TOOL } from "../../hosts/probe.ts";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail, type Result } from "../module/define.ts";
import { pattern } from "../module/edit.ts";
import type { ModuleHost } from "../module/host.ts";
import * as p from "../module/parameters.ts";
import { ANY_ADDRESS, addressesOf, TCP_STATES, tcpConnections } from "../module/tcp-table.ts";

const schema = p.object({
  host: p.fallback(p.text, "127.0.0.1"),
  port: p.maybeWhole,
  path: p.maybePath,
  search_regex: p.maybeText,
  state: p.fallback(p.choice(["started", "present", "stopped", "absent", "drained"]), "started"),
  exclude_hosts: p.maybeList,
  active_connection_states: p.fallback(array(p.choice(TCP_STATES)), TCP_STATES.slice(0, 6)),
  timeout: p.fallback(p.whole, 300),
  connect_timeout: p.fallback(p.whole, 5),
  delay: p.fallback(p.whole, 0),
  sleep: p.fallback(p.whole, 1),
  msg: p.maybeText,
});
type Args = output<typeof schema>;

/** What a port says until that matches, or `undefined` if it is closed. */
async function listen(
  host: ModuleHost,
  port: number,
  { host: address, connect_timeout: seconds }: Args,
  wanted: string | undefined,
): Promise<string | undefined> {
  if (wanted === undefined && !host.link.isLocal) {
    const { rc } = await host.script(
      connectScript({ type: "tcp", host: address, port, timeoutSeconds: seconds, tries: 1, intervalSeconds: 0 }),
    );
    if (rc !== NO_TOOL) return rc === 0 ? "" : undefined;
  }
  await host.link.identity();
  const socket = await host.link.dial(address, port, seconds).catch(() => undefined);
  if (!socket) return undefined;
  const timer = setTimeout(() => socket.destroy(), wanted === undefined ? 0 : seconds * 1000);
  let text = "";
  await new Promise((resolve) => {
    socket
      .on("error", resolve)
      .on("close", resolve)
      .on("data", (chunk) => {
        text += chunk;
        if (pattern(wanted ?? "", { multiline: true }).search(text)) socket.destroy();
      });
  });
  clearTimeout(timer);
  return text;
}

/** The groups of the match, or `undefined` if what is awaited is not there. */
async function look(host: ModuleHost, args: Args, wanted: string | undefined): Promise<Result | undefined> {
  const { port, path = "" } = args;
  const text =
    port !== undefined
      ? await listen(host, port, args, wanted)
      : wanted === undefined
        ? (await host.stat(path, { follow: true })) && ""
        : await host.read(path);
  const regex = pattern(wanted ?? "", { multiline: true });
  const groups = text === undefined ? undefined : regex.search(text)?.groups;
  return (
    groups && {
      match_groups: groups.slice(1),
      match_groupdict: Object.fromEntries([...regex.pattern.names].map(([name, index]) => [name, groups[index]])),
    }
  );
}

async function isDrained(host: ModuleHost, args: Args): Promise<boolean> {
  const own = await addressesOf(host, args.host);
  const isAny = own.some((address) => ANY_ADDRESS.includes(address));
  const excluded: string[] = [];
  for (const name of args.exclude_hosts ?? []) excluded.push(...(await addressesOf(host, name)));
  return !(await tcpConnections(host)).some(
    ({ address, port, peer, state }) =>
      port === args.port &&
      (isAny || own.includes(address)) &&
      args.active_connection_states.some((active) => active === state) &&
      !excluded.includes(peer),
  );
}

export default defineModule({
  args: schema,
  predicts: false,
  async run({ args, host, task }) {
    onlyOneOf(args, "port", "path");
    const { state, port = null, path = null, search_regex = null } = args;
    if (path !== null && (state === "drained" || state === "stopped")) fail(`state=${state} is only for a port`);
    if (args.exclude_hosts && state !== "drained") fail("exclude_hosts is only for state=drained");
    const started = Date.now();
    const pause = (seconds: number): Promise<void> => sleep(seconds * 1000, undefined, { signal: task.signal });
    const elapsed = (): number => Math.floor((Date.now() - started) / 1000);
    const done = (found?: Result): Result => ({
      state,
      port,
      path,
      search_regex,
      match_groups: [],
      match_groupdict: {},
      ...found,
      elapsed: elapsed(),
    });
    await pause(args.delay);
    if (port === null && path === null) return pause(args.timeout).then(() => done());
    const awaitsEnd = state === "stopped" || state === "absent";
    while (elapsed() < args.timeout) {
      if (state === "drained") {
        if (await isDrained(host, args)) return done();
      } else {
        const found = await look(host, args, awaitsEnd && port !== null ? undefined : args.search_regex);
        if (awaitsEnd === !found) return done(found);
      }
      await pause(args.sleep);
    }
    const subject = path === null ? `${args.host}:${port}` : `file ${path}`;
    return fail(
      args.msg ??
        `Timeout when waiting for ${subject}${awaitsEnd ? " to be gone" : state === "drained" ? " to drain" : ""}`,
      {
        elapsed: elapsed(),
      },
    );
  },
});

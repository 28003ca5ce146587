import { originAt } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { SpecReader } from "../../specs/build/reader.ts";
import type { Spec } from "../../specs/build/spec.ts";
import { portsOn } from "../ports.ts";
import { placeOf } from "../text.ts";
import type { Observation } from "./rules.ts";

interface Listener {
  readonly service: string;
  readonly name: string;
  readonly at: Origin;
}

/** The ports that are taken on each host, as the services are gone through. */
export class PortRegister {
  private readonly taken = new Map<string, Listener>();

  constructor(private readonly catalog: ServiceCatalog) {}

  *add(spec: Spec): Generator<Observation> {
    for (const host of this.catalog.hostsOf(spec)) {
      // A tool has no process that could listen.
      if (new SpecReader(spec, this.catalog.scopeOf(spec, host)).flag(["cli"])) continue;
      const { ports, problems } = portsOn(this.catalog, spec, host);
      for (const problem of problems) yield { ...problem, rule: "broken", service: spec.name, host };
      for (const [name, port] of ports) {
        const listener = { service: spec.name, name, at: originAt(spec.data, ["ports", name])?.key ?? spec.at };
        const first = this.taken.get(`${port} ${host}`);
        if (!first) this.taken.set(`${port} ${host}`, listener);
        // Port 0 asks for any free one.
        else if (first.service !== spec.name && port !== 0) yield clash(first, listener, port, host);
      }
    }
  }
}

function clash(first: Listener, second: Listener, port: number, host: string): Observation {
  return {
    rule: "port-clash",
    at: second.at,
    message: `${first.service} and ${second.service} both use port ${port}`,
    notes: [`${first.service}'s "${first.name}" is set at ${placeOf(first.at)}`],
    hint: "change one of the ports, or keep the services on separate hosts",
    host,
  };
}

// What the services that stand alone put on each machine. Each is built as a stack of one, and so sees no other.
import { type Origin, SpecwaveError, throwIfAny } from "../core/errors.ts";
import type { PlannedHost, PlannedService } from "../model/service.ts";
import { machineOf } from "../model/ssh.ts";
import { FileRegister } from "../specs/build/shared-files.ts";

/** Each machine's services, by Pulumi name. A component that is used twice gives two machines the same host name. */
const machines = new Map<string, Map<string, { readonly realId: string; readonly host: PlannedHost }>>();

/** Refuses a service that would undo another's work on each run. `name` is its Pulumi name. */
export function claimMachines(name: string, { id: realId, hosts }: PlannedService, at: Origin): void {
  for (const host of hosts) {
    const key = machineOf(host.connection);
    const services = machines.get(key) ?? new Map();
    machines.set(key, services);
    services.delete(name);
    const files = new FileRegister([]);
    for (const [id, other] of services) {
      const message = `services ${id} and ${name} are both ${realId} on the host ${host.name}`;
      if (other.realId === realId) throw new SpecwaveError({ at, message, hint: "give one another `service` or host" });
      files.add({ id, hosts: [{ ...other.host, name: host.name }] });
    }
    throwIfAny(files.add({ id: name, hosts: [host] }).map((problem) => ({ ...problem, at })));
    services.set(name, { realId, host });
  }
}

import { Host, type RunContext } from "../../hosts/host.ts";
import { holdLock, type Script } from "../../hosts/script.ts";
import type { Connection } from "../../model/service.ts";

/** One host, as one service uses it. */
export class ServiceHost extends Host {
  constructor(
    target: { readonly name: string; readonly connection: Connection },
    readonly service: string,
    context: RunContext,
  ) {
    super(target, context);
  }
}

/** Keeps other runs from changing the service on this host until the script ends. */
export const lockService = (service: string): Script => holdLock(`service-${service}`);

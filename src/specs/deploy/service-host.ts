import { Host, type RunContext } from "../../hosts/host.ts";
import { holdLock, type Script } from "../../hosts/script.ts";
import type { Delegates, PlannedHost } from "../../model/service.ts";

/** What work on any host needs to know of the service. */
export interface ServiceFacts {
  readonly name: string;
  readonly renamedFrom?: string;
  readonly delegates?: Delegates;
}

/** One host, as one service uses it. */
export class ServiceHost extends Host {
  /** It is empty when the work goes by the state, as in a rollback. */
  readonly sources: NonNullable<PlannedHost["sources"]>;
  /** The stamp that its record should bear. */
  readonly owner: string;

  /** `service` is the name that its record lies under. That is the former one until a rename has ended. */
  constructor(
    target: Pick<PlannedHost, "name" | "connection" | "sources">,
    readonly facts: ServiceFacts,
    context: RunContext,
    readonly service: string = facts.name,
  ) {
    super(target, context);
    this.sources = target.sources ?? {};
    this.owner = this.isRenaming ? context.owner.replace(/[^:]*$/, service) : context.owner;
  }

  get isRenaming(): boolean {
    return this.service !== this.facts.name;
  }
}

/** Keeps other runs from changing the service on this host until the script ends. */
export const lockService = (service: string): Script => holdLock(`service-${service}`);

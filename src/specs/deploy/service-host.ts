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
  /** The name that its record lies under, and the stamp that the record should bear. */
  readonly service: string;
  readonly owner: string;

  /** Both are the `former` ones until a rename has ended. */
  constructor(
    target: Pick<PlannedHost, "name" | "connection" | "sources">,
    readonly facts: ServiceFacts,
    context: RunContext,
    former?: Pick<ServiceHost, "service" | "owner">,
  ) {
    super(target, context);
    this.sources = target.sources ?? {};
    this.service = former?.service ?? facts.name;
    this.owner = former?.owner ?? context.owner;
  }

  get isRenaming(): boolean {
    return this.service !== this.facts.name;
  }
}

/** Keeps other runs from changing the service on this host until the script ends. */
export const lockService = (service: string): Script => holdLock(`service-${service}`);

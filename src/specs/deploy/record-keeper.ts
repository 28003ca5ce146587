import type { Script } from "../../hosts/script.ts";
import { change } from "./converge.ts";
import { type HostRecord, storeRecord } from "./record.ts";
import type { ServiceHost } from "./service-host.ts";

/** A host's record, as this run last read or wrote it. */
export class RecordKeeper {
  constructor(
    readonly host: ServiceHost,
    public record: HostRecord | undefined,
  ) {}

  get existing(): HostRecord {
    if (!this.record) throw this.host.error("its record is gone");
    return this.record;
  }

  /** `around` puts the script that writes it inside another. */
  async store(record: HostRecord, around: (write: Script) => Script = (write) => write): Promise<void> {
    await change(this.host, "write its record", around(storeRecord(this.host.service, record, this.record)));
    this.record = record;
  }

  amend(fields: Partial<HostRecord>): Promise<void> {
    return this.store({ ...this.existing, ...fields });
  }
}

import { problemsOf, SpecwaveError } from "../../core/errors.ts";
import { sh } from "../../hosts/script.ts";
import { readUnit } from "../../hosts/systemd.ts";
import { change, releaseHolds } from "./converge.ts";
import { drain, tryReadDraining } from "./drain.ts";
import { claimed, deleteRecords, type HostRecord } from "./record.ts";
import { RecordKeeper } from "./record-keeper.ts";
import type { ServiceHost } from "./service-host.ts";
import { tidyReleases } from "./tidy.ts";
import { withdraw } from "./withdraw.ts";

async function drainFirst(host: ServiceHost, record: HostRecord): Promise<void> {
  const deployment = await tryReadDraining(host, record);
  if (!deployment) return;
  const units = await Promise.all(claimed("unit", record.claims).map((unit) => readUnit(host, unit)));
  const isServing = units.some((unit) => unit?.isRunning);
  try {
    await drain(new RecordKeeper(host, record), deployment, isServing);
  } catch (error) {
    const hint =
      "mend the cause and run it again; or stop the unit there by hand, after which a failed drain is only a warning";
    throw new SpecwaveError([
      ...problemsOf(error),
      { message: `${host.name} keeps the service, and may be drained`, hint },
    ]);
  }
  host.context.note(`${host.name} is drained for the removal, and stays so`);
}

/** Stops a service and deletes the files and releases that it was given. Its user, its packages and its data stay. */
export async function removeService(host: ServiceHost, record: HostRecord): Promise<void> {
  const { claims, homes = [] } = record;
  await drainFirst(host, record);
  await host.step("remove", async () => {
    const tidy = sh`rmdir -- ${`/etc/${host.service}`} 2>/dev/null || true`;
    const hadFolder = claimed("file", claims).some((path) => path.startsWith(`/etc/${host.service}/`));
    await releaseHolds(host, claimed("hold", claims));
    if (homes.length > 0) {
      // The record is all that names the releases, so it goes after them.
      await change(host, "remove the service", withdraw(host.service, claims));
      await tidyReleases(host, homes);
    }
    await change(
      host,
      "remove the service",
      withdraw(host.service, claims, deleteRecords(host.service)),
      hadFolder && tidy,
    );
  });
}

/** Leaves a service running with its files, as if specwave had never been there. */
export async function forgetService(host: ServiceHost, record: HostRecord): Promise<void> {
  const { claims } = record;
  if (record.drained) host.context.note(`${host.name} is drained, and stays so`);
  await host.step("forget", async () => {
    await releaseHolds(host, claimed("hold", claims));
    await change(host, "delete its record", deleteRecords(host.service));
  });
}

import { sh } from "../../hosts/script.ts";
import { change, releaseHolds, withdraw } from "./converge.ts";
import { claimed, deleteRecords, type HostRecord } from "./record.ts";
import type { ServiceHost } from "./service-host.ts";

/** Stops a service and deletes the files that it was given. Its user, its packages and its data stay. */
export async function removeService(host: ServiceHost, { claims }: HostRecord): Promise<void> {
  await host.step("remove", async () => {
    const tidy = sh`rmdir -- ${`/etc/${host.service}`} 2>/dev/null || true`;
    const hadFolder = claimed("file", claims).some((path) => path.startsWith(`/etc/${host.service}/`));
    await releaseHolds(host, claimed("hold", claims));
    await change(
      host,
      "remove the service",
      withdraw(host.service, claims, deleteRecords(host.service)),
      hadFolder && tidy,
    );
  });
}

/** Leaves a service running with its files, as if specwave had never been there. */
export async function forgetService(host: ServiceHost, { claims }: HostRecord): Promise<void> {
  await host.step("forget", async () => {
    await releaseHolds(host, claimed("hold", claims));
    await change(host, "delete its record", deleteRecords(host.service));
  });
}

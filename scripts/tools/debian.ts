import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../src/core/errors.ts";
import { tryFindProgram } from "../../src/core/exec.ts";
import { replaceFolder } from "../../src/core/files.ts";
import { log } from "../../src/core/log.ts";
import { HOST_EXTRAS, isOnTestHost } from "./find.ts";
import { runStep } from "./run.ts";

const PACKAGES = { "usr/sbin/sshd": "openssh-server", "lib/systemd/systemd": "systemd", "bin/ip": "iproute2" };

/**
 * Fetches what a throwaway host lacks from the distribution, and only unpacks it: installing sshd would open a port
 * on this machine. Each host then lays these files over its own.
 */
export async function ensureHostPackages(): Promise<void> {
  const missing = Object.entries(PACKAGES).flatMap(([path, name]) => (isOnTestHost(path) ? [] : name));
  if (missing.length === 0 || process.getuid?.() !== 0 || !tryFindProgram("apt-get")) return;
  log.info(`unpacking ${missing.join(", ")} into ${HOST_EXTRAS}, for the throwaway hosts alone`);
  try {
    await replaceFolder(HOST_EXTRAS, async (draft) => {
      const [lists, cache] = [join(draft, "..", "lists"), join(draft, "..", "cache")];
      for (const folder of [lists, join(cache, "archives")]) mkdirSync(join(folder, "partial"), { recursive: true });
      const apt = ["-qy", "-o", `Dir::State::Lists=${lists}`, "-o", `Dir::Cache=${cache}`, "-o", "Debug::NoLocking=1"];
      await runStep("apt-get", ["update", ...apt]);
      await runStep("apt-get", ["install", ...apt, "--download-only", "--no-install-recommends", ...missing]);
      for (const file of readdirSync(join(cache, "archives")).filter((name) => name.endsWith(".deb"))) {
        await runStep("dpkg-deb", ["--extract", join(cache, "archives", file), draft]);
      }
    });
  } catch (error) {
    log.warn(`cannot fetch ${missing.join(", ")}: ${messageOf(error)}`);
  }
}

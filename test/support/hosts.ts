import { whyNoHost } from "../../scripts/rig/host.ts";
import { canBuildDebian } from "../../scripts/tools/debian-root.ts";
import { unavailable } from "./tools.ts";

const obstacle = await whyNoHost();

/** Options for a `describe` that starts test hosts. */
export const needsHost = obstacle ? unavailable(obstacle) : {};

/** The same, for hosts that install real Debian packages. */
export const needsDebianHost =
  obstacle || canBuildDebian() ? needsHost : unavailable("a Debian test host can be built only on Debian");

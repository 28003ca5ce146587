import { whyNoHost } from "../../scripts/rig/host.ts";
import { unavailable } from "./tools.ts";

const obstacle = await whyNoHost();

/** Options for a `describe` that starts test hosts. */
export const needsHost = obstacle ? unavailable(obstacle) : {};

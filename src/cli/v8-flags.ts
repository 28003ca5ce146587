import { setFlagsFromString } from "node:v8";

// Node is tuned for servers. This suits a command that computes on one thread for about a second, and then ends.

/** Call it once Node's own modules are loaded: with other flags, it would compile them anew. */
export function setV8Flags(): void {
  // Inlining would only hold back the optimised code.
  setFlagsFromString("--no-turbo-inlining");
  // Nearly all that runs from here on runs often, so interpreting it first is time lost.
  setFlagsFromString("--always-sparkplug");
}

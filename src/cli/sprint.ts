import { readdirSync, readFileSync } from "node:fs";
import { setPriority } from "node:os";
import { setFlagsFromString } from "node:v8";

// Node is tuned for servers. This suits a command that computes on one thread for about a second, and then ends.

/** The compiler's, the pool's and our own other threads would otherwise take turns with this one on a small machine. */
export function putThisThreadFirst(): void {
  try {
    // Where other programs hold the cores, yielding threads would starve, and the collector waits for them.
    const [ran = 0, waited = 0] = readFileSync("/proc/self/schedstat", "utf8").split(" ").map(Number);
    if (waited > ran / 3) return;
    for (const id of readdirSync("/proc/self/task").map(Number)) if (id !== process.pid) setPriority(id, 19);
  } catch {
    // Only Linux has a priority for each thread.
  }
}

/** Call it once Node's own modules are loaded: with other flags, it would compile them anew. */
export function startSprint(): void {
  // Inlining would only hold back the optimised code.
  setFlagsFromString("--no-turbo-inlining");
  // Nearly all that runs from here on runs often, so interpreting it first is time lost.
  setFlagsFromString("--always-sparkplug");
}

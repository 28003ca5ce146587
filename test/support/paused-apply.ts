// Applies a service, and at the start of one step waits for a line on its input, so that a test can strike just there.
import { readFileSync, readSync, writeFileSync, writeSync } from "node:fs";
import { Deployed } from "./services.ts";

const [file] = process.argv.slice(2);
const { service, step, ...known } = JSON.parse(readFileSync(file, "utf8"));
const deployed = Object.assign(new Deployed(), known);
let hasPaused = false;

function onEvent(event) {
  if (hasPaused || event.step !== step) return;
  hasPaused = true;
  writeSync(1, "paused\n");
  readSync(0, Buffer.alloc(1));
}

await deployed.up(service, { onEvent }).catch((error) => writeSync(2, error.message));
writeFileSync(file, JSON.stringify({ record: deployed.record }));

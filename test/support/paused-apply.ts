// Applies, restarts or removes a service, and at the start of one step waits for a line on its input, so that a test can strike just there.
import { readFileSync, readSync, writeFileSync, writeSync } from "node:fs";
import { Deployed } from "./services.ts";

const [file] = process.argv.slice(2);
const { service, step, command, ...known } = JSON.parse(readFileSync(file, "utf8"));
const deployed = Object.assign(new Deployed(), known);
let hasPaused = false;

function onEvent(event) {
  if (hasPaused || event.step !== step) return;
  hasPaused = true;
  writeSync(1, "paused\n");
  readSync(0, Buffer.alloc(1));
}

const COMMANDS = {
  up: () => deployed.up(service, { onEvent }),
  down: () => deployed.down({ onEvent }),
  restart: () => deployed.handler.restart(deployed.state, deployed.context({ onEvent })),
};
await COMMANDS[command]().catch((error) => writeSync(2, error.message));
writeSync(2, deployed.notes.filter((note) => note.includes("for the removal")).join("\n"));
writeFileSync(file, JSON.stringify({ record: deployed.record }));

import { logSettings } from "../core/log.ts";
import { isUnitStep, type Listener, type RunEvent } from "../model/run.ts";
import { Board } from "./print/board.ts";
import { logEvent } from "./print/events.ts";

export interface Progress {
  readonly take: Listener;
  stop(): void;
}

const REDRAW_MS = 200;
const ERASE_BELOW = "\r\x1b[J";
const [WRAP_OFF, WRAP_ON] = ["\x1b[?7l", "\x1b[?7h"];
const [CYAN, PLAIN] = ["\x1b[36m", "\x1b[0m"];
const moveUp = (lines: number): string => (lines > 0 ? `\x1b[${lines}A` : "");

/**
 * Keeps a board of the running units below the log. The cursor rests at the board's top, so that erasing it
 * depends neither on its height nor on how a resized terminal has wrapped it.
 */
class LiveProgress implements Progress {
  private readonly board = new Board();
  private readonly writeLog = logSettings.write;
  private timer?: NodeJS.Timeout;
  private drawn = "";

  take(event: RunEvent): void {
    this.board.take(event, performance.now());
    // Not before the first unit starts: until then the terminal is the preview's and the question's.
    if (!this.timer && isUnitStep(event)) this.start();
    logEvent(event, { isLive: true });
  }

  private start(): void {
    this.timer = setInterval(() => this.draw(), REDRAW_MS).unref();
    logSettings.write = (line) => this.draw(`${line}\n`);
    process.on("exit", this.stop);
  }

  private frame(): string {
    const { columns, rows } = process.stderr;
    // Half of the screen is left to the log. Some terminals report no size.
    const size = { columns: columns || 80, rows: Math.floor((rows || 24) / 2) };
    const lines = this.board.lines(size, performance.now());
    if (lines.length === 0) return "";
    const text = process.env.NO_COLOR ? lines.join("\n") : CYAN + lines.join("\n") + PLAIN;
    return `${WRAP_OFF}${text}${WRAP_ON}\r${moveUp(lines.length - 1)}`;
  }

  private draw(logged = ""): void {
    const frame = this.frame();
    if (logged || frame !== this.drawn) process.stderr.write(ERASE_BELOW + logged + frame);
    this.drawn = frame;
  }

  readonly stop = (): void => {
    if (!this.timer) return;
    clearInterval(this.timer);
    process.off("exit", this.stop);
    logSettings.write = this.writeLog;
    if (this.drawn) process.stderr.write(ERASE_BELOW);
  };
}

/** Some CI systems give a job a terminal, and keep every frame in its log. */
function isWatched(): boolean {
  const { CI = "", TERM } = process.env;
  const showsSteps = logSettings.format === "console" && ["debug", "info"].includes(logSettings.level);
  return showsSteps && process.stderr.isTTY && TERM !== "dumb" && ["", "0", "false"].includes(CI);
}

/** Live on a terminal, and elsewhere a line for each step. */
export function showProgress(): Progress {
  return isWatched() ? new LiveProgress() : { take: logEvent, stop() {} };
}

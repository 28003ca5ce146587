import { codeOf, formatProblem, problemsOf, SpecwaveError } from "../core/errors.ts";
import { log, logSettings } from "../core/log.ts";
import { redact } from "../core/redact.ts";
import { createProgram } from "./program.ts";

const argv = process.argv.slice(2);

function report(error: unknown): void {
  // An error is for a person, even in a CI log, unless JSON was asked for by name.
  const asked = argv.some((word) => word.startsWith("--log-format")) || process.env.SPECWAVE_LOG_FORMAT;
  for (const problem of problemsOf(error)) {
    if (asked) log.error(formatProblem(problem));
    else logSettings.write(`error: ${redact(formatProblem(problem))}`);
  }
  if (error instanceof Error && !(error instanceof SpecwaveError)) log.debug(error.stack ?? "");
  process.exitCode = 1;
}

// `specwave … | head` and a closed terminal take the reader away. That is no failure, and a run must still end soundly.
const isReaderGone = (error: unknown): boolean => ["EPIPE", "EIO"].includes(codeOf(error) ?? "");
process.stdout.on("error", (error) => (isReaderGone(error) ? undefined : report(error)));
process.stderr.on("error", () => {});

async function main(): Promise<void> {
  if (argv[0] === "__complete") {
    const { complete } = await import("./completion/complete.ts");
    for (const candidate of await complete(argv.slice(1))) console.log(candidate);
  } else await (await createProgram(argv)).parseAsync(argv, { from: "user" });
}

main().catch(report);

import { SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";

/** Helm ended with an error. Its words may quote values, so pass them through a scrubber before they are shown. */
export class HelmError extends SpecwaveError {
  constructor(readonly output: string) {
    super(redact(output));
  }
}
